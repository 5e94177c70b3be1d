"""Progress bars: shown in a terminal and in Jupyter, silent in a pipe."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_DELAY = 0.5  # seconds; quick work shows nothing
_showing = threading.Lock()


def is_watched() -> bool:
    in_jupyter = type(sys.stderr).__module__.startswith("ipykernel")
    return in_jupyter or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[..., object]]:
    """Yield ``advance(steps=1)``. Only the outermost of nested bars is drawn."""
    if total <= 1 or not is_watched() or not _showing.acquire(blocking=False):
        yield lambda steps=1: None
        return
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
    try:
        with tqdm(desc=label, total=total, delay=_DELAY, leave=False, bar_format=layout) as bar:
            yield bar.update
    finally:
        _showing.release()
