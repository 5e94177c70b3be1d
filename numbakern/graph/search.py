"""Breadth-first search."""

from typing import NamedTuple

import numpy as np

from numbakern.graph.roots import Adjacency
from numbakern.runtime.compiled import jit, jit_allocating
from numbakern.runtime.types import Array


class Search(NamedTuple):
    """One thread's working arrays."""

    seen: Array  # by vertex; all False between searches
    vertices: Array  # in the order in which they are reached
    distances: Array  # likewise


@jit_allocating
def new_search(vertices: int, arcs: int) -> Search:
    size = vertices + 64  # room for one write too many, and between threads' arrays
    return Search(np.zeros(size, np.bool_), np.empty(size, np.uint32), np.empty(size, np.int32))


@jit
def reach(graph: Adjacency, root: int, limit: int, search: Search) -> int:
    """List the vertices within `limit` arcs of `root`, itself first, and return their number.

    Vertices that are marked as seen beforehand block the way.
    """
    seen, vertices, distances = search
    seen[root], vertices[0], distances[0] = True, root, 0
    count, head, one = np.uint64(1), np.uint64(0), np.uint64(1)
    while head < count and distances[head] < limit:
        vertex, further = np.uint64(vertices[head]), distances[head] + 1
        for arc in range(graph.indptr[vertex], graph.indptr[vertex + one]):
            neighbor = graph.neighbors[arc]
            vertices[count], distances[count] = neighbor, further  # kept only if it is new
            count += np.uint64(not seen[neighbor])
            seen[neighbor] = True
        head += one
    for reached in vertices[:count]:
        seen[reached] = False
    return np.int64(count)  # type: ignore[return-value]
