"""Numbers, times and lists as a person would say them."""

from collections.abc import Sequence
from datetime import datetime, timezone

from dbt_provenance.graph.figures import Past

_MOST_NAMED = 3


def when(past: Past, turn: int) -> str:
    """`at 03:10`, with the date unless that was today."""
    time = past.runs[turn].started_at
    is_today = time.date() == datetime.now(timezone.utc).date()
    return f"at {time:%H:%M}" if is_today else f"on {time:%Y-%m-%d} at {time:%H:%M}"


def number(value: float) -> str:
    """`1,200`, `45.3`, `0.00412`."""
    if abs(value) >= 1000 or value == round(value):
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


def listed(names: Sequence[str]) -> str:
    """`a`, `a and b`, `a, b, c and 2 more`."""
    shown = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def went(before: float, after: float) -> str:
    return f"{'fell' if after < before else 'rose'} from {number(before)} to {number(after)}"
