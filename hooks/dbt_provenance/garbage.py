"""Garbage collection for a process of our own. dbt's is left as it is."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def collect_rarely() -> None:
    """Manifests, syntax trees and graphs are large, and each collection would walk them again."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@contextmanager
def never_collected() -> Iterator[None]:
    """For loading what stays until the process ends, which no collection need walk."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def skip_last_collection() -> None:
    """Python would free them one by one as it exits. For a command that leaves nothing open."""
    atexit.register(gc.freeze)
