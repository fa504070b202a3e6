"""Facets that users write under `meta.openlineage`."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from dbt_provenance.errors import ProjectError, UnknownNameError
from dbt_provenance.exchange.openlineage.facets import CORE_SCHEMA, PRODUCER, Facets
from dbt_provenance.graph.project import Node

_DEFINITIONS = {"dataset_facets": "DatasetFacet", "job_facets": "JobFacet", "run_facets": "RunFacet"}


class CustomFacets(NamedTuple):
    dataset: Facets
    job: Facets
    run: Facets


NO_FACETS = CustomFacets({}, {}, {})


def custom_facets(node: Node) -> CustomFacets:
    written = node.meta.get("openlineage")
    if written is None:
        return NO_FACETS
    where = f"meta.openlineage of {node.id}"
    for key in _mapping(written, where):
        if key not in _DEFINITIONS:
            raise UnknownNameError(f"key under {where}", str(key), _DEFINITIONS)
    return CustomFacets(
        *(_facets(written.get(key) or {}, base, f"{key} in {where}") for key, base in _DEFINITIONS.items())
    )


def _facets(written: object, definition: str, where: str) -> Facets:
    header = {"_producer": PRODUCER, "_schemaURL": f"{CORE_SCHEMA}#/$defs/{definition}"}
    facets = {
        name: {**header, **_mapping(fields, f"'{name}' under {where}")}
        for name, fields in _mapping(written, where).items()
    }
    try:
        # YAML has dates, sets and infinities, which JSON lacks.
        plain: Facets = json.loads(json.dumps(facets, default=str, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise ProjectError(f"{where} cannot be written as JSON: {error}.") from error
    return plain


def _mapping(value: object, where: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise ProjectError(f"{where} must be a mapping, not {type(value).__name__}.")
    return value
