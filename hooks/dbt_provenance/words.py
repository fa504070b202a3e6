"""Wording that messages share."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timezone
from difflib import get_close_matches

_MOST_NAMED = 3
_SHORT_ID = 8
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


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


def utc(time: datetime) -> str:
    """`2025-03-31 14:00:07 UTC`, of a time from the store."""
    return f"{time:%Y-%m-%d %H:%M:%S} UTC"


def short_id(run_or_commit: str) -> str:
    """Enough of an id to tell it from the others. Commands take it in place of a run's whole id."""
    return run_or_commit[:_SHORT_ID]


def listed(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    """`a`, `a and b`, `a, b, c and 2 more`."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def first_of(names: Sequence[str], most: int = 10, written: Callable[[str], str] = str) -> str:
    """As `listed`, for a list that is no part of a sentence: `a, b`, or `a, b, c and 2 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(written, names[:most])) + more


def did_you_mean(word: object, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """A question that names the nearest choice, whatever its case. Empty if none is as like as `cutoff`."""
    spellings = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(word).lower(), spellings, n=1, cutoff=cutoff)
    return f"Did you mean '{spellings[nearest[0]]}'?" if nearest else ""


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def one_line(text: str, limit: int = 120) -> str:
    """SQL or a message squeezed onto one line, and cut at `limit`."""
    return cut(" ".join(text.split()), limit)


def printable(text: str) -> str:
    """Without the codes that steer a terminal, turn the direction of text, or cannot be encoded."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))


def went(before: float, after: float) -> str:
    return f"{'fell' if after < before else 'rose'} from {figure(before)} to {figure(after)}"
