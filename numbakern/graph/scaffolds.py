"""Bemis-Murcko scaffolds, by which molecules are grouped for a harder cross-validation."""

import re
from typing import Any

import numpy as np

from numbakern.graph.convert import as_graphs
from numbakern.graph.view import Graph
from numbakern.runtime.checks import import_extra
from numbakern.runtime.progress import progress
from numbakern.runtime.types import Array

_ELEMENT = re.compile(r"\[?([A-Za-z][a-z]?|\*)")


def murcko_scaffolds(graphs: Any) -> Array:
    """A text per molecule that is equal for equal ring systems and linkers; "" if it has no ring.

    Pass them as `groups`. Charges and hydrogens play no part.
    """
    chem, graphs = import_extra("rdkit.Chem", "chem"), as_graphs(graphs)
    table = chem.GetPeriodicTable()
    elements = {table.GetElementSymbol(number): number for number in range(119)}
    scaffolds = []
    with progress("Finding scaffolds", len(graphs)) as advance:
        for position, graph in enumerate(graphs):
            try:
                molecule = _rebuild(chem, elements, graph)
            except (KeyError, TypeError):
                raise ValueError(
                    f"scaffolds need molecules from SMILES, SDF or RDKit, but graph {position} "
                    "is not labelled with elements and bonds"
                ) from None
            scaffold = chem.MurckoDecompose(molecule)
            for atom in scaffold.GetAtoms():  # cutting off a side chain leaves a hydrogen
                atom.SetNumExplicitHs(0)
                atom.SetNoImplicit(True)
            scaffolds.append(re.sub(r"\[([BCNOPSFI]|Cl|Br)\]", r"\1", chem.MolToSmiles(scaffold)))
            advance()
    return np.array(scaffolds, str)


def _rebuild(chem: Any, elements: dict[str, int], graph: Graph) -> Any:
    molecule = chem.RWMol()
    for label in graph.labels:
        symbol: Any = _ELEMENT.match(label)
        molecule.AddAtom(chem.Atom(elements[symbol[1].capitalize()]))
    for edge, bond in zip(graph.edges, graph.edge_labels or [""] * len(graph.edges), strict=True):
        molecule.AddBond(*edge, chem.BondType.names[bond.upper()])
    molecule.UpdatePropertyCache(strict=False)
    chem.GetSymmSSSR(molecule)
    return molecule
