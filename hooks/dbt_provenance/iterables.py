"""Batches, groups and reachability, for any items."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Each is read when it is asked for. `itertools` has this only from Python 3.12."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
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
