import csv
import io
import json
import os
import pty
import subprocess
import sys
import termios

import h5py
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_svmlight_file

import numbakern as nk
from numbakern.cli import main
from tests.helpers import close, finish, python

RINGS = ["c1ccccc1", "C1CCCCC1", "c1ccncc1", "C1CC1", "c1ccoc1", "C1CCNC1"]
SMILES = [
    f"{end}{'C' * length}{ring}" for ring in RINGS for length in (1, 2, 3) for end in ("Cl", "O")
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"m{i},{own},{'yes' if 'Cl' in own else 'no'},{len(own) / 4}"
        for i, own in enumerate(SMILES)
    ]
    (tmp_path / "data.csv").write_text("\n".join(["name,smiles,halide,size", *rows]))
    (tmp_path / "new.smi").write_text("ClCCCCc1ccccc1 =HYPERLINK(1)\nOCCCCC1CC1 a;@b\n")


def run(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout if status == 0 else result.output


def test_evaluate_reuses_its_cache():
    line = "evaluate data.csv --target halide --kernel tck --height 1 --lam 1.4 --C 10 --cache kept"
    first, second = run(line), json.loads(run(f"{line} --json"))
    assert "100.00% over 10 random folds" in first
    assert "0 tiles reused, 1 computed; features of 0 graphs reused, 36 computed" in first
    assert (second["mean"], second["cache"]["tiles_read"], second["cache"]["samples_prepared"]) == (
        1,
        1,
        0,
    )


def test_evaluate_searches_as_nested_cv_does():
    graphs, y = nk.read_graphs("data.csv", "size")
    line = "evaluate data.csv --target size --kernel wl --height 0,2 --C 1 --C 100 --folds 3"
    groups = np.repeat(nk.murcko_scaffolds(graphs)[::6], 6)
    expected = nk.nested_cv(
        nk.WeisfeilerLehmanKernel(), graphs, y, {"height": [0, 2]}, [1, 100], 3, 3, 1, groups=groups
    )
    close(json.loads(run(f"{line} --split scaffold --json"))["scores"], expected.scores)


def test_the_main_job(data):
    line = f"evaluate {data}/graphs/NCI1.zip --kernel tck --height 4 --lam 1.4 --C 10 --json"
    assert json.loads(run(line))["mean"] == pytest.approx(0.855, abs=0.01)


@pytest.mark.parametrize("options", ["--height 1 --C 10", "--kernel recommended --C 10 --folds 2"])
def test_fit_and_predict(options, tmp_path):
    run(f"fit data.csv --target halide --atom-label invariants --hydrogens -o model.h5 {options}")
    (tmp_path / "data.csv").unlink()
    rows = list(csv.DictReader(io.StringIO(run("predict model.h5 new.smi"))))
    assert [(row["name"], row["prediction"]) for row in rows] == [
        ("'=HYPERLINK(1)", "yes"),
        ("a;@b", "no"),
    ]
    graphs, _ = nk.read_graphs("new.smi", hydrogens=True, atom_label="invariants")
    decisions = [row["decision"] for row in json.loads(run("predict model.h5 new.smi --json"))]
    close(decisions, nk.load_model("model.h5").decision_function(graphs))
    assert "trained with hydrogens" in run("predict model.h5 new.smi --no-hydrogens", 1)


def test_a_saved_model_predicts_the_same():
    graphs, size = nk.read_graphs("data.csv", "size")
    kernel = nk.Normalized(2 * nk.NSPDKernel(1, 2) + nk.ShortestPathKernel() ** 2)
    for model, y in (
        (nk.KernelMachine(kernel), np.arange(36) % 3),
        (nk.KernelMachineRegressor(kernel), size),
    ):
        nk.save_model(model.fit(graphs, y), "model.h5")
        method = "decision_function" if hasattr(model, "classes_") else "predict"
        close(*(getattr(own, method)(graphs) for own in (nk.load_model("model.h5"), model)))
    with pytest.raises(TypeError, match="only built-in graph kernels"):
        nk.save_model(nk.KernelMachine(nk.LinearKernel()).fit([[0], [1]], [0, 1]), "model.h5")


def test_search():
    hits = json.loads(run("search data.csv c1ccccc1CO -k 2 --edge-labels --json"))
    assert ([hit["rank"] for hit in hits], hits[0]["name"]) == ([1, 2], "m1")
    assert hits[0]["similarity"] == pytest.approx(1)
    assert len(run("search data.csv new.smi -k 99").splitlines()) == 1 + 2 * 36


def test_gram_in_every_format(tmp_path, small_batches):
    graphs, y = nk.read_graphs("data.csv", "size")
    expected = nk.ODDKernel(2).gram(graphs)
    for name in "g.h5", "g.npy", "g.libsvm":
        run(f"gram data.csv --target size --kernel odd --height 2 --memory 10kB -o {name}")
    with h5py.File("g.h5") as file:
        close(file["gram"][:], expected)
        assert file["row_names"][35] == b"m35"
    close(np.load("g.npy"), expected)
    rows, targets = load_svmlight_file("g.libsvm")
    close(rows.toarray(), np.column_stack([np.arange(1, 37), expected]))
    close(targets, y)
    assert (tmp_path / "g.npy.rows.csv").read_text().splitlines()[1] == '"m0",2.75'
    run("gram new.smi --against data.csv -o g.npy")
    assert np.load("g.npy").shape == (2, 36)


def test_the_cache_commands_touch_only_our_files(tmp_path):
    run("gram data.csv -o g.h5 --cache kept")
    (tile,) = tmp_path.glob("kept/tiles-*/*.h5")
    theirs = [tile.with_name("notes.h5"), tmp_path / "kept/thesis.tmp"]
    for path in theirs:
        path.write_text("mine")
    assert "TreeContextKernel(edge_labels=False, height=3" in run("cache list kept")
    assert "2 shards, 0 damaged" in run("cache verify kept")
    tile.write_bytes(tile.read_bytes()[:-1])
    assert tile.name in run("cache verify kept", 1)
    assert "Would remove 2 files" in run("cache prune kept --all --dry-run")
    assert "Removed 1 files" in run("cache prune kept --older-than 1 --max-size 1GB")
    assert "Removed 1 files" in run("cache prune kept --max-size 1kB")
    assert sorted(path for path in tmp_path.glob("kept/**/*.*")) == sorted(theirs)
    assert "not a numbakern cache" in run("cache prune . --all", 1)


@pytest.mark.parametrize(
    "line, message",
    [
        ("evaluate absent.zip", "absent.zip"),
        ("evaluate data.csv", "--target"),
        ("evaluate data.csv --target nothing", "for --target; its columns are name, smiles"),
        ("evaluate data.csv --target name", "too few for 10 folds"),
        ("evaluate data.csv --target halide --height -1", "height must be"),
        (
            "gram data.csv --smiles-column name -o g.h5",
            "line 2: 'm0' is not valid SMILES. To leave such records out, pass --errors 'skip'",
        ),
        ("gram data.csv -o absent/g.h5", "folder that exists"),
        ("fit data.csv --target halide -o data.csv", "is an input"),
        ("predict data.csv new.smi", "not a whole HDF5 file"),
        ("search data.csv absent.smi", "neither a file nor valid SMILES"),
    ],
)
def test_errors_are_one_message(line, message):
    assert message in run(line, 1)


def test_usage():
    assert "--lam does not apply to wl" in run("gram data.csv -o g.h5 --kernel wl --lam 2", 2)
    for command in "", *main.commands:
        assert "Examples:\n    numbakern" in run(f"{command} --help")


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit.Chem", None)
    assert 'pip install "numbakern[chem]"' in run("gram data.csv -o g.h5", 1)


def test_extras_are_imported_only_when_used():
    code = "print({'rdkit', 'networkx', 'dask', 'matplotlib', 'pooch'} & set(sys.modules))"
    assert finish(python("import numbakern.cli;" + code)) == "set()\n"


def test_progress_shows_in_a_terminal_and_not_in_a_pipe():
    code = (
        "import numbakern as nk, numbakern.runtime.progress as p; p._DELAY = 0;"
        "nk.LinearKernel().gram(range(3000))"
    )
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run([sys.executable, "-c", code], stderr=terminal, check=True)
    os.write(terminal, b"end")
    assert b"Computing tiles" in os.read(screen, 10**5)
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""


def test_saved_graphs_remember_how_molecules_were_read():
    graphs, y = nk.read_graphs("data.csv", "halide", hydrogens=True)
    graphs.to_hdf5("graphs.h5", y)
    run("fit graphs.h5 --height 1 --C 100 -o model.h5")
    assert [
        row["prediction"] for row in json.loads(run("predict model.h5 data.csv --json"))
    ] == list(y)
    assert json.loads(run("search graphs.h5 OCC1CC1 --json"))[0]["similarity"] == pytest.approx(1)
    with pytest.warns(UserWarning, match="were read with"):
        nk.load_model("model.h5").predict(nk.read_graphs("data.csv")[0])
