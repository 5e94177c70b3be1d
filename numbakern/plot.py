"""Pictures of matrices, searches and explanations. Each takes `ax` and returns it."""

from typing import Any

import numpy as np

from numbakern.learn.explanation import Explanation
from numbakern.learn.spectral import principal_axes
from numbakern.matrix.matrix import KernelMatrix, as_source
from numbakern.matrix.operations import is_classification
from numbakern.runtime.checks import check_integer, import_extra
from numbakern.runtime.types import Array

__all__ = ["explanation", "gram", "pca", "scores"]

_MOST_CLASSES = 20  # that get a name or a colour each


def _axes(ax: Any) -> Any:
    if ax is None:
        return import_extra("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    return ax


def _text(value: Any) -> str:
    """Matplotlib would read text between dollar signs as a formula."""
    return str(value).replace("$", r"\$")


def _square(K: Any, y: Any) -> tuple[KernelMatrix, Array | None]:
    matrix = KernelMatrix._of(as_source(K))
    if y is not None and matrix.shape != np.shape(y) * 2:
        raise ValueError(f"y has the shape {np.shape(y)}, but the matrix {matrix.shape}")
    return matrix, None if y is None else np.asarray(y)


def _has_few_classes(y: Array) -> bool:
    return is_classification(y) and len(np.unique(y)) <= _MOST_CLASSES


def gram(K: Any, y: Any = None, *, max_size: int = 500, ax: Any = None) -> Any:
    """A heat map of a Gram matrix, ordered by `y`.

    Of a larger matrix, only `max_size` evenly spaced rows and columns are computed.
    """
    check_integer("max_size", max_size, low=1)
    (matrix, y), ax = _square(K, y), _axes(ax)
    orders = [
        np.arange(size) if y is None else np.argsort(y, kind="stable") for size in matrix.shape
    ]
    rows, columns = (
        order[np.linspace(0, len(order) - 1, min(len(order), max_size)).astype(int)]
        for order in orders
    )
    image = ax.imshow(matrix[np.ix_(rows, columns)], interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="kernel value")
    sampled = f", {len(rows)} of {len(matrix):,} rows" * (len(rows) < len(matrix))
    ax.set(title=f"Gram matrix{sampled}", xticks=[], yticks=[])
    if y is not None and _has_few_classes(y):
        classes, firsts, sizes = np.unique(y[rows], return_index=True, return_counts=True)
        for axis in ax.xaxis, ax.yaxis:
            axis.set_ticks(firsts + (sizes - 1) / 2, list(map(_text, classes)))
        for first in firsts[1:]:
            ax.axhline(first - 0.5, color="white", linewidth=1)
            ax.axvline(first - 0.5, color="white", linewidth=1)
    elif y is not None:
        ax.set_xlabel("samples, by rising target")
    return ax


def pca(K: Any, y: Any = None, *, ax: Any = None) -> Any:
    """The samples of a square Gram matrix on its first two principal axes, coloured by `y`."""
    (matrix, y), ax = _square(K, y), _axes(ax)
    values, vectors = principal_axes(matrix, 2)
    points = (vectors * np.sqrt(values)).T
    style = {"s": float(np.clip(20_000 / len(matrix), 1, 30)), "alpha": 0.7, "linewidths": 0}
    if y is None:
        ax.scatter(*points, **style)
    elif y.dtype.kind in "iuf" and not _has_few_classes(y):
        ax.figure.colorbar(ax.scatter(*points, c=y, **style), ax=ax, label="target")
    else:
        classes, sizes = np.unique(y, return_counts=True)
        classes = classes[np.argsort(-sizes, kind="stable")]  # rare classes are drawn on top
        dots = [ax.scatter(*points[:, y == name], **style) for name in classes]
        if len(classes) <= _MOST_CLASSES:
            ax.legend(
                dots, list(map(_text, classes)), title="class", markerscale=(30 / style["s"]) ** 0.5
            )
    shares = values / (matrix.centered().diagonal().sum() or 1)
    first, second = (
        f"component {i} ({share:.0%} of variance)" for i, share in enumerate(shares, 1)
    )
    ax.set(title="Kernel PCA", xlabel=first, ylabel=second)
    return ax


def scores(search: Any, x: str = "lam", y: str = "height", *, ax: Any = None) -> Any:
    """The inner score over two parameters, at the best of all the others.

    `search` is the result of `nested_cv`, or a fitted `KernelMachineCV`.
    """
    table = search.grid_table if hasattr(search, "grid_table") else search.grid_table_
    if not {x, y} <= table.keys():
        varied = [name for name in table if name != "score"]
        raise ValueError(f"the search varied {varied}; choose two of them as x= and y=")
    across, down = (list(dict.fromkeys(table[name])) for name in (x, y))
    surface, ax = np.full((len(down), len(across)), np.nan), _axes(ax)
    for own_x, own_y, score in zip(table[x], table[y], table["score"], strict=True):
        cell = down.index(own_y), across.index(own_x)
        surface[cell] = np.fmax(surface[cell], score)
    image = ax.imshow(surface, origin="lower", aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="mean inner score")
    for (row, column), score in np.ndenumerate(surface) if surface.size <= 120 else []:
        colour = "black" if image.norm(score) > 0.6 else "white"
        ax.text(column, row, f"{score:.3f}", ha="center", va="center", color=colour, size="small")
    ax.set_xticks(range(len(across)), list(map(_text, across)))
    ax.set_yticks(range(len(down)), list(map(_text, down)))
    ax.set(title="Cross-validation score", xlabel=x, ylabel=y)
    return ax


def explanation(explained: Explanation, *, positions: Any = None, ax: Any = None) -> Any:
    """The graph, with each vertex coloured by its score. `positions` has a point per vertex."""
    networkx, ax = import_extra("networkx", "plot"), _axes(ax)
    graph, values = explained.graph.to_networkx(), explained.vertex_scores
    if positions is None:
        plain = graph.to_undirected()
        compact = 0 < len(plain) <= 300 and networkx.is_connected(plain)
        positions = (
            networkx.kamada_kawai_layout(plain)
            if compact
            else networkx.spring_layout(plain, seed=0)
        )
    points = {vertex: tuple(positions[vertex])[:2] for vertex in graph}
    size, limit = (
        float(np.clip(9000 / max(len(graph), 1), 10, 500)),
        np.abs(values).max(initial=0) or 1,
    )
    bonds = [bond for *_, bond in graph.edges(data="label")]
    networkx.draw_networkx_edges(
        graph,
        points,
        ax=ax,
        node_size=size,
        edge_color="dimgray",
        width=[{"double": 3.5, "triple": 5.5, "aromatic": 2}.get(bond, 1) for bond in bonds],
    )
    # The range is wider than the scores, so that labels stay legible on the strongest colours.
    shades = {"cmap": "RdBu_r", "vmin": -1.3 * limit, "vmax": 1.3 * limit, "edgecolors": "dimgray"}
    dots = ax.scatter(
        *np.reshape(list(points.values()), (-1, 2)).T, size, values, zorder=2, **shades
    )
    for vertex, label in graph.nodes(data="label") if len(graph) <= 100 else []:
        ax.text(*points[vertex], _text(label), ha="center", va="center", size="small")
    sides = "vertex score"
    if explained.classes:
        sides = "← {}      vertex score      {} →".format(*map(_text, explained.classes))
    ax.figure.colorbar(dots, ax=ax, label=sides)
    name = f"{_text(explained.graph.name)}: " if explained.graph.name else ""
    ax.set(title=f"{name}decision {explained.decision:+.2f}", aspect="equal")
    ax.set_axis_off()
    return ax
