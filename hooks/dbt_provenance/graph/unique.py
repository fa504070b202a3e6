"""Each item once, in the order that it came."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def unique(*groups: Iterable[Item]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))
