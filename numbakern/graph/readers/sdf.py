"""SDF and MOL files."""

import re
from collections.abc import Iterator
from itertools import chain

from numbakern.graph.molecules import MoleculeList
from numbakern.graph.readers.records import Options, Records, Result
from numbakern.graph.readers.sources import Place, open_text, plain_name, stem

_COUNTS_LINE = re.compile(r"[ \d]{6}.*V[23]000\s*", re.IGNORECASE)
_PROPERTY = re.compile(r"^>.*?<(.*)>.*\n(.*)", re.MULTILINE)


def read_sdf(files: list[Place], options: Options) -> Result:
    records, molecules = (
        Records(options.errors),
        MoleculeList(options.hydrogens, options.atom_label),
    )
    seen: dict[str, None] = {}
    with molecules.quiet():
        blocks = ((file, *block) for file in files for block in _blocks(file, options.encoding))
        for file, number, block in blocks:
            # Read from the text, so that a molecule which RDKit rejects keeps its name.
            found = _PROPERTY.findall(block)
            seen |= dict.fromkeys(name for name, _ in found)
            name = _value(found, options.name_column) or block.partition("\n")[0].strip()
            if plain_name(file).endswith(".mol") and len(files) > 1 and not options.name_column:
                name = stem(file)
            records.start(f"{file}, line {number}", name, _value(found, options.target))
            molecule = molecules.chem.MolFromMolBlock(block, sanitize=False, removeHs=False)
            if block.count("\nM  END") > 1:
                records.reject("two molecules have no line '$$$$' between them")
            elif molecule is None:
                records.reject("RDKit cannot read the molecule that starts here")
            else:
                molecules.add_molecule(molecule)
    for option, wanted in ("target", options.target), ("name_column", options.name_column):
        if wanted is not None and wanted.casefold() not in map(str.casefold, seen):
            raise ValueError(
                f"{files[0]} has no property {wanted!r} for {option}=; it has "
                f"{list(seen) or 'none'}"
            )
    return molecules.build(directed=False, names=records.kept_names()), records


def _value(properties: list[tuple[str, str]], wanted: str | None) -> str | None:
    if wanted is None:
        return None
    exact = [value for name, value in properties if name == wanted]
    alike = [value for name, value in properties if name.casefold() == wanted.casefold()]
    return (exact or alike or [""])[0].strip()


def _blocks(file: Place, encoding: str) -> Iterator[tuple[int, str]]:
    """Each record's first line number and text."""
    lines: list[str] = []
    with open_text(file, encoding) as text:
        for number, line in enumerate(chain(text, ["$$$$"]), 1):
            if not line.startswith("$$$$"):
                lines.append(line)
                continue
            if any(map(str.strip, lines)):
                # A title may be blank too, so blank lines are told apart from the counts line up.
                counts = next((i for i, own in enumerate(lines) if _COUNTS_LINE.fullmatch(own)), 3)
                block = ["\n"] * (3 - counts) + lines[max(counts - 3, 0) :]
                yield number - len(lines), "".join(block) + "\n"
            lines = []
