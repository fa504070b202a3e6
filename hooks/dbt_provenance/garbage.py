"""Garbage collection for a process of our own. dbt's is left as it is."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def collect_rarely() -> None:
    """Manifests, syntax trees and graphs are large, and each collection would walk them again."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Nor need Python walk them as it exits. What must be closed is closed before.
    atexit.register(gc.freeze)


@contextmanager
def never_collected() -> Iterator[None]:
    """For loading what stays until the command ends, which no collection need walk."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
