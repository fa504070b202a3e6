"""The two ways to compare rows: paired by a key, or as multisets. The warehouse does all the work."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from dbt_provenance.analysis.data_diff.answer import Example
from dbt_provenance.analysis.data_diff.keys import RowKey
from dbt_provenance.analysis.data_diff.tables import Tables, all_at, at, numbered
from dbt_provenance.analysis.data_diff.values import AFTER, BEFORE, PairedColumn
from dbt_provenance.warehouses import all_of, any_of, union_all

Figure = str | tuple[str, str]
"""A figure's name. One of a column goes by the column's name too."""
Totals = defaultdict[Figure, float]
"""Figures, which add up over the parts of a dataset."""

_REMOVED, _ADDED, _MATCHED = 1, 2, 3
_MOST_COLUMNS = 200
"""In one statement. Postgres selects at most 1,664 values."""
_FULL_JOIN = """
    select coalesce(earlier.dp_one0, 0) + 2 * coalesce(later.dp_one0, 0) as dp_presence, :selected
    from :earlier as earlier full join :later as later on :same_key
"""
_NETTED = """
    select :selected,
      n_before + case when n_after > n_before then n_after - n_before else 0 end as dp_weight0,
      case when n_after > n_before then n_after - n_before else 0 end as dp_added0,
      case when n_before > n_after then n_before - n_after else 0 end as dp_removed0
    from (
      select :kept, sum(1 - dp_side0) as n_before, sum(dp_side0) as n_after
      from :stacked as stacked group by :grouped
    ) as grouped
