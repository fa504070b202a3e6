"""Batches, groups, reachability and lazy mappings, for any items."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Each is read when it is asked for. `itertools` has this only from Python 3.12."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def batched_by_size(
    items: Iterable[Item], size_of: Callable[[Item], int], most_size: int, most_items: int | None = None
) -> Iterator[list[Item]]:
    """An item that is larger than `most_size` is a batch of its own."""
    batch, size = list[Item](), 0
    for item in items:
        its_size = size_of(item)
        if batch and (size + its_size > most_size or len(batch) == most_items):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += its_size
    if batch:
        yield batch


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> defaultdict[Key, list[Item]]:
    """In the order that they came. Any other key has an empty group."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def reachable(starts: Iterable[Key], neighbours: Callable[[Key], Iterable[Key]]) -> list[Key]:
    """The starts and all that they lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for item in found:
        for other in neighbours(item):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


class LazyMapping(Mapping[Key, Item]):
    """Each value is worked out on first use, and kept."""

    def __init__(self, keys: Collection[Key], value_of: Callable[[Key], Item]) -> None:
        self._keys = keys
        self._value_of = value_of
        self._values: dict[Key, Item] = {}

    def __getitem__(self, key: Key) -> Item:
        if key not in self._values:
            if key not in self._keys:
                raise KeyError(key)
            self._values[key] = self._value_of(key)
        return self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
