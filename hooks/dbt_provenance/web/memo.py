"""A small cache that threads share."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import RLock
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """Keeps the results that were used last. Each is worked out once, however many ask at the same time."""

    def __init__(self, size: int = 1) -> None:
        self._size = size
        self._results: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = RLock()

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._results:
                self._results[key] = work()
            self._results.move_to_end(key)
            result: T = self._results[key]
            while len(self._results) > self._size:
                self._results.popitem(last=False)
            return result