"""


@dataclass(frozen=True)
class Keyed:
    """One full join on a key that is unique on both sides."""

    tables: Tables
    key: RowKey
    columns: Sequence[PairedColumn]

    def add_to(self, totals: Totals) -> None:
        for start in range(0, len(self.columns) or 1, _MOST_COLUMNS):
            self._add_figures(totals, range(start, min(start + _MOST_COLUMNS, len(self.columns))))

    def differences(self, labels: Sequence[PairedColumn], changed: Sequence[PairedColumn]) -> exp.Select:
        """`labels` by name, how many rows each stands for, added and removed, and what `changed`."""
        places = range(len(changed), len(changed) + len(labels))
        label = "case when later.dp_one0 = 1 then :later else :earlier end"
        named = [
            self._tree(label, earlier=at("v", n, "earlier"), later=at("v", n, "later")).as_(one.name, True)
            for n, one in zip(places, labels, strict=True)
        ]
        flags = numbered((_flag(one, n) for n, one in enumerate(changed)), "f")
        joined = self._joined([*changed, *labels], [*named, *flags])
        matched = "case when dp_presence = 3 then :flag else 0 end"
        return self.tables.query(
            "select :selected, 1 as dp_weight0, case when dp_presence = 2 then 1 else 0 end as dp_added0,"
            " case when dp_presence = 1 then 1 else 0 end as dp_removed0 from :joined as joined",
            selected=[
                *(exp.column(one.name, quoted=True) for one in labels),
                *numbered((self._tree(matched, flag=one) for one in all_at("f", changed)), "changed"),
            ],
            joined=joined,
        )

    def examples(self, changed: Sequence[PairedColumn], most: int) -> Iterator[Example]:
        """Changed rows come first."""
        shown, size = [*self.key.columns, *changed], len(self.key.columns)
        texts = (one.text(at("v", n, side)) for n, one in enumerate(shown) for side in ("earlier", "later"))
        flags = [_flag(one, n) for n, one in enumerate(changed, size)]
        joined = self._joined(shown, [*numbered(texts, "t"), *numbered(flags, "f")])
        differs = any_of(self._tree("dp_presence <> 3"), *(one.eq(1) for one in all_at("f", changed)))
        order = [exp.Ordered(this=one) for one in all_at("t", range(2 * size))]
        query = (
            "select * from :joined as joined where :differs order by dp_presence desc, :ordered limit :most"
        )
        for row in self.tables.read(query, joined=joined, differs=differs, ordered=order or [1], most=most):
            presence = int(row["dp_presence"])
            listed = [n for n in range(len(changed)) if presence != _MATCHED or row[f"dp_f{n}"]]
            old, new = (
                {changed[n].name: row[f"dp_t{2 * (size + n) + side}"] for n in listed} for side in (0, 1)
            )
            side = BEFORE if presence == _REMOVED else AFTER
            key = {one.name: row[f"dp_t{2 * n + side}"] for n, one in enumerate(self.key.columns)}
            yield Example(key, None if presence == _ADDED else old, None if presence == _REMOVED else new)

    def _add_figures(self, totals: Totals, chosen: range) -> None:
        columns = [self.columns[n] for n in chosen]
        rest = (_flag(one, n).eq(1) for n, one in enumerate(self.columns) if n not in chosen)
        selected = [
            *numbered((at("v", n, "earlier") for n in chosen), "b"),
            *numbered((at("v", n, "later") for n in chosen), "a"),
            *numbered((_flag(self.columns[n], n) for n in chosen), "f"),
            *numbered([self._tree("case when :differs then 1 else 0 end", differs=any_of(*rest))], "rest"),
        ]
        differs = any_of(*(one.eq(1) for one in [*all_at("f", columns), at("rest")]))
        figures: dict[Figure, exp.Expr] = {
            "changed": self._tree("count(case when :differs then 1 end)", differs=differs)
        }
        for n, one in enumerate(columns):
            old, new = at("b", n), at("a", n)
            figures |= _side_figures(one, BEFORE, old) | _side_figures(one, AFTER, new)
            figures[one.name, "changed"] = exp.Sum(this=at("f", n))
            figures[one.name, "gained"] = self._tree("count(case when :y is null then :x end)", x=old, y=new)
        for row in self.tables.read(
            "select dp_presence, count(*) as n, :figures from :joined as joined group by dp_presence",
            figures=numbered(figures.values(), "x"),
            joined=self._joined(self.columns, selected),
        ):
            found = {name: float(row[f"dp_x{n}"] or 0) for n, name in enumerate(figures)}
            _add_group(
                totals, int(row["dp_presence"]), int(row["n"]), found, columns, is_first=not chosen.start
            )

    def _joined(self, columns: Sequence[PairedColumn], selected: Sequence[exp.Expr]) -> exp.Select:
        earlier, later = (
            self.tables.select(
                side,
                [
                    *numbered([1], "one"),
                    *numbered((self._key_value(one, side) for one in self.key.columns), "k"),
                    *numbered((one.value(side) for one in columns), "v"),
                ],
            )
            for side in (BEFORE, AFTER)
        )
        pairs = [(at("k", n, "earlier"), at("k", n, "later")) for n in range(len(self.key.columns))]
        same_key = all_of(*(x.eq(y) for x, y in pairs or [(at("one", 0, "earlier"), at("one", 0, "later"))]))
        return self.tables.query(
            _FULL_JOIN, selected=selected, earlier=earlier, later=later, same_key=same_key
        )

    def _key_value(self, column: PairedColumn, side: int) -> exp.Expr:
        """A full join takes only plain equality, so where both sides have a null key, keys become text."""
        value = column.value(side)
        if not all(self.key.null_rows):
            return value
        if column.is_number and column.is_retyped:
            value = exp.cast(value, "double" if column.is_inexact else "decimal(38, 9)")
        return self._tree(
            "case when :x is null then 'null' else '=' || :t end", x=value, t=column.text(value)
        )

    def _tree(self, template: str, /, **parts: object) -> exp.Expr:
        return self.tables.engine.tree(template, **parts)


@dataclass(frozen=True)
class Multiset:
    """Whole rows, counted. One that changed is one removed and one added. `columns` get figures."""

    tables: Tables
    compared: Sequence[PairedColumn]
    columns: Sequence[PairedColumn]

    def add_to(self, totals: Totals) -> None:
        [row] = self.tables.read(
            "select sum(dp_added0) as n_added, sum(dp_removed0) as n_removed from :netted as netted",
            netted=self.differences([], []),
        )
        _add(totals, {"added": row["n_added"], "removed": row["n_removed"]})
        for side, name in enumerate(("before", "after")):
            for start in range(0, len(self.columns) or 1, _MOST_COLUMNS):
                figures: dict[Figure, exp.Expr] = {} if start else {name: exp.func("count", "*")}
                for one in self.columns[start : start + _MOST_COLUMNS]:
                    figures |= _side_figures(one, side, one.value(side))
                query = self.tables.select(side, numbered(figures.values(), "x"))
                [row] = self.tables.read("select * from :figures as figures", figures=query)
                _add(totals, {name: row[f"dp_x{n}"] for n, name in enumerate(figures)})

    def differences(self, labels: Sequence[PairedColumn], changed: Sequence[PairedColumn]) -> exp.Select:
        """As `Keyed.differences`."""
        named = [at("g", self.compared.index(one)).as_(one.name, True) for one in labels]
        return self._netted([*named, *numbered((0 for _ in changed), "changed")], [])

    def examples(self, changed: Sequence[PairedColumn], most: int) -> Iterator[Example]:
        texts = [one.text(at("s" if one.is_inexact else "g", n)) for n, one in enumerate(self.compared)]
        floats = [n for n, one in enumerate(self.compared) if one.is_inexact]
        query = (
            "select * from :netted as netted where dp_added0 + dp_removed0 > 0"
            " order by :ordered, dp_added0 limit :most"
        )
        order: list[exp.Expr] = [exp.Ordered(this=one) for one in all_at("t", texts)]
        netted = self._netted(numbered(texts, "t"), floats)
        for row in self.tables.read(query, netted=netted, ordered=order or [1], most=most):
            values = {one.name: row[f"dp_t{n}"] for n, one in enumerate(self.compared)}
            yield Example({}, None, values) if row["dp_added0"] else Example({}, values, None)

    def _netted(self, selected: Sequence[exp.Expr], floats: Sequence[int]) -> exp.Select:
        """Each distinct row. The `floats` are there as they were, too, and not only rounded."""
        padded = [one for one in self.compared if one.may_hide_blanks]
        sides = [
            self.tables.select(
                side,
                [
                    *numbered([side], "side"),
                    *numbered([one.rounded(side) for one in self.compared] or [0], "g"),
                    *numbered((exp.Length(this=one.value(side)) for one in padded), "l"),
                    *(self.compared[n].value(side).as_(f"dp_v{n}") for n in floats),
                ],
            )
            for side in (BEFORE, AFTER)
        ]
        grouped = all_at("g", self.compared or [0])
        kept = [*grouped, *(exp.Min(this=at("v", n)).as_(f"dp_s{n}") for n in floats)]
        parts = {"kept": kept, "stacked": union_all(sides), "grouped": grouped + all_at("l", padded)}
        return self.tables.query(_NETTED, selected=selected, **parts)


def parts_of(
    tables: Tables, key: RowKey | None, reached: Sequence[PairedColumn], whole: Sequence[PairedColumn]
) -> list[Keyed | Multiset]:
    """How a dataset is compared. dbt's `unique` test lets a null key repeat, and such rows have no pair."""
    if key is None:
        return [Multiset(tables, whole, reached)]
    others = [one for one in reached if one not in key.columns]
    if max(key.null_rows) < 2:
        return [Keyed(tables, key, others)]

    def lacks_key(side: int) -> exp.Expr:
        return any_of(*(one.stored(side).is_(exp.null()) for one in key.columns))

    return [
        Keyed(tables.where(lambda side: exp.not_(lacks_key(side))), key._replace(null_rows=(0, 0)), others),
        Multiset(tables.where(lacks_key), whole, others),
    ]


