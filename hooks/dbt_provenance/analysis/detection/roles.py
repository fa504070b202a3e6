"""What a column is for, as far as its name and its past tell, and so which of its figures mean anything."""

import re
from itertools import pairwise

from dbt_provenance.analysis.detection.loads import Loads

KEY_NAME = r"(?i)(^|_)(key|sk|pk|fk)$|(?<!pa)(?<!val)(?<!vo)(?<!\b[abm])(?<!_[abm])(?<!sol)(?<!liqu)id$"
LOADER_TIME = re.compile("(?i)load|sync|ingest|insert|extract|emitt|updat|modif|modstamp|chang")
"""macros/measure has the same two, and a test holds them equal."""
_NUMBERING = re.compile(r"(?i)(^|_)(number|no|seq|index)$")
_CALENDAR = re.compile(
    r"(?i)day_?of|week_?(day|end)|holiday|(^|(?<!per)_)(dow|day|week|month|quarter|year|hour)(_?name|_?num\w*|_of_\w+)?$"
)
_STATUS = re.compile(r"(?i)status|stage|phase|(^|_)state$")
_LOADS_TO_TELL = 3


def is_identifier(name: str) -> bool:
    return bool(re.search(KEY_NAME, name) or _NUMBERING.search(name))


def is_calendar(name: str) -> bool:
    """Each load has other days and months than the last."""
    return bool(_CALENDAR.search(name))


def is_updated(loads: Loads, name: str, judged: int | None = None) -> bool:
    """Whether a growing table's old rows change as a matter of course, as when orders ship.

    The difference of two sketches is then that of the rows on their way, and not that of the new ones.
    The `judged` turn, by default the last, is no evidence of that.
    """
    history = loads.history
    judged = len(history) - 1 if judged is None else judged
    last = history[-1].columns.get(name) if history else None
    if not last or not loads.appends or history[-1].sampled is not None:
        return False
    if loads.rewrites and (last.kind == "boolean" or _STATUS.search(name)):
        return True
    if last.kind == "time":
        return any(one.columns[name].values < one.scanned for one in history[:judged] if name in one.columns)
    others = [
        turn
        for turn, (before, after) in enumerate(pairwise(history), start=1)
        if turn != judged
        and (loads.growth(turn) or 0) > 0
        and name in before.columns
        and name in after.columns
    ]
    changes = sum(loads.added(turn, name) is None for turn in others)
    if _STATUS.search(name):
        return bool(changes) or judged == 1 or len(others) < _LOADS_TO_TELL
    return changes >= max(2, len(others) / 5)


def largest_load(loads: Loads, judged: int) -> int:
    """Of the last week's or so, which is about as many rows as can pass from one status to the next."""
    return max([0, *(loads.growth(turn) or 0 for turn in range(max(judged - 7, 1), judged + 1))])
