"""Models of graphs as HDF5 files, which run no code when they are opened."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.utils.validation import check_is_fitted

from numbakern.graph.graphs import Graphs
from numbakern.graph.saving import from_arrays, to_arrays
from numbakern.kernel import Kernel, Normalized, Power, Product, Scaled, Sum, plain
from numbakern.learn.machine import KernelMachine, KernelMachineRegressor
from numbakern.learn.presets import GRAPH_KERNELS
from numbakern.learn.svm import Machines
from numbakern.runtime.types import FilePath
from numbakern.samples import Zipped
from numbakern.storage.archive import read_archive, write_archive

_KINDS: list[Any] = [kind for kind in GRAPH_KERNELS.values() if isinstance(kind, type)]
_KERNELS = {kind.__name__: kind for kind in [*_KINDS, Sum, Product, Scaled, Power, Normalized]}
Model = KernelMachine | KernelMachineRegressor


def save_model(model: Any, path: FilePath) -> None:
    """Save a fitted SVM on built-in graph kernels, with its support graphs.

    Of a model that selects its kernel, the chosen machine is saved. Calibration is not.
    """
    machine = getattr(model, "best_estimator_", model)
    if not isinstance(machine, Model) or machine.learner is not None:
        raise TypeError(f"only the built-in SVMs can be saved; pickle this {type(model).__name__}")
    check_is_fitted(machine)
    support = machine._reference.samples
    while isinstance(support, Zipped):  # every part has the same graphs
        support = support.parts[0]
    try:
        _build_kernel(identity := machine.kernel_._identity())
    except (ValueError, TypeError):
        raise TypeError(
            f"only built-in graph kernels can be saved; pickle a model of {machine.kernel_}"
        ) from None
    assert isinstance(support, Graphs)
    arrays, graph_facts = to_arrays(support)
    arrays |= {"support": machine.support_, "dual_coef": machine.dual_coef_}
    facts = {
        "kernel": identity,
        "settings": {
            name: plain(getattr(machine, name))
            for name in ("C", "tol", "epsilon")
            if hasattr(machine, name)
        },
        "classes": machine.classes_.tolist() if isinstance(machine, KernelMachine) else None,
        "intercept": machine.intercept_.tolist(),
        "vocabulary": machine._familiar,
        "reading": getattr(model, "reading_", {}) | support._molecule_options,
        "graphs": graph_facts,
    }
    write_archive(Path(path).expanduser(), "model", arrays, facts)


def load_model(path: FilePath) -> Model:
    """Open a file from `save_model` or ``numbakern fit``.

    The model's `reading_` holds the options of `read_graphs` with which its graphs were made.
    """
    arrays, facts = read_archive(Path(path).expanduser(), "model")
    try:
        kernel, classes = _build_kernel(facts["kernel"]), facts["classes"]
        settings = {name: facts["settings"][name] for name in ("C", "tol")}
        model: Model
        if classes is None:
            model = KernelMachineRegressor(kernel, epsilon=facts["settings"]["epsilon"], **settings)
        else:
            model = KernelMachine(kernel, **settings)
            model.classes_ = np.array(classes)
        samples = model._check_training(from_arrays(arrays, facts["graphs"]), allow_empty=True)
        coefficients, intercepts = arrays["dual_coef"], np.array(facts["intercept"], float)
        pairs = 1 if classes is None else len(classes) * (len(classes) - 1) // 2
        if coefficients.shape != (pairs, len(samples)) or intercepts.shape != (pairs,):
            raise ValueError("its coefficients do not match its graphs and classes")
        machines = Machines(arrays["support"], scipy.sparse.csr_array(coefficients), intercepts)
        model._adopt(machines, samples)
        model._familiar, model.reading_ = facts["vocabulary"], dict(facts["reading"])
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} cannot be used: {error}") from None
    return model


def _build_kernel(identity: Any) -> Kernel:
    kind = _KERNELS.get(identity["kernel"])
    if kind is None or identity["version"] != str(kind.version):
        raise ValueError(
            f"this numbakern has no {identity['kernel']} of version {identity['version']}"
        )
    parameters = dict(identity["parameters"])
    parts = {name: _build_kernel(own) for name, own in parameters.items() if isinstance(own, dict)}
    kernel: Kernel = kind(**parameters | parts)
    return kernel
