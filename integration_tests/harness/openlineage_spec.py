"""Checks an event against OpenLineage's core schema, and each facet against the schema that it names."""

import functools
import json

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from integration_tests.harness.project import REPOSITORY

SPECIFICATION = REPOSITORY.parent / "shared" / "openlineage"


@functools.cache
def _validator(url):
    return Draft202012Validator(
        {"$ref": url}, registry=_registry(), format_checker=Draft202012Validator.FORMAT_CHECKER
    )


@functools.cache
def _registry():
    files = [*SPECIFICATION.rglob("*.json"), REPOSITORY / "docs" / "schemas" / "ProvenanceRunFacet.json"]
    return [Resource.from_contents(json.loads(file.read_bytes())) for file in files] @ Registry()


def validate(event):
    if not SPECIFICATION.is_dir():
        pytest.skip("needs the OpenLineage project's spec folder at ../shared/openlineage")
    _validator(event["schemaURL"]).validate(event)
    for part in (event.get("run", {}), event["job"], *event["inputs"], *event["outputs"]):
        for group in ("facets", "inputFacets", "outputFacets"):
            for key, facet in part.get(group, {}).items():
                url = facet["_schemaURL"]
                _validator(url).validate(facet)
                schema = _registry().contents(url.partition("#")[0])
                assert key in schema.get("properties", [key]), f"{url} is not the schema of {key}"
