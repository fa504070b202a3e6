"""The rows that a change is confined to: a few values of one column.

A segment must hold nearly all of the change (Adtributor's explanatory power), and be changed several times
as much as the other rows (the risk ratio of MacroBase's DIFF), beyond what chance would give. Its values are
users' data: show them to the person who asked, and store them nowhere.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import comb, log, sqrt
from typing import Any, NamedTuple

from sqlglot import exp

from dbt_provenance import words
from dbt_provenance.analysis.detection.roles import is_identifier
from dbt_provenance.analysis.rows.reading import column_named, read
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.personal import looks_like
from dbt_provenance.graph.personal_values import PersonalColumns
from dbt_provenance.graph.placeholders import is_secret_name
from dbt_provenance.graph.project import AUDIT_COLUMNS, Schema
from dbt_provenance.graph.walks import walk_up
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.warehouses import Engine
from dbt_provenance.warehouses.templates import all_of, any_of, union_all

ALL = ""
"""In place of a column. Its one value is None."""
MOST_DISTINCT = 200
_MOST_COLUMNS = 16
_MOST_VALUES = 5
_ROWS_TO_SCREEN = 10_000
_LEAST_SHARE = 0.9
_LEAST_PART = 0.02
_LEAST_RATIO = 3
_FALSE_ALARMS = 0.03
_AS_GOOD = 0.85
_NUMBER = re.compile(r"(?i)\b(u?(tiny|small|big|huge)?int(eger)?\d*|long|number|numeric|decimal)\b")
_CATEGORICAL = re.compile(_NUMBER.pattern + "|char|text|string|enum|bool")
_NOT_SO = re.compile(r"(?i)\[|^(array|struct|map|row|tuple)|\d, ?[1-9]\d*\)")
# Grouping by all the columns first makes one scan do for them all, with no `grouping sets`.
_TALLY = """
    select * from (
      select cells.*, count(*) over (partition by slot, part) as width from (
        select slot, part, val, :totals from (
          select slot, part, :labelled as val, :sums from (
            select part, :keys, :subtotals from (select :terms from :scanned as scanned) as terms
            group by part, :keys
          ) as combinations cross join :slots as slots
        ) as unpivoted group by slot, part, val
      ) as cells
    ) as counted where width <= :most
