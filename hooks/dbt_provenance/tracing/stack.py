"""Room on the stack for the rare statement that is nested too deeply for Python's default."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_FRAMES = 20_000
_STACK_BYTES = 256 * 1024 * 1024
_lock = threading.Lock()

T = TypeVar("T")


def with_deep_stack(work: Callable[[], T]) -> T:
    """Run `work`, and if it runs out of stack, once more on a thread that has plenty."""
    try:
        return work()
    except RecursionError:
        pass
    # Both settings belong to the whole process, so they are put back, and one caller changes them at a time.
    with _lock:
        frames, size = sys.getrecursionlimit(), threading.stack_size(_STACK_BYTES)
        sys.setrecursionlimit(max(frames, _FRAMES))
        try:
            with ThreadPoolExecutor(max_workers=1) as pool:
                return pool.submit(work).result()
        finally:
            threading.stack_size(size)
            sys.setrecursionlimit(frames)
