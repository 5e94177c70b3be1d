from types import SimpleNamespace

import grakel
import h5py
import igraph
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from rdkit import Chem
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

import numbakern as nk
from numbakern.graph.saving import to_arrays
from numbakern.storage.archive import write_archive
from tests.helpers import A, B, close, from_plain, graphs_of, plain_graphs, to_plain
from tests.naive import Plain


def matrix(graph):
    out = np.zeros((len(graph.labels),) * 2, int)
    for arc, label in graph.arcs.items():
        out[arc] = label
    return out


def numbered(graphs):
    number = {"a": "1", "b": "2", "x": "3", "y": "4"}
    return [
        Plain([number[v] for v in g.labels], {arc: number[e] for arc, e in g.arcs.items()})
        for g in graphs
    ]


def as_igraph(graph):
    attributes = {
        "vertex_attrs": {"label": graph.labels},
        "edge_attrs": {"kind": list(graph.arcs.values())},
    }
    return igraph.Graph(len(graph.labels), list(graph.arcs), directed=True, **attributes)


def as_pyg(graph):
    """The fields of a PyTorch Geometric Data object."""
    return SimpleNamespace(
        x=np.array(graph.labels, float)[:, None],
        edge_index=np.array(list(graph.arcs), int).reshape(-1, 2).T,
        edge_attr=np.array(list(graph.arcs.values()), int),
        num_nodes=len(graph.labels),
    )


@given(plain_graphs().map(numbered))
def test_every_converter_keeps_the_graph(plain):
    graphs, labels = from_plain(plain), [graph.labels for graph in plain]
    as_dicts = [[dict(enumerate(graph.labels)), graph.arcs] for graph in plain]
    neighbours = [{u: [v for w, v in g.arcs if w == u] for u, _ in g.arcs} for g in plain]
    converted = [
        nk.Graphs.from_adjacency(map(matrix, plain), labels, edge_labels=True),
        nk.Graphs.from_adjacency([scipy.sparse.csr_array(matrix(g)) for g in plain], labels, True),
        nk.Graphs.from_pyg(list(map(as_pyg, plain))),
        nk.Graphs.from_networkx(graphs.to_networkx(), edge_label="label"),
        *(
            nk.Graphs.from_grakel(
                [[structure, *own] for structure, own in zip(forms, as_dicts, strict=True)]
            )
            for forms in (map(matrix, plain), [set(graph.arcs) for graph in plain], neighbours)
        ),
    ]
    for own in converted:
        assert (to_plain(own), own.directed) == (plain, graphs.directed)
    assert to_plain(nk.Graphs.from_igraph(map(as_igraph, plain), edge_label="kind")) == plain


def test_grakel_objects_and_rdkit_lists():
    graph = grakel.Graph({(0, 1): 1, (1, 0): 1}, {0: "a", 1: "b"})
    assert to_plain(nk.Graphs.from_grakel([graph])) == to_plain(graphs_of(A))
    molecules = [Chem.MolFromSmiles(own) for own in ("CO", "COC")]
    close(nk.ODDKernel().gram(molecules), nk.ODDKernel().gram(graphs_of(A, B)))


@pytest.mark.parametrize(
    "convert, message",
    [
        (lambda: nk.Graphs.from_adjacency(np.eye(3)), "sequence"),
        (lambda: nk.Graphs.from_adjacency([np.ones((2, 3))]), "graph 0.*square"),
        (lambda: nk.Graphs.from_rdkit(["C", None]), "molecule 1"),
        (lambda: nk.Graphs.from_igraph([igraph.Graph(2)]), "no attribute 'label'"),
        (lambda: nk.Graphs.from_pyg([as_pyg(Plain([0.5], {}))]), "measurements"),
        (lambda: nk.Graphs.from_grakel([[[(0, 1)], {0: "a"}]]), "graph 0: 1 has no label"),
        (lambda: nk.murcko_scaffolds(graphs_of(A)), "need molecules"),
    ],
)
def test_bad_objects(convert, message):
    with pytest.raises((TypeError, ValueError), match=message):
        convert()


@given(plain_graphs())
def test_saving(tmp_path_factory, plain):
    path, y = tmp_path_factory.mktemp("saved") / "graphs.h5", ["α"] * len(plain)
    from_plain(plain).to_hdf5(path, y)
    graphs, targets = nk.read_graphs(path)
    assert (to_plain(graphs), graphs.digest(), targets.tolist()) == (
        plain,
        from_plain(plain).digest(),
        y,
    )


def test_saving_keeps_names_and_attributes(data, tmp_path):
    graphs, _ = nk.read_graphs(data / "graphs/Cuneiform.zip")
    graphs[[5, 3]].to_hdf5(tmp_path / "graphs.h5")
    loaded = nk.Graphs.from_hdf5(tmp_path / "graphs.h5")[1]
    assert loaded.name == "4"
    close(loaded.attributes, graphs[3].attributes)
    close(loaded.edge_attributes, graphs[3].edge_attributes)


def test_a_saved_file_is_checked_like_any_input(tmp_path):
    path, (arrays, facts) = tmp_path / "graphs.h5", to_arrays(graphs_of(A, B))
    for change in {"neighbors": arrays["neighbors"] + 7}, {"degrees": arrays["degrees"] * 9}:
        write_archive(path, "graphs", arrays | change, facts | {"y": None})
        with pytest.raises(ValueError, match=r"graphs\.h5 is damaged"):
            nk.Graphs.from_hdf5(path)
    graphs_of(A, B).to_hdf5(path)
    with h5py.File(path, "a") as file:
        file["labels"][0] ^= 1
    with pytest.raises(ValueError, match="checksum"):
        nk.Graphs.from_hdf5(path)


@pytest.mark.parametrize("options", [{}, {"hydrogens": True, "atom_label": "invariants"}])
def test_scaffolds_group_as_rdkits_do(options):
    smiles = [
        "CCO",
        "CC",
        "Cc1ccccc1",
        "c1ccccc1O",
        "C1CCCCC1",
        "O=C1CCCCC1",
        "CC1CCCCC1=O",
        "Cn1cccc1",
        "c1cc[nH]c1C",
        "c1ccccc1CC1CC1",
        "c1ccccc1C(C)C1CC1",
    ]
    ours = nk.murcko_scaffolds(nk.Graphs.from_rdkit(smiles, **options))
    theirs = np.array([MurckoScaffoldSmiles(own) for own in smiles])
    assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)
