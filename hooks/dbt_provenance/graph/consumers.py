"""Which columns tests, exposures, semantic models, metrics and charts use."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dbt_provenance.graph.lineage import STAR, EdgeType, Subtype
from dbt_provenance.graph.project import DISPLAY_KINDS, ColumnDoc, Node

_ELEMENTS = ("entities", "dimensions", "measures")
_OTHER_SIDE = ("to", "field", "to_condition")
"""The arguments with which a relationships test describes the table that it refers to."""
_COLUMN_ARGUMENTS = ("expression", "combination_of_columns", "column_list", "column_A")
"""With one of these, a whole-table test of dbt_utils or dbt_expectations names all that it reads."""


class ChartRead(NamedTuple):
    """How a chart reads a column, every column (`STAR`), or with no column its parent as a whole.

    A column with no `type` is only named: nothing is taken from it, but the query fails without it.
    """

    column: str | None = None
    type: EdgeType | None = None
    subtype: Subtype | None = None
    masking: bool = False
    doubt: str | None = None

    @property
    def is_only_named(self) -> bool:
        return self.column is not None and self.type is None and self.doubt is None


class ConsumerUse(NamedTuple):
    """`element` is a semantic model's entity, dimension or measure. `doubt` says why the use is unproven."""

    element: str | None = None
    expression: str | None = None
    doubt: str | None = None
    reading: ChartRead = ChartRead()


def uses_of_column(consumer: Node, parent: Node, column: str) -> Iterator[ConsumerUse]:
    """How a consumer uses one column of its parent. An exposure that lists none uses them all."""
    if (readings := readings_of(consumer, parent)) is not None:
        folded = column.casefold()
        fitting = (one for one in readings if one.column and one.column.casefold() in (folded, STAR))
        yield from (ConsumerUse(doubt=one.doubt, reading=one) for one in fitting)
    elif consumer.kind == "test":
        yield from _test_uses(consumer.details, parent, column)
    elif consumer.kind == "semantic_model" and any(part in consumer.details for part in _ELEMENTS):
        for part in _ELEMENTS:
            for element, sql in consumer.details.get(part, {}).items():
                if mentions(sql, column):
                    yield ConsumerUse(element, str(sql))
    elif consumer.kind != "metric" or _metric_uses(consumer.details, parent.details, column):
        yield ConsumerUse()


def readings_of(consumer: Node, parent: Node) -> Sequence[ChartRead] | None:
    """None unless the consumer lists what it reads of this parent, as charts do and exposures may."""
    if consumer.kind in DISPLAY_KINDS:
        return list(consumer.details["reads"].get(parent.id, ()))
    columns = _listed_columns(consumer, parent) if consumer.kind == "exposure" else None
    return None if columns is None else [ChartRead(one, "DIRECT", "IDENTITY") for one in columns]


def own_meta(owner: Node | ColumnDoc) -> Mapping[str, Any]:
    """What its `meta` holds under `provenance`."""
    settings = owner.meta.get("provenance")
    return settings if isinstance(settings, Mapping) else {}


def _listed_columns(exposure: Node, parent: Node) -> list[str] | None:
    """`columns` is `{orders: [amount]}`, `[orders.amount]`, or `[amount]` for that column of any parent."""
    written = own_meta(exposure).get("columns", exposure.meta.get("columns"))
    names = {parent.name.casefold(), parent.id.casefold(), parent.id.split(".", 2)[-1].casefold()}
    names |= {parent.relation.name.casefold()} if parent.relation else set()
    if isinstance(written, Mapping):
        return _names_in(next((its for key, its in written.items() if str(key).casefold() in names), None))
    pairs = (one.rpartition(".") for one in _names_in(written) or ())
    return [column for dataset, _, column in pairs if not dataset or dataset.casefold() in names] or None


def _names_in(value: Any) -> list[str] | None:
    items = value.split(",") if isinstance(value, str) else value
    if isinstance(items, list | tuple) and all(isinstance(one, str) for one in items):
        return [one.strip() for one in items]
    return None


def _test_uses(test: Mapping[str, Any], parent: Node, column: str) -> Iterator[ConsumerUse]:
    arguments = test.get("arguments", {})
    other_side = [arguments.get(key) for key in _OTHER_SIDE if key != "to"]
    own_side = [value for key, value in arguments.items() if key not in (*_OTHER_SIDE, "values")]
    if test.get("attached_node", parent.id) != parent.id:
        texts = other_side if "field" in arguments else own_side
        complete = "field" in arguments
    else:
        refers_to_itself = mentions(arguments.get("to"), parent.name.rpartition(".")[2])
        texts = [test.get("column"), test.get("where"), own_side, other_side if refers_to_itself else None]
        complete = "column" in test or any(key in arguments for key in _COLUMN_ARGUMENTS)
    if mentions(texts, column):
        yield ConsumerUse()
    elif not complete:
        yield ConsumerUse(doubt="the test does not say which columns it reads")


def _metric_uses(metric: Mapping[str, Any], model: Mapping[str, Any], element: str) -> bool:
    measures = metric.get("measures")
    if not measures:
        return True
    steering = model.get("measure_reads", {})
    needed = {*measures, *(name for measure in measures for name in steering.get(measure, ()))}
    # A filter names a dimension after the entities that lead to it: `order__status`.
    filters = [text.replace("__", " ") for text in metric.get("filters", ())]
    return element in needed or mentions(filters, element)


def mentions(value: Any, name: str) -> bool:
    """Whether a name stands as a word in some text, at any depth of lists and mappings."""
    if isinstance(value, str):
        return name.casefold() in value.casefold() and bool(
            re.search(rf"(?<!\w){re.escape(name)}(?!\w)", value, re.IGNORECASE)
        )
    if isinstance(value, Mapping):
        return any(mentions(item, name) for item in value.values())
    return isinstance(value, list | tuple) and any(mentions(item, name) for item in value)
