"""Facets that users write under `meta.openlineage`."""

import json
from typing import NamedTuple

from dbt_provenance.errors import ProjectError
from dbt_provenance.exchange.openlineage.facets import CORE_SCHEMA, PRODUCER, Facets
from dbt_provenance.graph.project import Node


class CustomFacets(NamedTuple):
    dataset: Facets
    job: Facets
    run: Facets


NO_FACETS = CustomFacets({}, {}, {})


def custom_facets(node: Node) -> CustomFacets:
    written = node.meta.get("openlineage")
    if written is None:
        return NO_FACETS
    # Here, so that a project without custom facets does not wait for pydantic.
    from dbt_provenance.exchange.openlineage.models import FacetSettings

    where = f"{node.id}: meta.openlineage"
    settings = FacetSettings.parse(written, where)
    return CustomFacets(
        _facets(settings.dataset_facets, "DatasetFacet", f"{where}.dataset_facets"),
        _facets(settings.job_facets, "JobFacet", f"{where}.job_facets"),
        _facets(settings.run_facets, "RunFacet", f"{where}.run_facets"),
    )


def _facets(written: Facets, definition: str, where: str) -> Facets:
    header = {"_producer": PRODUCER, "_schemaURL": f"{CORE_SCHEMA}#/$defs/{definition}"}
    facets = {name: {**header, **fields} for name, fields in written.items()}
    try:
        # YAML has dates, sets and infinities, which JSON lacks.
        plain: Facets = json.loads(json.dumps(facets, default=str, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise ProjectError(f"{where} cannot be written as JSON: {error}.") from error
    return plain
