"""Small HDF5 files of arrays and JSON, for saved graphs and models. Nothing is pickled."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from numbakern.runtime.types import Array
from numbakern.storage.export import open_hdf5
from numbakern.storage.files import FORMAT, replacing


def write_archive(path: Path, kind: str, arrays: Mapping[str, Array], facts: Any) -> None:
    stored = {**arrays, "facts": np.frombuffer(json.dumps(facts).encode(), np.uint8)}
    with h5py.File.in_memory(libver=("v108", "v108")) as image:
        image.attrs.update(numbakern_format=FORMAT, content=np.bytes_(kind), count=len(stored))
        for name, array in stored.items():
            array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
            image.create_dataset(name, data=array).attrs["crc32"] = zlib.crc32(array.tobytes())
        image.flush()
        with replacing(path) as file:
            file.write(image.id.get_file_image())


def read_archive(path: Path, kind: str) -> tuple[dict[str, Array], Any]:
    with open_hdf5(path) as file:
        try:
            found = bytes(file.attrs.get("content", b"")).decode()
            if found == kind:
                arrays = {name: _read(file[name], path) for name in file}
                if len(arrays) != file.attrs["count"]:
                    raise ValueError("a dataset is missing")
                return arrays, json.loads(arrays.pop("facts").tobytes())
        except (OSError, KeyError, RuntimeError, TypeError, ValueError, AttributeError) as error:
            raise ValueError(f"{path} is damaged: {error}") from None
    raise ValueError(
        f"{path} is not a numbakern {kind} file" + f", but a {found} file" * bool(found)
    )


def _read(dataset: Any, path: Path) -> Array:
    if dataset.dtype.kind not in "biuf" or dataset.nbytes > path.stat().st_size:
        raise ValueError(f"{dataset.name} is not a plain array of numbers")
    array: Array = dataset[...]
    if zlib.crc32(array.tobytes()) != dataset.attrs["crc32"]:
        raise ValueError(f"{dataset.name} fails its checksum")
    return array
