import gzip
import http.server
import threading
import warnings
import zipfile
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

import numbakern as nk
from numbakern.graph.readers.integers import parse_integers
from tests.helpers import close, graphs_of, to_plain

# The path 1-2, a graph without vertices, and the path 1-2-1 with a lone 3.
EXPECTED = graphs_of(
    ([(0, 1)], "12"), ([], ""), ([(0, 1), (1, 2)], "1213"), edge_labels=["7", "", "78"]
)
TU = {
    "T_A.txt": "1, 2\n2, 1\n3, 4\n4, 3\n4, 5\n5, 4\n",
    "T_edge_labels.txt": "7\n7\n7\n7\n8\n8\n",
    "T_graph_indicator.txt": "1\n1\n3\n3\n3\n3\n",
    "T_node_labels.txt": "1\n2\n1\n2\n1\n3\n",
    "T_graph_labels.txt": "1\n-1\n1\n",
}
GSPAN = "t # 0 1\nv 1 1\nv 2 2\ne 1 2 7\nt # 0 -1.0\n"
GSPAN += "t # id 2 target: 1\nv 0 1\nv 1 2\nv 2 1\nv 3 3\ne 0 1 7\ne 2 1 8\nt # -1\n"
SMILES = ["CC(=O)O", "c1ccccc1O", "[Na+].[Cl-]"]
CSV = "name,smiles,y\nacid,CC(=O)O,1.5\nphenol,c1ccccc1O,-2\nsalt,[Na+].[Cl-],3\n"


def sdf(smiles=SMILES, values=(1.5, -2, 3)):
    blocks = [Chem.MolToMolBlock(Chem.MolFromSmiles(own)) for own in smiles]
    return "".join(f"{block}> <y>\n{y}\n\n$$$$\n" for block, y in zip(blocks, values, strict=True))


def read(folder, files, **options):
    for name, text in files.items():
        data = text if isinstance(text, bytes) else text.encode()
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    first = next(iter(files))
    return nk.read_graphs(folder if first.startswith("T_") else folder / first, **options)


HABITS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "tabs": lambda text: text.replace(", ", "\t").replace(" ", "\t").replace(",", "\t"),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
@pytest.mark.parametrize("files", [TU, {"a.gspan": GSPAN}, {"a.gsp.gz": GSPAN}, {"plain": GSPAN}])
def test_graph_files_as_people_have_them(files, habit, tmp_path):
    graphs, y = read(tmp_path, {name: habit(text) for name, text in files.items()})
    assert (to_plain(graphs), y.tolist(), y.dtype) == (to_plain(EXPECTED), [1, -1, 1], int)


@pytest.mark.parametrize(
    "text",
    [
        *(habit(CSV) for habit in HABITS.values()),
        CSV.replace(",", ";").replace("1.5", "1,5"),
        CSV.replace("smiles", "SMILES").replace(",y", ", Y "),
        CSV.replace("smiles", "canonical_smiles"),
        "My SMILES, exported today\n,,\n" + CSV + ",,\n",
        "sep=;\n" + CSV.replace(",", ";"),
        CSV.replace("acid,CC(=O)O", '"acid","CC(=O)O"'),
    ],
)
def test_tables_as_people_have_them(text, tmp_path):
    graphs, y = read(tmp_path, {"a.csv": text}, target="y")
    assert to_plain(graphs) == to_plain(nk.Graphs.from_rdkit(SMILES))
    assert (list(graphs.names), y.tolist()) == (["acid", "phenol", "salt"], [1.5, -2, 3])


@pytest.mark.parametrize(
    "text, names",
    [
        ("CCO\nCCN", ["0", "1"]),
        (
            "# SMILES from a catalogue\nCCO ethyl alcohol\n# a comment\nCCN\tb\n",
            ["ethyl alcohol", "b"],
        ),
        ("SMILES Name\nCCO ethyl alcohol\nCCN b\n", ["ethyl alcohol", "b"]),
        ("smiles\nCCO\nCCN\n", ["0", "1"]),
        ("CCO smiles_1\nCCN smiles_2\n", ["smiles_1", "smiles_2"]),
    ],
)
def test_smi_with_or_without_header_and_names(text, names, tmp_path):
    graphs, y = read(tmp_path, {"a.smi.gz": text})
    assert ([graph.labels for graph in graphs], list(graphs.names), y) == (
        [list("CCO"), list("CCN")],
        names,
        None,
    )


