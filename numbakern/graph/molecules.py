"""One graph per molecule, whether it comes from SMILES, SDF or an RDKit object."""

import dataclasses
from typing import Any

from numbakern.graph.building import GraphList
from numbakern.graph.graphs import Graphs
from numbakern.runtime.checks import check_choice, check_flag, import_extra

ATOM_LABELS = ("element", "invariants")


class MoleculeList(GraphList):
    """Collects molecules as graphs."""

    def __init__(self, hydrogens: bool, atom_label: str) -> None:
        super().__init__()
        check_flag("hydrogens", hydrogens)
        check_choice("atom_label", atom_label, ATOM_LABELS)
        self._hydrogens, self._invariants = hydrogens, atom_label == "invariants"
        self._options = {"hydrogens": bool(hydrogens), "atom_label": atom_label}
        self.chem = chem = import_extra("rdkit.Chem", "chem")
        self.quiet = import_extra("rdkit.rdBase", "chem").BlockLogs
        self._bonds = {kind: name.lower() for name, kind in chem.BondType.names.items()}
        self._bonds[chem.BondType.DATIVE] = "single"  # sanitising makes some bonds to metals so
        self._smiles = chem.SmilesParserParams()
        self._smiles.sanitize = self._smiles.removeHs = self._smiles.parseName = False

    def build(self, **options: Any) -> Graphs:
        return dataclasses.replace(super().build(**options), _molecule_options=self._options)

    def parse(self, smiles: str) -> Any:
        """An unsanitised molecule, or None."""
        # RDKit stops without a word at some characters outside ASCII.
        valid = smiles and smiles.isascii() and smiles.isprintable()
        return self.chem.MolFromSmiles(smiles, self._smiles) if valid else None

    def add_smiles(self, smiles: str) -> None:
        molecule = self.parse(smiles)
        if molecule is None:
            raise ValueError(f"{smiles[:80]!r} is not valid SMILES" if smiles else "no SMILES")
        self.add_molecule(molecule)

    def add_molecule(self, written: Any) -> None:
        molecule = self.chem.Mol(written)
        try:
            self.chem.SanitizeMol(molecule)
        except (ValueError, RuntimeError):  # it is still a graph, with its bonds as written
            molecule = self.chem.Mol(written)
            molecule.UpdatePropertyCache(strict=False)
        if self._hydrogens:
            molecule = self.chem.AddHs(molecule)

        atoms = list(map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())))
        symbols = list(map(self.chem.Atom.GetSymbol, atoms))
        bonds = list(map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())))
        ends = [0] * (2 * len(bonds))
        ends[0::2] = map(self.chem.Bond.GetBeginAtomIdx, bonds)
        ends[1::2] = map(self.chem.Bond.GetEndAtomIdx, bonds)
        kinds = [self._bonds[kind] for kind in map(self.chem.Bond.GetBondType, bonds)]
        labels = list(map(_invariants, atoms)) if self._invariants else symbols
        if "H" in symbols and not self._hydrogens:
            heavy = [atom for atom, symbol in enumerate(symbols) if symbol != "H"]
            numbers = {atom: number for number, atom in enumerate(heavy)}
            kept = [i for i in range(len(bonds)) if numbers.keys() >= set(ends[2 * i : 2 * i + 2])]
            ends = [numbers[end] for i in kept for end in ends[2 * i : 2 * i + 2]]
            labels, kinds = [labels[atom] for atom in heavy], [kinds[i] for i in kept]
        self.add(len(labels), ends, labels, kinds)


def _invariants(atom: Any) -> str:
    """As in SMILES: ``[nH]`` is aromatic with one hydrogen, and ``[O-]`` has a charge."""
    # An unsanitised molecule from SDF has aromatic bonds, but no aromatic atoms.
    aromatic = atom.GetIsAromatic() or any(bond.GetIsAromatic() for bond in atom.GetBonds())
    symbol = atom.GetSymbol().lower() if aromatic else atom.GetSymbol()
    count, charge = atom.GetTotalNumHs(includeNeighbors=True), atom.GetFormalCharge()
    hydrogens = {0: "", 1: "H"}.get(count, f"H{count}")
    sign = {0: "", 1: "+", -1: "-"}.get(charge, f"{charge:+d}")
    return f"[{symbol}{hydrogens}{sign}]"
