"""The examples in the README, the docs and the notebooks run."""

import re
import runpy
import shlex
import sys
import types
import zipfile
from pathlib import Path

import matplotlib
import nbclient
import nbformat
import numpy as np
import pytest
import rdkit
from click.testing import CliRunner

import numbakern as nk
from numbakern.cli import main
from tests.helpers import ROOT, labelled_graphs

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    """The files that the examples name, in small."""
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")
    source = Path(rdkit.__file__).parent / "Contrib/FreeWilson/data/CHEMBL2321810.smi"
    lines, activity = source.read_text().splitlines()[::8], nk.example_molecules()[1][::8]
    rows = [
        f"{','.join(line.split())},{y},{int(y > 6.5)}"
        for line, y in zip(lines, activity, strict=True)
    ]
    Path("molecules.csv").write_text("\n".join(["smiles,name,pIC50,active", *rows]))
    Path("new.smi").write_text("\n".join(lines[:3]))
    graphs, y = labelled_graphs(60)
    firsts = np.cumsum([1, *graphs.n_vertices])
    tables = {
        "A": [
            f"{u + firsts[i]}, {v + firsts[i]}" for i, g in enumerate(graphs) for u, v in g.edges
        ],
        "graph_indicator": np.repeat(range(1, 61), graphs.n_vertices),
        "node_labels": [label for graph in graphs for label in graph.labels],
        "graph_labels": y,
    }
    with zipfile.ZipFile("NCI1.zip", "w") as archive:
        for name, values in tables.items():
            archive.writestr(f"NCI1/NCI1_{name}.txt", "\n".join(map(str, values)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, users_files, monkeypatch):
    text, module = page.read_text(), types.ModuleType("manual")
    monkeypatch.setitem(sys.modules, "manual", module)  # so that its classes can be pickled
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(compile(code, f"<{page.name}>", "exec"), vars(module))
        for line in re.findall(r"^numbakern (.*)", code, re.MULTILINE):
            result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
            assert result.exit_code == 0, result.output


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebook(path, tmp_path):
    notebook = nbformat.read(path, 4)
    nbclient.NotebookClient(
        notebook, timeout=300, resources={"metadata": {"path": tmp_path}}
    ).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_demo(capsys):
    runpy.run_path(str(ROOT / "examples/demo.py"))
    *_, first, second = capsys.readouterr().out.splitlines()
    assert "prepared: 1,017, tiles computed: 1, tiles read from the cache: 0" in first
    assert "prepared: 0, tiles computed: 0, tiles read from the cache: 1" in second
