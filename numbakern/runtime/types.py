"""Names for the array types in signatures."""

from os import PathLike
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
FilePath = str | PathLike[str]
