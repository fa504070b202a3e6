"""Wording that messages share."""

import re
from collections.abc import Sequence
from datetime import datetime, timezone

_MOST_NAMED = 3
_LONGEST_ERROR = 300
_VALUE = re.compile(r"""(?<!\w)'.*'|".*"|(?<==)\(.*\)|(?<=://)\S*@|(?<==)[^\s(]+|\S+@\S+|\d[\d-]{5,}""")


def count(number: int, noun: str) -> str:
    """`1 model`, `2 models`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float) -> str:
    """`1,200`, `45.3`, `0.00412`."""
    if abs(value) >= 1000 or float(value).is_integer():
        return f"{value:,.0f}"
    return f"{value:.4g}"


def percent(share: float) -> str:
    """Never 0% or 100% for a share that is only close to it."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    return f"{share:.1%}".replace(".0%", "%") if share < 0.1 or 0.99 < share < 1 else f"{share:,.0%}"


def moment(seconds: float) -> str:
    """A time from a column, without the clock if it is a date."""
    return f"{datetime.fromtimestamp(seconds, timezone.utc):%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def listed(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    """`a`, `a and b`, `a, b, c and 2 more`."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def went(before: float, after: float) -> str:
    return f"{'fell' if after < before else 'rose'} from {figure(before)} to {figure(after)}"


def without_values(error: str) -> str:
    """The first line of another program's error, without what could be a row's value or a password."""
    return _VALUE.sub("[redacted]", error.strip().partition("\n")[0][: 4 * _LONGEST_ERROR])[:_LONGEST_ERROR]
