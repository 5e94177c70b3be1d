"""Table 1 of the Tree Context Kernel paper: ``python -m benchmarks.table1 --help``."""

import time
import warnings
from pathlib import Path
from typing import Any

import click

import numbakern as nk
from benchmarks.measure import ROOT, dataset

SETS = {
    "CAS": "CAS.gspan",
    "GDD": "DD.zip",
    "NCI1": "NCI1.zip",
    "AIDS": "AIDS.gsp",
    "CPDB": "CPDB.gsp",
}
PUBLISHED = {
    "NSPDK": [83.6, 74.09, 83.46, 82.71, 76.99],
    "WL": [83.33, 75.29, 84.41, 82.02, 76.36],
    "ODD": [83.53, 76.99, 85.31, 82.99, 78.44],
    "TCK": [83.53, 79.35, 85.78, 82.88, 76.96],
    "TCK+ODD": [83.94, 78.03, 85.48, 82.97, 78.89],
}
PUBLISHED["recommended"] = [max(column) for column in zip(*PUBLISHED.values(), strict=True)]


def experiment(protocol: str, row: str, name: str) -> dict[str, Any]:
    """The arguments of `nested_cv` for one cell."""
    if protocol == "paper":
        folds = {"inner": 10, "repeats": 10, "C": [10.0**power for power in range(-4, 4)]}
        heights, lams = range(1, 11), [0.1, 0.5, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.8]
        pairs = {"radius": range(1, 9), "distance": range(1, 8)}
    else:
        repeats = 2 if name in ("CAS", "NCI1") else 5
        folds = {"inner": 3, "repeats": repeats, "C": [10.0**power for power in range(-2, 4)]}
        heights = [1, 2, 3, 4] if name == "GDD" else [1, 2, 3, 4, 6, 8]
        lams, pairs = [0.5, 0.8, 1.0, 1.2, 1.4], {"radius": [1, 2, 3], "distance": [2, 4, 6]}
    trees = {"height": heights, "lam": lams}
    kernel, grid = {
        "NSPDK": (nk.NSPDKernel(), pairs),
        "WL": (nk.WeisfeilerLehmanKernel(), {"height": heights}),
        "ODD": (nk.ODDKernel(), trees),
        "TCK": (nk.TreeContextKernel(), trees),
        "TCK+ODD": (nk.TreeContextKernel(with_odd=True), trees),
        "recommended": (nk.recommended_kernels(), None),
    }[row]
    return {"kernel": kernel, "grid": grid, "outer": 10, "random_state": 0, **folds}


@click.command()
@click.option("--protocol", type=click.Choice(["short", "paper"]), default="short")
@click.option("--kernel", "rows", type=click.Choice(list(PUBLISHED)), multiple=True)
@click.option("--data", "names", type=click.Choice(list(SETS)), multiple=True)
@click.option("--cache", type=click.Path(path_type=Path), default=ROOT / "benchmarks/state")
def main(protocol: str, rows: tuple[str, ...], names: tuple[str, ...], cache: Path) -> None:
    """Print accuracies in percent, with the published ones in brackets. Run again to resume."""
    names = names or tuple(SETS)
    print(f"| Kernel | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for row in rows or PUBLISHED:
        cells = []
        for name in names:
            (graphs, y), start = dataset(f"graphs/{SETS[name]}"), time.perf_counter()
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                result = nk.nested_cv(X=graphs, y=y, cache=cache, **experiment(protocol, row, name))
            published = PUBLISHED[row][list(SETS).index(name)]
            cells.append(f"{100 * result.mean:.2f} ± {100 * result.std:.2f} ({published:.2f})")
            seconds = time.perf_counter() - start
            click.echo(
                f"{row}, {name}: {cells[-1]}, {seconds:.0f} s, {len(caught)} warnings", err=True
            )
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
