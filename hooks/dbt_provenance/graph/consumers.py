"""Which columns tests, exposures, semantic models and metrics use, by what their YAML says."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from dbt_provenance.graph.project import Node

_ELEMENTS = ("entities", "dimensions", "measures")
_OTHER_SIDE = ("to", "field", "to_condition")
"""The arguments with which a relationships test describes the table that it refers to."""
_COLUMN_ARGUMENTS = ("expression", "combination_of_columns", "column_list", "column_A")
"""With one of these, a whole-table test of dbt_utils or dbt_expectations names all that it reads."""


class Use(NamedTuple):
    """`element` is a semantic model's entity, dimension or measure. `doubt` says why the use is unproven."""

    element: str | None = None
    expression: str | None = None
    doubt: str | None = None


def uses_of_column(consumer: Node, parent: Node, column: str) -> Iterator[Use]:
    """How a consumer uses one column of its parent. An exposure uses them all."""
    if consumer.kind == "test":
        yield from _test_uses(consumer.details, parent, column)
    elif consumer.kind == "semantic_model" and any(part in consumer.details for part in _ELEMENTS):
        for part in _ELEMENTS:
            for element, sql in consumer.details.get(part, {}).items():
                if mentions(sql, column):
                    yield Use(element, str(sql))
    elif consumer.kind != "metric" or _metric_uses(consumer.details, parent.details, column):
        yield Use()


def _test_uses(test: Mapping[str, Any], parent: Node, column: str) -> Iterator[Use]:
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
        yield Use()
    elif not complete:
        yield Use(doubt="the test does not say which columns it reads")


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
