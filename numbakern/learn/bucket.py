"""`KernelBucket`: a preset of kernels, or one kernel over a grid of parameters."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

from numbakern.kernel import Kernel, Normalized, UndefinedValuesError, inverse_norms
from numbakern.learn.candidates import candidates
from numbakern.learn.presets import bucket_preset
from numbakern.matrix.matrix import KernelMatrix
from numbakern.matrix.sets import KernelSet


class LeftOutWarning(UserWarning):
    """Some kernels cannot be used on these samples."""


class KernelBucket(KernelSet):
    """A `KernelSet` that is generated, for selection and multiple kernel learning.

    Each member's `attrs` hold its ``family``, which is the kernel's class name, and its parameters.

    Parameters
    ----------
    kernels : "exhaustive", "light", a kernel or a list of kernels
        The presets have 25 and 15 vector kernels.
    grid : dict or list of dicts, optional
        Values for the kernels' parameters; every combination becomes a member.
    normalize : bool
        Give each member a unit diagonal, so that members are comparable.
    name, **options
        As in `KernelSet`.

    Attributes
    ----------
    left_out : dict
        The name of each kernel that `attach_to` found unusable, and the reason.
    """

    def __init__(
        self,
        kernels: Any = "exhaustive",
        grid: Any = None,
        *,
        normalize: bool = True,
        name: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(name=name, **options)
        self.left_out: dict[str, str] = {}
        self._set_aside: list[tuple[int, KernelMatrix]] = []
        for kernel in candidates(
            bucket_preset(kernels) if isinstance(kernels, str) else kernels, grid
        )[0]:
            wrap = (
                normalize
                and getattr(kernel, "normalize", False) is not True
                and not isinstance(kernel, Normalized)
            )
            member = KernelMatrix(Normalized(kernel) if wrap else kernel, **options)
            member.attrs |= kernel.get_params(deep=False)
            member.attrs |= {"family": type(kernel).__name__, "name": " ".join(str(kernel).split())}
            self.append(member)

    def take(self, positions: Any) -> Self:
        subset = super().take(positions)
        subset._set_aside = []
        return subset

    def attach_to(self, X: Any, Y: Any = None) -> Self:
        """Also leaves out, with a warning, members that cannot be normalised on these samples."""
        for position, member in self._set_aside:  # they may suit the new samples
            self._members.insert(position, member)
        self._set_aside = []
        super().attach_to(X, Y)
        problems = unusable(self)
        self.left_out = {self[position].name: why for position, why in problems.items()}
        self._set_aside = [(position, self[position]) for position in problems]
        self._members = [K for position, K in enumerate(self) if position not in problems]
        return self


def unusable(matrices: Iterable[KernelMatrix]) -> dict[int, str]:
    """Warn of the matrices whose self-similarities are negative or undefined, and list them."""
    problems, names = {}, []
    for position, K in enumerate(matrices):
        try:
            for axis in 0, 1:
                inverse_norms(K._source.self_similarities(axis), "it")
        except UndefinedValuesError as error:
            problems[position] = str(error)
            names.append(K.name)
    if problems:
        message = (
            f"left out, because they cannot be normalised on these samples: {', '.join(names)}"
        )
        warnings.warn(message, LeftOutWarning, stacklevel=3)
    return problems


def bucket_kernels(kernels: Any, normalize: bool) -> list[Kernel]:
    """The kernels of a preset, a list or a set. Those of a set are taken as they are."""
    if isinstance(kernels, KernelSet):
        return candidates(kernels, None)[0]
    return candidates(KernelBucket(kernels, normalize=normalize), None)[0]
