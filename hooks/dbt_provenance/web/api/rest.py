"""The REST routes. Their docstrings are their OpenAPI descriptions."""

from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query

from dbt_provenance.analysis.reach import Reached, impact, upstream
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.incidents import Incident
from dbt_provenance.graph.project import Kind
from dbt_provenance.graph.steps import steps_up
from dbt_provenance.graph.walks import Direction
from dbt_provenance.web.api import shapes
from dbt_provenance.web.api.answers import (
    DEFAULT_LIMIT,
    MOST_DEPTH,
    MOST_IN_A_PAGE,
    Page,
    Sides,
    column_named,
    describe_node,
    of_kinds,
    reach,
)
from dbt_provenance.web.api.common import Json, Viewing, needs
from dbt_provenance.web.api.search import LONGEST_TEXT, Category, Hit, search
from dbt_provenance.web.documents import Document
from dbt_provenance.web.documents.activity import held_code
from dbt_provenance.web.documents.datasets import column_details
from dbt_provenance.web.edition import Edition

router = APIRouter(prefix="/lineage", responses={"4XX": {"model": shapes.Problem}})

Name = Annotated[str, Path(description="A model, source.table, unique id or fqn.")]
NameOrColumn = Annotated[str, Path(description="A dataset's name, optionally with .column.")]
Depth = Annotated[int | None, Query(ge=1, le=MOST_DEPTH, description="The most steps. By default, all.")]
AsOf = Annotated[str | None, Query(max_length=200, description="A date, a time or a run's id.")]
Way = Annotated[Sides, Query(description="upstream, downstream or both.")]
Kinds = Annotated[list[Kind] | None, Query(description="List only nodes of this kind. It may be repeated.")]
Rows = Annotated[bool, Query(description="Also follow a column's filters, joins and groupings.")]


async def _page(
    limit: Annotated[int, Query(ge=1, le=MOST_IN_A_PAGE, description="Items in each list.")] = DEFAULT_LIMIT,
    offset: Annotated[int, Query(ge=0, description="How many to skip.")] = 0,
) -> Page:
    return Page(limit, offset)


def _edition(viewer: Viewing, as_of: AsOf = None) -> Edition:
    return viewer.edition_at(viewer.moment(as_of))


Paged = Annotated[Page, Depends(_page)]
Dated = Annotated[Edition, Depends(_edition)]


@router.get("/table/{name:path}", response_model=shapes.TableLineage, summary="A dataset's lineage")
def table(
    name: Name, edition: Dated, page: Paged, depth: Depth = None, direction: Way = "both", kind: Kinds = None
) -> Json:
    """The nodes upstream and downstream of a dataset, in build order."""
    graph, node_id = edition.graph, edition.names.node(name)

    def describe(reached: Reached) -> Document:
        node, depth = reached.node, reached.arrival.depth
        facts = {"name": node.name, "kind": node.kind, "fqn": node.fqn, "owners": node.owners}
        return {
            "node": node.id,
            **facts,
            "depth": depth,
            "certain": reached.certain,
            "parents": [*graph.parents(node.id)],
        }

    sides = _both_sides(edition, Place(node_id), direction, depth, kind)
    return Json({**describe_node(graph.nodes[node_id]), **page.listing(describe, **sides)})


@router.get("/column/{name:path}", response_model=shapes.ColumnLineage, summary="A column's lineage")
def column(
    name: NameOrColumn,
    edition: Dated,
    page: Paged,
    depth: Depth = None,
    direction: Way = "both",
    kind: Kinds = None,
) -> Json:
    """The columns upstream and downstream of dataset.column, with the expression at each step."""
    place = column_named(edition, name)
    sides = _both_sides(edition, place, direction, depth, kind)
    return Json({**place._asdict(), **page.listing(Reached.to_dict, **sides)})


@router.get("/columns/{name:path}", response_model=shapes.Columns, summary="A dataset's columns")
def columns(name: Name, edition: Dated, page: Paged) -> Json:
    """Each column's type, description and tags, and the columns that it is computed from."""
    node = edition.graph.nodes[edition.names.node(name)]

    def describe(details: Document) -> Document:
        steps = steps_up(edition.graph, Place(node.id, details["name"]))
        return {**details, "inputs": [step.to_dict() for step in steps]}

    return Json(
        {**describe_node(node), **page.listing(describe, columns=list(column_details(edition, node)))}
    )


