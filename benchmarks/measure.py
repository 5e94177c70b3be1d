"""Timing, and the rows of the printed table."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

import numbakern as nk

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("NUMBAKERN_DATA", ROOT.parent / "shared/data"))
Work = Callable[[], Any]


@cache
def dataset(name: str, target: str | None = None) -> tuple[nk.Graphs, Any]:
    return nk.read_graphs(DATA / name, target)


def timed(work: Work) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def race(*works: Work, repeats: int = 5) -> list[float]:
    """The median seconds of each work, run in turns. Callers warm ours up by checking it."""
    rounds = [[timed(work)[0] for work in works] for _ in range(repeats)]
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]


def check(ours: Any, expected: Any, tolerance: float = 1e-9) -> None:
    np.testing.assert_allclose(ours, expected, tolerance, tolerance * np.abs(expected).max())


def fresh(function: Callable[..., Any], *arguments: Any, **environment: str) -> tuple[Any, float]:
    """Call a benchmark's function in a new process: its result, and the peak resident GB."""
    code = (
        f"import json, pathlib; from {function.__module__} import {function.__name__} as f\n"
        f"result = f(*{arguments!r})\n"
        "status = pathlib.Path('/proc/self/status').read_text()\n"
        "print(json.dumps([result, int(status.split('VmHWM:')[1].split()[0]) * 1024 / 1e9]))"
    )
    result, peak = json.loads(run(code, **environment).splitlines()[-1])
    return result, peak


def run(code: str, **environment: str) -> str:
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | environment, text=True)


def scipy_features(kernel: nk.Kernel, graphs: nk.Graphs) -> Any:
    """The normalised features as a CSR matrix, which is where SciPy's work starts."""
    return scipy.sparse.csr_array(nk.FeatureVectorizer(kernel).fit_transform(graphs))


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def row(work: str, ours: str, peer: str, result: str, target: str, met: bool | None) -> None:
    verdict = {True: "met", False: "**missed**", None: ""}[met]
    print(f"| {work} | {ours} | {peer} | {result} | {target} | {verdict} |", flush=True)


def faster(work: str, ours: float, name: str, peer: float, floor: float, goal: float = 0) -> None:
    ratio = peer / ours
    target = f"≥ {floor:g} ×"
    if goal:
        target += f"; goal {goal:g} × ({'met' if ratio >= goal else 'missed'})"
    result = f"{ratio:,.0f} × faster" if ratio > 100 else f"{ratio:.3g} × faster"
    row(work, duration(ours), f"{name} {duration(peer)}", result, target, ratio >= floor)


def at_most(work: str, ours: float, name: str, peer: float, ceiling: float) -> None:
    ratio = ours / peer
    peer_text = f"{name} {duration(peer)}"
    row(work, duration(ours), peer_text, f"{ratio:.2f} ×", f"≤ {ceiling:g} ×", ratio <= ceiling)


def under(work: str, value: float, ceiling: float, unit: str) -> None:
    row(work, f"{value:.3g} {unit}", "", "", f"< {ceiling:g} {unit}", value < ceiling)
