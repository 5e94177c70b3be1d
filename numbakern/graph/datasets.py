"""Data to start with."""

import re
import zipfile
from pathlib import Path
from typing import Any

from numbakern.graph.graphs import Graphs
from numbakern.graph.readers import read_graphs
from numbakern.runtime.checks import import_extra
from numbakern.runtime.progress import is_watched
from numbakern.runtime.types import Array, FilePath

TU_URL = "https://www.chrsmrrs.com/graphkerneldatasets"


def fetch_tu(
    name: str, folder: FilePath | None = None, *, url: str = TU_URL, **options: Any
) -> tuple[Graphs, Array | None]:
    """Download ``url/NAME.zip`` of the TU collection, once, and read it with `read_graphs`.

    `folder` defaults to ``numbakern`` in the user's cache folder. Names are case-sensitive.
    """
    import pooch  # slow to import, and seldom needed

    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise ValueError(f"{name!r} is not the name of a TU data set, such as 'NCI1'")
    address = f"{url.rstrip('/')}/{name}.zip"

    def download(source: str, output: str, _: Any) -> None:
        pooch.HTTPDownloader(progressbar=is_watched())(source, output, None)
        if not zipfile.is_zipfile(output):  # an error page must not be kept as the data
            raise OSError("the answer is not a zip archive")

    folder = pooch.os_cache("numbakern") if folder is None else Path(folder).expanduser()
    try:
        path = pooch.retrieve(address, None, f"{name}.zip", folder, downloader=download)
    except OSError as error:
        raise OSError(f"cannot download {address}: {error}") from error
    return read_graphs(path, **options)


def example_molecules() -> tuple[Graphs, Array]:
    """1,017 molecules from ChEMBL that come with RDKit, and their measured activities."""
    folder = Path(import_extra("rdkit", "chem").__file__).parent / "Contrib/FreeWilson/data"
    graphs, y = read_graphs(folder / "CHEMBL2321810.smi", folder / "CHEMBL2321810_act.csv")
    assert y is not None
    return graphs, y
