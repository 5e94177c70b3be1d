"""Ranking Gram matrices by how well they suit the targets."""

from typing import Any, NamedTuple

from numbakern.learn.base import check_targets
from numbakern.learn.bucket import unusable
from numbakern.learn.folds import Problem, split
from numbakern.learn.grams import GivenGrams
from numbakern.learn.judge import Judge, check_costs
from numbakern.learn.search import search
from numbakern.matrix.matrix import KernelMatrix
from numbakern.matrix.operations import centered_alignment, ideal_kernel
from numbakern.matrix.sets import KernelSet
from numbakern.runtime.checks import check_choice

RANKINGS = ("alignment", "cv")


class Ranked(NamedTuple):
    name: str
    score: float
    position: int  # in the set
    matrix: KernelMatrix


def rank_kernels(
    matrices: Any,
    y: Any,
    method: str = "alignment",
    *,
    C: Any = 1.0,
    cv: Any = 5,
    scoring: Any = None,
    groups: Any = None,
    task: str = "auto",
    random_state: int = 0,
) -> list[Ranked]:
    """Score the Gram matrices of one data set against its targets, and list the best first.

    Parameters
    ----------
    matrices : an attached `KernelSet` or `KernelBucket`, or a list of matrices
    y : targets
    method : {"alignment", "cv"}
        Centred alignment with the ideal kernel, or an SVM's mean score over `cv` folds, at the
        best of the values in `C`.
    scoring, groups, task, random_state
        As in `nested_cv`.
    """
    check_choice("method", method, RANKINGS)
    members = KernelSet(matrices)._nonempty()
    if members[0].shape[0] != members[0].shape[1]:
        raise ValueError(f"ranking needs square matrices, not {members[0].shape}")
    y = check_targets(y, len(members[0]), numeric=False)
    left_out = unusable(members)
    kept = [position for position in range(len(members)) if position not in left_out]
    if method == "alignment":
        ideal = ideal_kernel(y, task)
        scores: Any = [centered_alignment(members[position], ideal) for position in kept]
    else:
        judge = Judge.of(y, len(y), task, scoring)
        problem = Problem(split(cv, judge.y, groups, random_state, classes=judge.classify), None)
        grams = GivenGrams([members[position] for position in kept])
        scores = search(grams, judge, [problem], check_costs(C)).inner.max(axis=(1, 2))
    ranked = [
        Ranked(members[p].name, float(s), p, members[p]) for p, s in zip(kept, scores, strict=True)
    ]
    return sorted(ranked, key=lambda entry: -entry.score)
