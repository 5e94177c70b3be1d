"""Classify the 1,017 molecules that RDKit ships as above or below their median activity."""

import tempfile
import time

import numpy as np

import numbakern as nk

graphs, activity = nk.example_molecules()
active = activity > np.median(activity)
kernel = nk.TreeContextKernel(height=4, lam=1.4)
print(f"{len(graphs):,} molecules, {active.sum()} above the median activity; {kernel}")

with tempfile.TemporaryDirectory() as cache:
    for run in "First", "Second":
        start = time.perf_counter()
        result = nk.nested_cv(kernel, graphs, active, C=10, outer=10, repeats=1, cache=cache)
        info = result.cache_info
        print(
            f"{run} run: 10-fold accuracy {result.mean:.1%} in {time.perf_counter() - start:.2f} s;"
            f" molecules prepared: {info.samples_prepared:,}, tiles computed: "
            f"{info.tiles_computed}, tiles read from the cache: {info.tiles_read}"
        )
