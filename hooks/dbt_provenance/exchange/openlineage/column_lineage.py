"""The columnLineage facet."""

from collections.abc import Callable, Iterable
from typing import Any

from dbt_provenance.exchange.openlineage.facets import Facets, facet, present
from dbt_provenance.graph.lineage import Input, Lineage, TracedColumn
from dbt_provenance.graph.project import Schema

Namer = Callable[[str], dict[str, str]]
"""From an fqn to a namespace and a name."""


def column_lineage(lineage: Lineage | None, named: Namer, columns: Schema | None = None) -> Facets:
    """The facet for a dataset whose real columns are `columns`, if those are known.

    Marquez drops an edge unless the field is spelled as in the schema facet, so the schema's spelling wins.
    """
    if lineage is None:
        return {}
    spelling = {name.lower(): name for name in columns or ()}
    fields = {}
    for column in lineage.columns:
        name = column.name if not columns or column.name in columns else spelling.get(column.name.lower())
        # An empty list says "a constant", which is not known of a column that could not be traced.
        if name and (column.inputs or column.status == "resolved"):
            fields[name] = _field(column, named)
    if not fields and not lineage.rows:
        return {}
    rows = _input_fields(lineage.rows, named) or None
    return {"columnLineage": facet("ColumnLineageDatasetFacet", fields=fields, dataset=rows)}


def _field(column: TracedColumn, named: Namer) -> dict[str, Any]:
    return present(
        inputFields=_input_fields(column.inputs, named),
        # These two are deprecated, but they are all that Marquez reads.
        transformationType=_overall_type(column.inputs),
        transformationDescription=column.expression or column.name,
    )


def _overall_type(inputs: tuple[Input, ...]) -> str:
    subtypes = {source.subtype for source in inputs}
    if inputs and all(source.masking for source in inputs):
        return "MASKED"
    if subtypes == {"IDENTITY"}:
        return "IDENTITY"
    return "AGGREGATION" if "AGGREGATION" in subtypes else "TRANSFORMATION"


def _input_fields(inputs: Iterable[Input], named: Namer) -> list[dict[str, Any]]:
    """One entry for each column, with every way in which it is used."""
    uses: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for source in inputs:
        use: dict[str, Any] = {"type": source.type, "subtype": source.subtype, "masking": source.masking}
        if source.origin != "parsed":
            use["description"] = source.origin
        uses.setdefault((source.table, source.column), []).append(use)
    return [
        {**named(table), "field": column, "transformations": transformations}
        for (table, column), transformations in uses.items()
    ]
