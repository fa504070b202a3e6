"""/graphql. A query is measured before it is validated or run, so a hostile one is refused quickly."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import graphql
import strawberry
from fastapi import APIRouter, Depends, Request
from graphql import GraphQLError

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.web.api.common import Json, Viewing, body_up_to, describe_error
from dbt_provenance.web.api.schema import Query, QueryContext
from dbt_provenance.web.viewer import Viewer

LARGEST_BODY = 64 * 1024
MOST_TOKENS = 2000
MOST_LEVELS = 10
MOST_FIELDS = 500

router = APIRouter()


class _Schema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: Any = None) -> None:
        """Only faults of ours are logged. A caller's mistake is in the answer."""
        super().process_errors([error for error in errors if _status(error) == 500], execution_context)


_schema = _Schema(Query)


@router.post("/graphql", summary="GraphQL")
def post(
    request: Request, viewer: Viewing, body: Annotated[bytes, Depends(body_up_to(LARGEST_BODY))]
) -> Json:
    """The same graph through GraphQL. The body is JSON with `query`, and optionally `variables`."""
    return _answer(request, viewer, body)


@router.get("/graphql", include_in_schema=False)
def get(request: Request, viewer: Viewing, query: str) -> Json:
    return _answer(request, viewer, json.dumps({"query": query}).encode())


def _answer(request: Request, viewer: Viewer, body: bytes) -> Json:
    try:
        query, variables, operation = _read(body)
        request.state.asked = json.dumps({"query": query, "variables": variables})
        _check(graphql.parse(query, max_tokens=MOST_TOKENS), operation)
    except (GraphQLError, RecursionError) as error:
        problem = (
            error if isinstance(error, GraphQLError) else GraphQLError("The query is nested too deeply.")
        )
        return Json({"errors": [problem.formatted]}, 400)
    result = _schema.execute_sync(query, variables, QueryContext(viewer), operation_name=operation)
    if not result.errors:
        return Json({"data": result.data})
    errors = [_formatted(error) for error in result.errors]
    return Json({"data": result.data, "errors": errors}, max(map(_status, result.errors)))


def _read(body: bytes) -> tuple[str, dict[str, Any], str | None]:
    try:
        sent = json.loads(body)
    except ValueError:
        sent = None
    match sent:
        case {"query": str(query)} if isinstance(sent.get("variables") or {}, dict):
            name = sent.get("operationName")
            return query, sent.get("variables") or {}, name if isinstance(name, str) else None
    raise GraphQLError('The body must be JSON such as {"query": "{ datasets { name } }", "variables": {}}.')


class _Size(NamedTuple):
    levels: int = 0
    fields: int = 0


def _check(document: graphql.DocumentNode, operation: str | None) -> None:
    definitions = document.definitions
    fragments = {
        one.name.value: one for one in definitions if isinstance(one, graphql.FragmentDefinitionNode)
    }
    operations = [one for one in definitions if isinstance(one, graphql.OperationDefinitionNode)]
    if not operations or any(one.operation != graphql.OperationType.QUERY for one in operations):
        raise GraphQLError("Send a query. There are no mutations or subscriptions.")
    if operation not in (None, *(one.name.value for one in operations if one.name)):
        raise GraphQLError("No operation has that operationName.")
    known: dict[str, _Size] = {}
    for definition in (*operations, *fragments.values()):
        size = _measure(definition.selection_set, fragments, known)
        if size.levels > MOST_LEVELS and definition in operations:
            raise GraphQLError(f"The query is {size.levels} levels deep. The most is {MOST_LEVELS}.")
        if size.fields > MOST_FIELDS:
            raise GraphQLError(
                f"The query asks for over {MOST_FIELDS} fields, with its fragments spelled out."
            )


def _measure(
    selections: graphql.SelectionSetNode | None,
    fragments: Mapping[str, graphql.FragmentDefinitionNode],
    known: dict[str, _Size],
) -> _Size:
    """Each fragment is measured once. Introspection is deep by nature, so only its fields count."""
    sizes = []
    for one in selections.selections if selections else ():
        if isinstance(one, graphql.FieldNode):
            inner = _measure(one.selection_set, fragments, known)
            sizes.append(
                _Size(1 + (0 if one.name.value.startswith("__") else inner.levels), 1 + inner.fields)
            )
        elif isinstance(one, graphql.InlineFragmentNode):
            sizes.append(_measure(one.selection_set, fragments, known))
        elif isinstance(one, graphql.FragmentSpreadNode) and (name := one.name.value) in fragments:
            if name not in known:
                # Validation refuses a fragment that spreads itself.
                known[name] = _Size()
                known[name] = _measure(fragments[name].selection_set, fragments, known)
            sizes.append(known[name])
    return _Size(max((size.levels for size in sizes), default=0), sum(size.fields for size in sizes))


def _status(error: GraphQLError) -> int:
    cause = error.original_error
    if isinstance(cause, ProvenanceError):
        return describe_error(cause)[0]
    return 400 if cause is None or isinstance(cause, GraphQLError) else 500


def _formatted(error: GraphQLError) -> dict[str, Any]:
    cause = error.original_error
    if _status(error) == 500:
        return {"message": "The server met a fault. Its output says more."}
    extensions = describe_error(cause)[1] if isinstance(cause, ProvenanceError) else {}
    return {**error.formatted, **({"extensions": extensions} if extensions else {})}