"""

Value = str | int | bool | None
Tallies = dict[str, dict[Value, tuple[float, ...]]]
"""By column and value, the sum of each measure."""


class Cell(NamedTuple):
    """The rows that have one value. `change` is their part of the change, and `variance` is of that."""

    rows: float
    change: float
    variance: float

    @classmethod
    def of_counts(cls, changed: float, rows: float) -> "Cell":
        return cls(rows, changed, changed * (1 - changed / rows) if rows else 0)


@dataclass(frozen=True, slots=True)
class Segment:
    column: str
    values: tuple[Value, ...]
    share: float = 1.0
    """How much of the change lies in these rows."""
    within: "Segment | None" = None
    """A second column that narrows them."""

    def to_dict(self) -> dict[str, Any]:
        narrowed = {"within": self.within.to_dict()} if self.within else {}
        return {"column": self.column, "values": list(self.values), **narrowed}

    def condition(self, engine: Engine) -> exp.Expr:
        column, known = column_named(self.column), [one for one in self.values if one is not None]
        tests = [engine.tree(":tested in (:known)", tested=column, known=known)] if known else []
        own = any_of(*tests, *([column.is_(exp.null())] if None in self.values else []))
        return all_of(own, self.within.condition(engine)) if self.within else own

    def __str__(self) -> str:
        """`provider = 'acme'`, `store_id is 3, 4 or null and status = 'failed'`."""
        *others, last = (
            "null" if one is None else words.one_line(exp.convert(one).sql()) for one in self.values
        )
        is_one = not others and self.values != (None,)
        listed = f"{', '.join(others)} or {last}" if others else last
        return f"{self.column} {'=' if is_one else 'is'} {listed}" + (
            f" and {self.within}" if self.within else ""
        )


def candidate_columns(graph: Graph, node_id: str, schema: Schema | None = None) -> dict[str, str]:
    """The columns that can name a segment, with their types. None that may be personal is among them."""
    personal = PersonalColumns(graph)

    def looks_personal(place: Place) -> bool:
        name = place.column or ""
        return is_secret_name(name) or bool(looks_like(name, "", graph.nodes[place.node].name))

    found = {}
    for name, data_type in (graph.schemas.get(node_id, {}) if schema is None else schema).items():
        place = Place(node_id, name)
        if not _CATEGORICAL.search(data_type) or _NOT_SO.search(data_type) or name.lower() in AUDIT_COLUMNS:
            continue
        if not (
            personal.may_hold(place) or any(map(looks_personal, [place, *walk_up(graph, [place]).arrivals]))
        ):
            found[name] = data_type
    return found


def best_of_counts(tallies: Tallies) -> Segment | None:
    """Of tallies of the changed rows and of all."""
    return best_segment(
        {name: {value: Cell.of_counts(*sums) for value, sums in one.items()} for name, one in tallies.items()}
    )


def tally(
    warehouse: Warehouse,
    rows: exp.Expr,
    measures: Sequence[exp.Expr],
    columns: Schema,
    with_keys: bool = False,
) -> Tallies:
    """Sum the measures by each column that has few values. It is a glance at some rows, then one scan.

    `with_keys` lets in a small table's columns whose values each have about one row.
    """
    one_part = warehouse.engine.tree("cast(0 as int)")
    tallies = (
        tally_parts(warehouse, rows, measures, columns, one_part, with_keys).get(0, {}) if columns else {}
    )
    return {name: one for name, one in tallies.items() if name != ALL}


def tally_parts(
    warehouse: Warehouse,
    rows: exp.Expr,
    measures: Sequence[exp.Expr],
    columns: Schema,
    part: exp.Expr,
    with_keys: bool = False,
) -> dict[int, Tallies]:
    """As `tally`, for each value of a whole number, and over `ALL` of its rows too."""
    engine = warehouse.engine
    texts = {name: engine.as_text(column_named(name), data_type) for name, data_type in columns.items()}
    names = [*_with_few_values(warehouse, rows, texts, with_keys), ALL]
    texts[ALL] = engine.tree("cast(null as text)")
    keys, sums = _columns("k", names), _columns("s", measures)
    label = exp.case("slot")
    for slot, key in enumerate(keys):
        label = label.when(str(slot), key)
    query = engine.tree(
        _TALLY,
        totals=_named((exp.Sum(this=one) for one in sums), "t"),
        labelled=label,
        sums=sums,
        keys=keys,
        subtotals=_named((exp.Sum(this=one) for one in _columns("m", measures)), "s"),
        terms=[part.as_("part"), *_named((texts[name] for name in names), "k"), *_named(measures, "m")],
        scanned=rows,
        slots=union_all([exp.select(f"{slot} as slot") for slot in range(len(names))]),
        most=MOST_DISTINCT,
    )
    parts: dict[int, Tallies] = {}
    for row in sorted(read(warehouse, query), key=lambda row: row["slot"]):
        name = names[int(row["slot"])]
        summed = tuple(float(row[f"t{n}"] or 0) for n in range(len(measures)))
        parts.setdefault(int(row["part"]), {}).setdefault(name, {})[
            typed(row["val"], columns.get(name, ""))
        ] = summed
    return parts


def typed(text: str | None, data_type: str) -> Value:
    """A value from its text, as the warehouse casts it."""
    if text is not None and "bool" in data_type.lower():
        return text.lower() in ("true", "t", "1")
    return int(text) if text and _NUMBER.search(data_type) and re.fullmatch(r"-?\d+", text) else text


def best_segment(cells: Mapping[str, Mapping[Value, Cell]], is_estimate: bool = False) -> Segment | None:
    """With `is_estimate` each change is a difference from a forecast, so some lies outside any segment."""
    scored = [one for name, values in cells.items() for one in _scored(name, values, is_estimate)]
    best = max((score for score, _ in scored), default=0)
    if not scored or best <= log(len(cells) / _FALSE_ALARMS):
        return None
    # Several columns may pick out much the same rows, as a currency and its countries do.
    close = (one for one in scored if one[0] >= _AS_GOOD * best)
    return min(close, key=lambda one: (len(one[1].values), is_identifier(one[1].column), -one[0]))[1]


def _scored(column: str, cells: Mapping[Value, Cell], is_estimate: bool) -> Iterator[tuple[float, Segment]]:
    """Each set of the most changed values, and minus the logarithm of the chance that it stands out so."""
    cells = {value: cell for value, cell in cells.items() if cell.rows > 0}
    whole = _sum(cells.values())
    if not whole.change:
        return
    sign, mean = (1 if whole.change > 0 else -1), whole.change / whole.rows
    between = sum(one.rows * (one.change / one.rows - mean) ** 2 for one in cells.values())
    pooled = (whole.variance + between) / whole.rows
    ranked = sorted(cells, key=lambda value: (-sign * cells[value].change / cells[value].rows, str(value)))
    for size in range(1, min(_MOST_VALUES + 1, len(ranked))):
        if sign * cells[ranked[size - 1]].change <= 0:
            return
        inside, outside = (_sum(cells[value] for value in part) for part in (ranked[:size], ranked[size:]))
        rate, other_rate = (sign * one.change / one.rows for one in (inside, outside))
        share = inside.change / whole.change
        is_noise = is_estimate and sign * outside.change < 2 * sqrt(outside.variance)
        if pooled and rate > 0 and (share >= _LEAST_SHARE or is_noise) and rate >= _LEAST_RATIO * other_rate:
            score = (rate - other_rate) ** 2 / (pooled / inside.rows + pooled / outside.rows) / 2
            # With few changed rows that overstates it, so the chance that all fell here is a bound.
            changed = inside.change**2 / ((inside.variance + inside.change**2 / inside.rows) or 1)
            score = min(score, changed * log(whole.rows / inside.rows)) - log(size * comb(len(cells), size))
            # A rare value may stand out by chance, and has next to no part in the change.
            values = (one for one in ranked[:size] if cells[one].change / inside.change > _LEAST_PART)
            yield score, Segment(column, tuple(sorted(values, key=str)), min(share, 1))


def _with_few_values(
    warehouse: Warehouse, rows: exp.Expr, texts: Mapping[str, exp.Expr], with_keys: bool
) -> list[str]:
    if not texts:
        return []
    counts = (exp.Count(this=exp.Distinct(expressions=[exp.column(f"k{n}")])) for n in range(len(texts)))
    query = warehouse.engine.tree(
        "select count(*) as seen, :counts from (select :texts from :scanned as scanned limit :most) as few",
        counts=_named(counts, "d"),
        texts=_named(texts.values(), "k"),
        scanned=rows,
        most=_ROWS_TO_SCREEN,
    )
    [row] = read(warehouse, query)
    distinct = {name: row[f"d{n}"] for n, name in enumerate(texts)}
    few = [
        name for name in texts if distinct[name] <= min(MOST_DISTINCT, row["seen"] / (1 if with_keys else 2))
    ]
    return sorted(few, key=lambda name: (distinct[name] < 2, distinct[name]))[:_MOST_COLUMNS]


def _columns(prefix: str, items: Sequence[object]) -> list[exp.Column]:
    return [exp.column(f"{prefix}{n}") for n in range(len(items))]


def _named(values: Iterable[exp.Expr], prefix: str) -> list[exp.Expr]:
    return [exp.alias_(one, f"{prefix}{n}") for n, one in enumerate(values)]


def _sum(cells: Iterable[Cell]) -> Cell:
    return Cell(*map(sum, zip(Cell(0, 0, 0), *cells, strict=True)))
