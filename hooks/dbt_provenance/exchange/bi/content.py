"""What a reader returns: a BI tool's datasets, charts and dashboards, as plain values.

A `key` is unique among things of its class in one `Content`, and stays the same when the content is read
again. A `name` is what people see in the tool. A `doubt` says why something may read more than is listed,
as a clause such as "its SQL has a Liquid condition". Names, links, owners and doubts are stored, so they
hold no row values or secrets. SQL is never stored.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

ALL = "*"
"""In place of a field's name: every column and field of the dataset."""


class Ref(NamedTuple):
    """A dataset's field, or else the column of that name in its source. Case only breaks a tie.

    With no `field` it is just the dataset's rows, as in `count(*)`. A dataset or a field that does not exist
    becomes a doubt, so a reader need not check.
    """

    dataset: str
    field: str | None = None


class Table(NamedTuple):
    """A table or a view, with as much of its name as the tool knows, unquoted."""

    name: str
    schema: str | None = None
    database: str | None = None


@dataclass(frozen=True)
class Sql:
    """A query, with the tool's templating taken out. `select * from x` will do for a name written as SQL."""

    text: str
    schema: str | None = None
    database: str | None = None
    """With `schema`, what the connection puts before a name that is not written in full, if that is known."""
    datasets: Mapping[str, str] = field(default_factory=dict)
    """Bare table names in `text` that stand for other datasets, each with that dataset's key."""


OWN_SOURCE = "virtual_table"


def expression_as_query(expression: str, table: str) -> str:
    """It selects from `OWN_SOURCE`, whose columns the expression may qualify with the name `table`."""
    is_qualified = re.fullmatch(r"\w+", table) and f"{table}.".lower() in expression.lower()
    return f"select {expression}\nfrom {OWN_SOURCE}" + (f" as {table}" if is_qualified else "")


@dataclass(frozen=True)
class BiField:
    """A dimension, a measure or a calculation. It reads all of `sql` and `reads`."""

    name: str
    sql: str | None = None
    """An expression over the columns of its dataset's source, which are written bare: `sum(amount)`."""
    reads: Sequence[Ref] = ()
    """Fields or columns, of any dataset. Its own name means the source's column."""
    doubt: str | None = None
    filters: Collection[Ref] = ()
    """Those of `reads` that it only filters, joins or sorts by."""
    counts: Collection[Ref] = ()
    """Those of `reads` that it only counts."""


@dataclass(frozen=True)
class BiDataset:
    """A view, a data source, a model's table or a saved query."""

    key: str
    name: str
    source: Table | Sql | None = None
    """None if it only draws on other datasets, or on something that is no database, such as a file."""
    fields: Sequence[BiField] = ()
    filters: Sequence[Ref] = ()
    """The join keys and filters that apply to every chart that uses it."""
    dialect: str | None = None
    """The kind of database, as sqlglot or the tool spells it. None is taken for the warehouse's kind."""
    doubt: str | None = None
    """Each chart that uses it may then be affected by any column of the tables behind it."""


@dataclass(frozen=True)
class Chart:
    """A tile, a sheet, a visual, a panel or a question. Give a chart's own SQL a dataset, and show `ALL`."""

    key: str
    name: str
    shows: Sequence[Ref] = ()
    filters: Sequence[Ref] = ()
    """What it filters, joins or sorts by without showing it."""
    url: str | None = None
    owners: Sequence[str] = ()
    doubt: str | None = None
    """It may then be affected by any column behind the datasets that it refers to."""
    counts: Sequence[Ref] = ()
    """What it only counts, so that none of the values are seen."""


@dataclass(frozen=True)
class Dashboard:
    key: str
    name: str
    charts: Sequence[str] = ()
    """Their keys. A chart may be on several dashboards, or on none."""
    filters: Sequence[Ref] = ()
    """What its own controls read."""
    url: str | None = None
    owners: Sequence[str] = ()
    other_urls: Sequence[str] = ()
    """By which an exposure may know it. Any URL may be just a path, if the server is not known."""


@dataclass(frozen=True)
class Content:
    """One workbook, project or server. It replaces all that was stored under its tool and its name."""

    name: str
    """The same on every machine and at every reading: a project's or a workbook's name, or a host."""
    datasets: Sequence[BiDataset] = ()
    charts: Sequence[Chart] = ()
    dashboards: Sequence[Dashboard] = ()
    problems: Sequence[str] = ()
    """Each part that could not be read, and why. While there are any, nothing stored earlier is removed."""
    has_global_keys: bool = False
    """Whether a key means the same thing in every `Content` of the tool, as a UUID does."""
