"""Asks the warehouse's catalog for relations' real columns."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from operator import itemgetter
from typing import Any

from sqlglot import exp

from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.project import Relation, Schema

_is_out_of_reach = re.compile(r"not.found|not.exist|not authorized|denied|permission|privilege", re.I).search


def columns_from_catalog(
    select: Callable[[exp.Query], list[dict[str, Any]]],
    queries: Iterable[exp.Query],
    relations: Collection[Relation],
) -> dict[str, Schema]:
    """`queries` are the engine's `columns_queries`. A database that we cannot see costs only its own."""
    rows: list[dict[str, Any]] = []
    for query in queries:
        try:
            rows += select(query)
        except WarehouseError as error:
            if not _is_out_of_reach(str(error)):
                raise
    return schemas_in(rows, relations)


def schemas_in(rows: Iterable[dict[str, Any]], relations: Collection[Relation]) -> dict[str, Schema]:
    """By fqn, the columns of those relations that some rows of the catalog tell of."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for row in sorted(rows, key=itemgetter("ordinal")):
        relation = Relation(row["database_name"] or None, row["schema_name"], row["table_name"])
        found[relation.fqn][row["column_name"]] = row["data_type"]
    # A name that the project does not quote may be spelled in another case by the warehouse.
    folded = {fqn.lower(): schema for fqn, schema in found.items()}
    schemas = {one.fqn: found.get(one.fqn) or folded.get(one.fqn.lower()) for one in relations}
    return {fqn: schema for fqn, schema in schemas.items() if schema}