@pytest.mark.parametrize("options", [{}, {"hydrogens": True}, {"atom_label": "invariants"}])
def test_one_molecule_gives_one_graph(options, tmp_path):
    spellings = ["[H]OC1=CC=C(N(=O)=O)C=C1", "c1cc(O)ccc1[N+](=O)[O-]"]
    molecule = Chem.AddHs(Chem.MolFromSmiles(spellings[1]))
    blocks = [Chem.MolToMolBlock(molecule, kekulize=False), Chem.MolToV3KMolBlock(molecule)]
    graphs = [
        *read(tmp_path, {"a.smi": "\n".join(spellings)}, **options)[0],
        *read(tmp_path, {"a.sdf": "$$$$\n\n\n".join(blocks).replace("\n", "\r\n")}, **options)[0],
        *nk.Graphs.from_rdkit([molecule], **options),
    ]
    close(nk.WeisfeilerLehmanKernel(edge_labels=True).gram(graphs), np.ones((5, 5)))
    assert graphs[0].n_vertices == (15 if "hydrogens" in options else 10)
    assert ("[O-]" in graphs[0].labels) == ("atom_label" in options)


def test_a_molecule_that_does_not_sanitise(tmp_path):
    graphs, _ = read(tmp_path, {"a.smi": "C(C)(C)(C)(C)=O\nc1cccc1\n"})
    assert graphs[0].edge_labels == ["single"] * 4 + ["double"]
    assert graphs[1].edge_labels == ["aromatic"] * 5


def test_tu_variants(tmp_path):
    once = {"T_A.txt": "1, 2\n4, 3\n4, 5\n", "T_edge_labels.txt": "7\n7\n8\n"}
    assert to_plain(read(tmp_path, TU | once)[0]) == to_plain(EXPECTED)
    assert read(tmp_path, TU | once, directed=True)[0][2].edges == [(1, 0), (1, 2)]
    more = {
        "T_graph_indicator.txt": "1\n1\n2\n2\n2\n1\n",
        "T_node_labels.txt": "1, 0\n" * 5 + "2, 0\n",
        "T_node_attributes.txt": "".join(f"{i}.5, 0\n" for i in range(6)),
        "T_graph_attributes.txt": "0.25\n7\n",
    }
    (tmp_path / "T_graph_labels.txt").unlink()
    graphs, y = read(tmp_path, more)
    assert (graphs[0].labels, y.tolist()) == (["(1, 0)", "(1, 0)", "(2, 0)"], [0.25, 7])
    assert graphs[0].attributes[:, 0].tolist() == [0.5, 1.5, 5.5]
    (tmp_path / "T_node_labels.txt").unlink()
    assert nk.read_graphs(tmp_path / "T_A.txt")[0][1].labels == [""] * 3


@pytest.mark.parametrize(
    "targets", ["5\n6\n7", "5 6 7\n", "class\n5\n\n6\n7\n", "id;y\nc;7\na;5\nb;6\nd;0"]
)
def test_targets_in_a_file_follow_skipped_records(targets, tmp_path):
    files = {"a.smi": "C a\nC( b\nO c\n", "a.label": targets}
    with pytest.warns(nk.SkippedRecordsWarning, match="a.smi, line 2"):
        graphs, y = read(tmp_path, files, target="a.label", errors="skip")
    assert (list(graphs.names), y.tolist()) == (["a", "c"], [5, 7])


@pytest.mark.parametrize(
    "files, options, kept",
    [
        ({"a.csv": CSV.replace("-2", "")}, {"target": "y"}, [1.5, 3]),
        ({"a.csv": CSV.replace("-2", ">10")}, {"target": "y"}, [1.5, 3]),
        ({"a.csv": CSV.replace("phenol", "phe,nol")}, {"target": "y"}, [1.5, 3]),
        ({"a.sdf": sdf().replace("  7  7  0", "  9  9  0")}, {"target": "y"}, [1.5, 3]),
        ({"a.gspan": GSPAN.replace("e 1 2 7", "e 1 9 7")}, {}, [-1, 1]),
    ],
)
def test_an_unreadable_record_raises_or_is_skipped(files, options, kept, tmp_path):
    with pytest.raises(ValueError, match=rf"{next(iter(files))}, line \d+.*errors='skip'"):
        read(tmp_path, files, **options)
    with pytest.warns(nk.SkippedRecordsWarning, match="skipped 1 "):
        graphs, y = read(tmp_path, files, errors="skip", **options)
    assert (y.tolist(), len(graphs)) == (kept, 2)
    assert graphs.n_vertices.tolist() == ([4, 2] if options else [0, 4])


