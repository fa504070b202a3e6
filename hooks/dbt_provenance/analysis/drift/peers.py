"""What a dataset's own history is too short to say, the datasets that began with it can.

A count or two show no variance, and five weekdays show no weekend. A fault strikes one origin, whereas
variance and weekends show in several at once.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from dbt_provenance.analysis.drift.habits import Count, is_first_weekend, is_slight, step_between

_YOUNG = 3
"""So few counts may lie close together by chance."""
_PEERS = 3
"""This many origins must have moved alike."""
_ALIKE = 2
"""A move is like one up to this many times its size."""


def shared_moves(series: Mapping[str, Sequence[Count]], origins: Collection[str]) -> set[str]:
    """The datasets whose last move is new to them, but ordinary among the `origins` that are as new."""
    moved = {
        node_id: counts
        for node_id, counts in series.items()
        if len(counts) > 1 and counts[-1].rows and not is_slight(counts[:-1], counts[-1].rows)
    }
    steps = {node_id: step_between(counts[-2].rows, counts[-1].rows) for node_id, counts in moved.items()}

    young = [node_id for node_id, counts in moved.items() if _hides_its_variance(counts[:-1])]
    # Variance goes both ways. Where all fall, or all rise, a load has gone wrong.
    variance = min(_margins(steps[node_id] for node_id in young if node_id in origins))
    weekend = [node_id for node_id, counts in moved.items() if is_first_weekend(counts[:-1], counts[-1])]
    fall, rise = _margins(steps[node_id] for node_id in weekend if node_id in origins)
    return {
        *(node_id for node_id in young if abs(steps[node_id]) <= variance),
        *(node_id for node_id in weekend if -fall <= steps[node_id] <= rise),
    }


def _hides_its_variance(history: Sequence[Count]) -> bool:
    """A count that has repeated exactly has shown that it has none."""
    return len(history) == 1 or (len(history) <= _YOUNG and len({count.rows for count in history}) > 1)


def _margins(steps: Iterable[float]) -> tuple[float, float]:
    """The largest fall and the largest rise that enough of these steps are like."""
    ordered = sorted([*steps, *[0.0] * _PEERS])
    return -_ALIKE * ordered[_PEERS - 1], _ALIKE * ordered[-_PEERS]
