"""Table 1 of the kernelmethods paper, and two more sets: ``python -m benchmarks.uci``."""

import csv
from typing import Any

import numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.svm import SVC

import numbakern as nk
from benchmarks.measure import DATA

PUBLISHED = {  # for scikit-learn, and for kernelmethods
    "ionosphere": (0.9465, 0.9451),
    "heart": (0.8167, 0.8037),
    "breast-cancer": (0.9745, 0.9704),
    "german.numer": (0.7583, 0.7282),
}


def accuracy(model: Any, X: Any, y: Any) -> str:
    scores = cross_val_score(model, X, y, cv=ShuffleSplit(20, test_size=0.2, random_state=0))
    return f"{scores.mean():.4f} ± {scores.std():.4f}"


def arff_rows(name: str) -> np.ndarray:
    body = (DATA / name).read_text().partition("@data")[2]
    lines = [line for line in body.splitlines() if line.strip() and not line.startswith("%")]
    return np.array(list(csv.reader(lines, quotechar="'")), object)


def main() -> None:
    print("| Data | numbakern | `SVC` | Published: scikit-learn | Published: kernelmethods |")
    print("|---|---|---|---|---|")
    for name, (theirs, kernelmethods) in PUBLISHED.items():
        X, y = load_svmlight_file(DATA / f"tabular/{name}_scale")
        # The paper says sigma = 0.1, but its figures come from exp(-0.1 ‖x − y‖²).
        ours = accuracy(nk.KernelMachine(nk.GaussianKernel(5**0.5)), X, y)
        svc = accuracy(SVC(gamma=0.1), X.toarray(), y)
        print(f"| {name} | {ours} | {svc} | {theirs} | {kernelmethods} |")

    splice, vote = arff_rows("sequences/splice.arff"), arff_rows("tabular/vote.arff")
    sequences, votes = ["".join(row) for row in splice[:, 1:-1]], vote[:, :-1]
    print("\n| Data | Kernel | Accuracy |\n|---|---|---|")
    for name, kernel, X, y in [
        ("splice", nk.SpectrumKernel(3), sequences, splice[:, -1]),
        ("splice", nk.SpectrumKernel(6), sequences, splice[:, -1]),
        ("splice", nk.MatchCountKernel(), splice[:, 1:-1], splice[:, -1]),
        (
            "vote",
            nk.MatchCountKernel(missing="ignore"),
            np.where(votes == "?", None, votes),
            vote[:, -1],
        ),
    ]:
        print(f"| {name} | `{kernel}` | {accuracy(nk.KernelMachine(kernel), X, y.astype(str))} |")


if __name__ == "__main__":
    main()