@pytest.mark.parametrize(
    "files, options, message",
    [
        (TU | {"T_A.txt": "1, 2\n\n2, x\n"}, {}, "T_A.txt, line 3: expected 2 whole numbers"),
        (TU | {"T_A.txt": "1, 99999999999\n"}, {}, "line 1: there is no vertex 99999999999"),
        (TU | {"T_A.txt": "1, 3\n"}, {}, "joins the graphs 1 and 3"),
        (
            TU | {"T_A.txt": "1, 2\n2, 1\n3, 4\n", "T_edge_labels.txt": "1\n1\n1"},
            {},
            "line 3.*directed=True",
        ),
        (TU | {"T_graph_indicator.txt": "1\n" * 5 + "99999999999"}, {}, "line 6.*graph's id"),
        (TU | {"T_node_labels.txt": "1\n"}, {}, "1 lines, but should have 6"),
        (TU | {"T_graph_labels.txt": "1\n"}, {}, "1 targets for 3 graphs"),
        ({"a.csv": CSV}, {"target": "z"}, "columns are name, smiles, y"),
        ({"a.csv": "a,b\nC,1\n"}, {}, "smiles_column="),
        ({"a.csv": "parent_smiles,product_smiles\nC,O\n"}, {}, "smiles_column="),
        ({"a.csv": "smiles;y\nC;1,234\n"}, {"target": "y"}, "decimals or thousands"),
        ({"a.csv": 'smiles,name\nC,"open\nO,b\n'}, {}, "line 2.*quote"),
        ({"a.csv": CSV.encode("utf-16")}, {}, "encoding="),
        (
            {"a.smi": "C\nO\n", "y.txt": "1\n2\n3\n"},
            {"target": "y.txt"},
            "3 lines of targets for 2",
        ),
        ({"a.sdf": sdf()}, {"target": "z"}, r"no property 'z'.*\['y'\]"),
        ({"a.smi": "smiles name y z\nCCN 0 8"}, {"target": "y"}, "3 values, but the header has 4"),
        ({"a.gspan": "t 0 3 2\nv 0 1 1"}, {}, "expected 't # id'"),
        ({"a.smi": ""}, {}, "holds no graphs"),
        ({"a.zip": "text"}, {}, "not a whole zip"),
        ({"a.dat": "1 2 3"}, {}, "format="),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(files, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, files, **options)


def gml(label):
    nodes = f'node [ id 5 label "{label}" ] node [ id 9 label "x" ] node [ id 2 label "x" ]'
    return f"graph [ {nodes} edge [ source 5 target 9 ] y {label} ]"


def test_a_folder_is_read_in_natural_order(tmp_path):
    for number in 10, 2, 1:
        (tmp_path / f"g{number}.gml").write_text(gml(number))
    graphs, y = nk.read_graphs(tmp_path, target="y")
    assert (list(graphs.names), y.tolist()) == (["g1", "g2", "g10"], [1, 2, 10])
    assert (graphs[2].labels, graphs[2].edges) == (["10", "x", "x"], [(0, 1)])


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for name, text in files.items():
            archive.writestr(f"T/{name}", text)
        archive.writestr("__MACOSX/T/._T_A.txt", "junk")
    return path


def test_archives_past_the_limit(tmp_path):
    padding = bytes(3 * 10**8)
    for path, data in [
        (zipped(tmp_path / "T.zip", TU | {"big": padding}), None),
        (tmp_path / "a.smi.gz", padding),
    ]:
        if data:
            path.write_bytes(gzip.compress(data))
        with pytest.raises(ValueError, match="unpacks to over 256 MB"):
            nk.read_graphs(path)


def test_fetching_from_a_local_server(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    zipped(tmp_path / "T.zip", TU)
    (tmp_path / "Page.zip").write_text("<html>moved</html>")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        fetch = partial(
            nk.fetch_tu, folder=tmp_path / "kept", url=f"http://127.0.0.1:{server.server_port}"
        )
        try:
            assert to_plain(fetch("T")[0]) == to_plain(EXPECTED)
            for name, problem in ("Absent", "404"), ("Page", "not a zip"):
                with pytest.raises(OSError, match=f"{name}.zip.*{problem}"):
                    fetch(name)
            with pytest.raises(ValueError, match="not the name"):
                fetch("../T")
            (tmp_path / "T.zip").unlink()
            assert fetch("T")[1].tolist() == [1, -1, 1]
        finally:
            server.shutdown()
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["T.zip"]


@pytest.mark.parametrize(
    "name, target, count, vertices, edges, classes",
    [
        ("graphs/NCI1.zip", None, 4110, 29.87, 32.30, [2053, 2057]),
        ("graphs/DD.zip", None, 1178, 284.32, 715.66, [487, 691]),
        ("graphs/CAS.gspan", None, 4337, 16.90, 17.88, [1936, 2401]),
        ("graphs/CPDB.gsp", None, 684, 14.14, 14.60, [341, 343]),
        ("graphs/AIDS.gsp", None, 1503, 34.00, 36.52, [422, 1081]),
        ("graphs/MUTAG", None, 188, 17.93, 19.79, [63, 125]),
        ("molecules/HIV.csv", "HIV_active", 41_127, 25.51, 27.47, [1443, 39_684]),
        ("molecules/CPDB.sdf", "CPDB.label", 684, 14.14 - 19 / 684, 14.60 - 19 / 684, [341, 343]),
        ("molecules/example.sdf", "value", 57, 19.23, 21.56, [22, 35]),
        ("formats/Chemical_340", None, 340, 27.03, 27.40, None),
        ("formats/mutag-gml", None, 188, 17.93, 19.79, [63, 125]),
        ("formats/mutag-graphml", "mutag-graphml.label", 188, 17.93, 19.79, [63, 125]),
    ],
)
def test_real_files(data, name, target, count, vertices, edges, classes):
    graphs, y = nk.read_graphs(data / name, target)
    assert len(graphs) == count
    close([graphs.n_vertices.mean(), graphs.n_edges.mean()], [vertices, edges], atol=0.006)
    assert classes == (None if y is None else sorted(np.unique(y, return_counts=True)[1]))


def test_other_real_files(data, mutag):
    assert len(nk.read_graphs(data / "formats/graph.data.5")[0]) == 5
    graphs, y = nk.read_graphs(data / "graphs/Cuneiform.zip")
    assert (len(graphs), len(set(y)), graphs[0].labels[1]) == (267, 30, "(1, 0)")
    assert (graphs[0].attributes.shape[1], graphs[0].edge_attributes.shape[1]) == (3, 2)
    kernel = nk.WeisfeilerLehmanKernel()
    close(kernel.gram(nk.read_graphs(data / "formats/mutag-gml")[0]), kernel.gram(mutag[0]))


SAMPLES = [
    TU,
    {"a.gspan": GSPAN},
    {"a.csv": CSV},
    {"a.sdf": sdf()},
    {"a.gml": gml(1)},
    {"a.smi": "C a\nO b", "y": "a,1\nb,2"},
]
PIECES = [
    "",
    "\n",
    " ",
    ",",
    ";",
    '"',
    "-1",
    "0",
    "9" * 25,
    "1e400",
    "nan",
    "\0",
    "é",
    "t",
    "v",
    "e",
    "#",
    "[",
    "]",
    "$$$$\n",
]


@settings(max_examples=1200)
@given(st.sampled_from(SAMPLES), st.sampled_from(["raise", "skip"]), st.data())
def test_fuzzed_files_give_graphs_or_a_clear_error(tmp_path_factory, files, errors, data):
    files, folder = dict(files), tmp_path_factory.mktemp("fuzz")
    for _ in range(data.draw(st.integers(1, 3))):
        name = data.draw(st.sampled_from(sorted(files)))
        at, length = (
            data.draw(st.integers(0, len(files[name]))),
            data.draw(st.sampled_from([0, 1, 3, 999])),
        )
        files[name] = (
            files[name][:at] + data.draw(st.sampled_from(PIECES)) + files[name][at + length :]
        )
    target = (
        folder / "y" if "y" in files else "y" if {"a.csv", "a.sdf", "a.gml"} & set(files) else None
    )
    with warnings.catch_warnings(action="ignore"):
        try:
            graphs, y = read(folder, files, errors=errors, target=target)
        except ValueError as error:
            assert folder.name in str(error)
            return
    assert y is None or len(y) == len(graphs) == len(graphs.names)
    assert all(max(edge) < graph.n_vertices for graph in graphs for edge in graph.edges)
    assert np.isfinite(nk.TreeContextKernel(edge_labels=True).gram(graphs)).all()


@pytest.mark.parametrize(
    "targets, kept",
    [
        ("y\n1.5\n\n0.5", {"a": 1.5, "c": 0.5}),
        ("y\nNA\n1\n0", {"b": 1, "c": 0}),
        ("class\nact\nnot act\nact", {"a": "act", "b": "not act", "c": "act"}),
        (",y\n0,5\n1,6\n2,7", {"a": 5, "b": 6, "c": 7}),
        ("c.mol 1\na.mol 0", {"a": 0, "c": 1}),
        (">10\n<1\n3.5", {"c": 3.5}),
        ("1\n-\n1.0", {"a": 1, "c": 1}),
    ],
)
@pytest.mark.filterwarnings("ignore::numbakern.SkippedRecordsWarning")
def test_targets_never_slip(targets, kept, tmp_path):
    graphs, y = read(
        tmp_path, {"m.smi": "C a\nN b\nO c", "y.txt": targets}, target="y.txt", errors="skip"
    )
    assert dict(zip(graphs.names, y.tolist(), strict=True)) == kept


@pytest.mark.parametrize(
    "targets", ["class\nact\ninact", "y\n1\n2", "x 1\ny 0\nz 1", "a,1,2\nb,1,2\nc,1,2"]
)
def test_targets_that_do_not_fit_are_refused(targets, tmp_path):
    with pytest.raises(ValueError, match=r"y\.txt"):
        read(tmp_path, {"m.smi": "C a\nN b\nO c", "y.txt": targets}, target="y.txt", errors="skip")


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.csv", "canonical_smiles,note\nCCO,ok\nCCN,fixed smiles\nCCC,smiles"),
        ("a.smi", "CCO from SMILES\nCCN amine from SMILES\nCCC"),
        ("a.csv", "name,smiles\n# 1,CCO\n# a comment\n# 2,CCN\nc,CCC"),
        ("a.tsv", 'name\tsmiles\n"a\tCCO\n"b" acid\tCCN\nc"\tCCC'),
        ("a.smi", "smiles name\nCCO\ta\nCCN b\nCCC"),
        ("a.smi", "CCO,a\nCCN;b\nCCC"),
        ("a.csv", "#PUBCHEM_EXT_DATASOURCE_SMILES,y\nCCO,1\nCCN,1\nCCC,1"),
    ],
)
def test_no_row_is_taken_for_a_header_or_a_comment(name, text, tmp_path):
    assert ["".join(graph.labels) for graph in read(tmp_path, {name: text})[0]] == [
        "CCO",
        "CCN",
        "CCC",
    ]


def test_gml_labels_that_are_names(tmp_path):
    nodes = "".join(f'node [ id {i} label "{i}" atom "C" ] ' for i in range(3))
    text = f"graph [ {nodes} edge [ source 0 target 1 ] edge [ source 1 target 0 ] ]"
    with pytest.warns(UserWarning, match="'atom'.*label="):
        read(tmp_path, {"a.gml": text})
    assert to_plain(read(tmp_path, {"a.gml": text}, label="atom")[0]) == to_plain(
        graphs_of(([(0, 1)], "CCC"))
    )


def test_a_target_file_replaces_those_of_a_tu_data_set(tmp_path):
    files = TU | {"T_graph_labels.txt": "1, 2\n" * 3, "mine.txt": "4\n5\n6\n"}
    assert read(tmp_path, files, target="mine.txt")[1].tolist() == [4, 5, 6]


@settings(max_examples=500)
@given(st.text("012-, \t\n.", max_size=14))
def test_the_integer_parser_equals_splitting(text):
    rows = [line.replace(",", " ").split() for line in text.split("\n")]
    try:
        expected = np.array([[int(cell) for cell in row] for row in rows if row]).tolist() or None
    except ValueError:
        expected = None
    table = parse_integers(text.encode())
    assert expected == (None if table is None else table.tolist())
