"""Reading files."""

import csv
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
from rdkit import Chem, rdBase

import numbakern as nk
from benchmarks.measure import DATA, at_most, race


def load_tables(folder: Path) -> None:
    for path in folder.rglob("*_*.txt"):
        np.loadtxt(path, np.int64, delimiter=",")


def parse_smiles(path: Path) -> None:
    with path.open() as file, rdBase.BlockLogs():
        for row in csv.DictReader(file):
            Chem.MolFromSmiles(row["smiles"])


def main() -> None:
    for name in "NCI1.zip", "DD.zip":
        with (
            tempfile.TemporaryDirectory() as folder,
            zipfile.ZipFile(DATA / "graphs" / name) as archive,
        ):
            archive.extractall(folder)
            ours, peer = race(
                partial(nk.read_graphs, DATA / "graphs" / name),
                partial(load_tables, Path(folder)),
                repeats=9,
            )
        at_most(f"`{name}`", ours, "`loadtxt`, already unpacked,", peer, 3)
    path = DATA / "molecules/HIV.csv"
    ours, peer = race(
        partial(nk.read_graphs, path, "HIV_active"), partial(parse_smiles, path), repeats=3
    )
    at_most("`HIV.csv`", ours, "RDKit's parsing", peer, 3)