def _flag(column: PairedColumn, number: int) -> exp.Expr:
    return column.differs(at("v", number, "earlier"), at("v", number, "later"))


def _side_figures(column: PairedColumn, side: int, value: exp.Expr) -> dict[Figure, exp.Expr]:
    when = ("before", "after")[side]
    figures: dict[Figure, exp.Expr] = {(column.name, f"values {when}"): exp.Count(this=value.copy())}
    if column.is_quantity:
        figures[column.name, f"sum {when}"] = column.summed(value.copy())
    return figures


def _add_group(
    totals: Totals,
    presence: int,
    rows: int,
    found: Mapping[Figure, float],
    columns: Sequence[PairedColumn],
    *,
    is_first: bool,
) -> None:
    """Only the figures of a side that has the rows count: for the other, some warehouses give defaults."""
    sides = {_REMOVED: ["before"], _ADDED: ["after"], _MATCHED: ["before", "after"]}[presence]
    if is_first:
        _add(totals, dict.fromkeys(sides, rows))
        outcome = {_REMOVED: "removed", _ADDED: "added", _MATCHED: "changed"}[presence]
        totals[outcome] += found["changed"] if presence == _MATCHED else rows
    for name in (one.name for one in columns):
        own = [(name, f"{figure} {side}") for figure in ("values", "sum") for side in sides]
        _add(totals, {figure: found.get(figure, 0) for figure in own})
        if presence == _MATCHED:
            _add(totals, {figure: found[figure] for figure in ((name, "changed"), (name, "gained"))})
            totals[name, "lost"] += (
                found[name, "gained"] + found[name, "values after"] - found[name, "values before"]
            )


def _add(totals: Totals, figures: Mapping[Figure, Any]) -> None:
    for name, value in figures.items():
        totals[name] += float(value or 0)
