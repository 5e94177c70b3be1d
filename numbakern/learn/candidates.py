"""The kernels that a grid of parameters stands for."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from numbakern.custom import as_kernel
from numbakern.kernel import Kernel
from numbakern.matrix.matrix import KernelMatrix


def candidates(kernel: Any, grid: Any) -> tuple[list[Kernel], list[dict[str, Any]]]:
    """Every kernel to try, and the parameters that set it apart."""
    several = isinstance(kernel, Iterable) and not isinstance(kernel, str)
    bases = [_kernel_of(member) for member in (kernel if several else [kernel])]
    grids = [grid or {}] if grid is None or isinstance(grid, Mapping) else list(grid)
    if any("C" in own for own in grids):
        raise ValueError("the grid holds the kernel's parameters; pass the values of C as C=")
    listed = [{name: _as_list(values) for name, values in own.items()} for own in grids]
    kernels, parameters = [], []
    for base in bases:
        for setting in ParameterGrid(listed):
            kernels.append(copy.deepcopy(base).set_params(**copy.deepcopy(setting)))
            parameters.append({"kernel": kernels[-1]} if several else setting)
    if not kernels:
        raise ValueError("there is no kernel to try")
    return kernels, parameters


def _kernel_of(member: Any) -> Kernel:
    if isinstance(member, KernelMatrix) and member.kernel is None:
        raise TypeError(f"{member!r} has no kernel with which to compare new samples")
    return as_kernel(member.kernel if isinstance(member, KernelMatrix) else member)


def _as_list(values: Any) -> list[Any]:
    return list(values) if np.iterable(values) and not isinstance(values, str) else [values]
