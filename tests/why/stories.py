"""Histories written as figures, for tests that need no warehouse."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from dbt_provenance.analysis.why import explain
from dbt_provenance.graph.figures import Columns, Logic, Past, Reading, Result
from dbt_provenance.graph.measurements import Measurement, sketch_of
from dbt_provenance.graph.runs import Check, Run, Transformation
from tests.graph.builders import GraphBuilder, place

START = datetime(2025, 3, 3, 3, 10, tzinfo=timezone.utc)
BOTH = "items.amount lines.amount"
LINES_SQL = (
    "select items.id, items.amount, reviews.stars from db.s.items "
    "join db.s.products on products.id = items.product_id "
    "left join db.s.reviews on reviews.item_id = items.id"
)


def cents(value):
    return value / 100


def null(value):
    return None


def amount(turn, row):
    return 1000 + row * 7919 % 200 * 40


def spoilt(since, how, rows=range(10**6), until=99):
    """Amounts that are changed in some rows, for some runs."""
    return lambda turn, row: (
        how(amount(turn, row)) if since <= turn < until and row in rows else amount(turn, row)
    )


class Story:
    """`lines` joins three sources, and `totals` sums it up. There is a run a day."""

    def __init__(self):
        joins = "join:items.product_id join:products.id join:reviews.item_id join:items.id"
        columns = {"id": "items.id", "amount": "items.amount", "stars": "reviews.stars"}
        self.builder = (
            GraphBuilder()
            .source("items", "id", "product_id", "amount")
            .source("products", "id")
            .source("reviews", "item_id", "stars")
            .add("lines", columns, rows=joins, materialization="table")
            .add("totals", {"amount": "sum:lines.amount"}, materialization="table")
        )
        self.readings, self.schemas, self.logic, self.unknown = {}, {}, {}, {}
        self.columns, self.results, self.commands = defaultdict(dict), defaultdict(list), {}
        self.step, self.delays = timedelta(days=1), defaultdict(timedelta)
        self.code = {
            "lines": Transformation("lines", "lines", LINES_SQL, LINES_SQL),
            "totals": Transformation("totals", "totals", "", "select sum(amount) from db.s.lines"),
        }

    def rows(self, **counts):
        """A count for each run, None where the dataset was not in it. Those not given stand still."""
        runs = len(next(iter(counts.values())))
        usual = {
            "items": [1000] * runs,
            "products": [1200] * runs,
            "reviews": [500] * runs,
            "totals": [1] * runs,
        }
        for name, series in {**usual, "lines": counts.get("items", usual["items"]), **counts}.items():
            code = name if name in self.code else None
            self.readings[name] = [
                Reading(n, "success", rows, code) for n, rows in enumerate(series) if rows is not None
            ]
        return self

    def column(self, names, value):
        """Each of these columns holds `value(turn, row)`."""
        for node, column in map(place, names.split()):
            self.columns[node][column] = value
        return self

    def change(self, node, **fields):
        self.builder.nodes[node] = replace(self.builder.nodes[node], **fields)
        return self

    def edit(self, turn, changed=(), version="edited"):
        """A new version of `lines`, whose digests differ for these columns. None stands for its rows."""
        first = dict.fromkeys([None, "id", "amount", "stars"], "first")
        self.logic.setdefault("lines", [Logic(0, first)]).append(
            Logic(turn, first | dict.fromkeys(changed, version))
        )
        self.code.setdefault(
            version, Transformation(version, "lines", f"{LINES_SQL}\n-- {version}", LINES_SQL)
        )
        readings = self.readings["lines"]
        readings[turn:] = [one._replace(transformation_id=version) for one in readings[turn:]]
        return self

    def seed(self, node, *checksums):
        self.change(node, kind="seed")
        self.readings[node] = [
            one._replace(transformation_id=checksums[one.turn]) for one in self.readings[node]
        ]
        return self

    def fail(self, node, status, error=None):
        self.readings[node][-1] = self.readings[node][-1]._replace(status=status, rows=None, error=error)
        return self

    def schema(self, node, *versions):
        self.schemas[node] = [Columns(turn, types) for turn, types in enumerate(versions)]
        return self

    def test(self, name, kind, *statuses, failures=None):
        """A status for each run, None where it was not run."""
        node, column = place(name)
        self.builder.node("check", "test", parents=(node,), details={"test": kind})
        sort = "freshness" if kind == "freshness" else "test"
        for turn, status in enumerate(statuses):
            check = Check(
                "", "check", sort, kind, status, START, node, None, column, None, failures and failures[turn]
            )
            self.results[node] += [Result(turn, check)] if status else []
        return self

    def why(self, name="lines.amount", since=-1, warehouse=None):
        turns = range(1 + max(series[-1].turn for series in self.readings.values() if series))
        runs = [
            Run(
                f"run{n}",
                "e",
                "shop",
                "run",
                "dev",
                START + n * self.step + self.delays[n],
                command_line=self.commands.get(n, ""),
            )
            for n in turns
        ]
        measurements = {
            node: [self._measured(node, runs[one.turn], one) for one in series if one.rows is not None]
            for node, series in self.readings.items()
        }
        facts = (self.readings, measurements, self.schemas, self.logic, self.results, self.code)
        past = Past(runs, *facts, since=since, unknown=self.unknown, unfinished=list(self.unknown.values()))
        return explain(self.builder.build(), past, place(name), warehouse)

    def _measured(self, node, run, reading):
        sketches = {
            name: sketch_of((value(reading.turn, row) for row in range(reading.rows)), run.started_at)
            for name, value in self.columns[node].items()
        }
        return Measurement(run.id, run.started_at, reading.rows, sketches, "whole" if sketches else "none")

    def causes(self, name="lines.amount", since=-1):
        return [(cause.node, cause.kind) for cause in self.why(name, since).causes]