@router.get("/upstream/{name:path}", response_model=shapes.Reach, summary="Where it comes from")
def sources_of(
    name: NameOrColumn,
    edition: Dated,
    page: Paged,
    depth: Depth = None,
    rows: Rows = False,
    kind: Kinds = None,
) -> Json:
    """What `dbt-provenance upstream` prints."""
    found = upstream(edition.graph, edition.names.place(name), depth, rows)
    return Json({**found.start._asdict(), **page.listing(Reached.to_dict, nodes=of_kinds(found, kind))})


@router.get("/impact/{name:path}", response_model=shapes.Impact, summary="What a change would reach")
def impact_of(
    name: NameOrColumn, edition: Dated, page: Paged, depth: Depth = None, kind: Kinds = None
) -> Json:
    """What `dbt-provenance impact` prints. The owners and the selector cover all pages."""
    found = impact(edition.graph, edition.names.place(name), depth)
    owners = [{"owner": owner, "nodes": nodes} for owner, nodes in found.owners.items()]
    listing = page.listing(Reached.to_dict, nodes=of_kinds(found, kind))
    return Json({**found.start._asdict(), **listing, "owners": owners, "selector": found.selector})


@router.get(
    "/sql/{name:path}", response_model=shapes.Sql, summary="A model's SQL", dependencies=[needs("sensitive")]
)
def sql(name: Name, viewer: Viewing, as_of: AsOf = None) -> Json:
    """The code that last built a model. It needs the role `sensitive`."""
    moment = viewer.moment(as_of)
    node_id = viewer.edition_at(moment).names.node(name)
    code = held_code(viewer, node_id, moment)
    return Json({"node": node_id, "code": code and code.code, "sql": code and code.sql})


@router.get("/history/{name:path}", response_model=shapes.History, summary="Builds and changes")
def history(name: NameOrColumn, viewer: Viewing, page: Paged, as_of: AsOf = None) -> Json:
    """What `dbt-provenance history` prints: builds, and changes of SQL, schema and edges, newest first."""
    return _paged(viewer.history(name, viewer.moment(as_of)).to_dict(), page, "builds", "changes")


@router.get("/why/{name:path}", response_model=shapes.Explanation, summary="Why it looks wrong")
def why(
    name: NameOrColumn,
    viewer: Viewing,
    page: Paged,
    since: Annotated[str | None, Query(max_length=200, description="A run that was good, or a time.")] = None,
) -> Json:
    """What `dbt-provenance why` prints: the causes with their evidence, likeliest first."""
    return _paged(viewer.why(name, since).to_dict(), page, "causes")


@router.get("/incidents", response_model=shapes.Incidents, summary="Incidents")
def incidents(
    viewer: Viewing,
    page: Paged,
    status: Annotated[Literal["open", "closed", "all"], Query(description="open, closed or all.")] = "open",
) -> Json:
    """Newest first. `open` includes those that are acknowledged or escalated."""
    found = [one for one in viewer.incidents(status != "open") if status != "closed" or one.closed_at]
    return Json(page.listing(Incident.to_dict, incidents=found))


@router.get("/search", response_model=shapes.Results, summary="Search")
def find(
    q: Annotated[str, Query(min_length=1, max_length=LONGEST_TEXT, description="Part of a name.")],
    edition: Dated,
    page: Paged,
    category: Annotated[Category | None, Query(description="dataset, column, tag or owner.")] = None,
) -> Json:
    """Datasets, columns, tags and owners, the best matches first."""
    return Json(page.listing(Hit._asdict, results=search(edition, q, category)))


def _both_sides(
    edition: Edition, place: Place, wanted: Sides, depth: int | None, kinds: list[Kind] | None
) -> dict[str, Sequence[Reached]]:
    directions: tuple[Direction, ...] = ("upstream", "downstream")
    return {
        one: of_kinds(reach(edition.graph, place, one, depth), kinds) if wanted in (one, "both") else []
        for one in directions
    }


def _paged(answer: Document, page: Page, *lists: str) -> Json:
    return Json({**answer, **page.listing(dict, **{name: answer[name] for name in lists})})
