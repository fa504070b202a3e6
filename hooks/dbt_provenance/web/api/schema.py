"""The GraphQL schema. A query may start at any dataset or column, and walk on from there."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

import strawberry

from dbt_provenance.analysis.reach import Reached as Found
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.graph import steps
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.walks import Direction
from dbt_provenance.web.api.answers import DEFAULT_LIMIT, Page, column_named, describe_node, of_kinds, reach
from dbt_provenance.web.api.records import (
    Build,
    Cause,
    Change,
    DerivationStep,
    Hit,
    Incident,
    Step,
    step_of,
    typed,
)
from dbt_provenance.web.api.search import search
from dbt_provenance.web.documents import Document
from dbt_provenance.web.documents.activity import held_code
from dbt_provenance.web.documents.datasets import column_details
from dbt_provenance.web.edition import Edition
from dbt_provenance.web.viewer import Viewer

T = TypeVar("T")

MOST_WORK = 100_000
"""Lists inside lists multiply. Each item listed and each step walked counts one."""
_WORK_OF_A_STATEMENT = 2000


@dataclass
class QueryContext:
    viewer: Viewer
    work: int = 0

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MOST_WORK:
            raise ProvenanceError("The query reaches too much. Lower its depths and limits, or nest it less.")

    def page(self, items: Sequence[T], limit: int, offset: int) -> Sequence[T]:
        found = Page(limit, offset).of(items)
        self.spend(1 + 5 * len(found))
        return found

    def asking(self) -> Viewer:
        """The viewer, for a question that goes to the warehouse."""
        self.spend(_WORK_OF_A_STATEMENT)
        return self.viewer

    def view(self, as_of: str | None) -> "View":
        viewer = self.viewer if as_of is None else self.asking()
        moment = viewer.moment(as_of)
        return View(self, moment, viewer.edition_at(moment))


@dataclass(frozen=True)
class View:
    """The version of the graph that one branch of a query walks."""

    context: QueryContext
    moment: datetime | None
    edition: Edition

    def dataset(self, node_id: str) -> "Dataset":
        return Dataset(view=self, **describe_node(self.edition.graph.nodes[node_id]))

    def columns(self, node_id: str) -> list["Column"]:
        details = list(column_details(self.edition, self.edition.graph.nodes[node_id]))
        self.context.spend(len(details))
        return [
            Column(
                view=self,
                node=node_id,
                **{
                    **one,
                    "tags": [tag["tag"] for tag in one["tags"]],
                    "steps": [typed(DerivationStep, step) for step in one["steps"]],
                },
            )
            for one in details
        ]

    def walk(
        self, place: Place, direction: Direction, depth: int | None, kinds: list[str] | None
    ) -> Sequence[Found]:
        self.context.spend(1)
        found = reach(self.edition.graph, place, direction, depth)
        self.context.spend(len(found.walk.steps))
        return of_kinds(found, kinds)

    def reached(self, found: Sequence[Found], limit: int, offset: int) -> list["Reached"]:
        return [
            Reached(
                view=self,
                node=one.node.id,
                name=one.node.name,
                kind=one.node.kind,
                depth=one.arrival.depth,
                certain=one.certain,
                columns=list(one.columns),
                leading=one.steps,
            )
            for one in self.context.page(found, limit, offset)
        ]


Info = strawberry.Info[QueryContext, None]


@strawberry.type(description="A node that a walk reached. From a column, `columns` are those on the path.")
class Reached:
    view: strawberry.Private[View]
    leading: strawberry.Private[Sequence[steps.Step]]
    node: str
    name: str
    kind: str
    depth: int
    certain: bool
    columns: list[str]

    @strawberry.field
    def dataset(self) -> "Dataset":
        return self.view.dataset(self.node)

    @strawberry.field(name="steps")
    def leading_steps(self, limit: int = DEFAULT_LIMIT, offset: int = 0) -> list[Step]:
        return [step_of(step) for step in self.view.context.page(self.leading, limit, offset)]


@strawberry.type
class Walkable:
    view: strawberry.Private[View]
    node: str

    def place(self) -> Place:
        return Place(self.node)

    @strawberry.field(description="Where it comes from, in build order.")
    def upstream(
        self,
        depth: int | None = None,
        kinds: list[str] | None = None,
        limit: int = DEFAULT_LIMIT,
        offset: int = 0,
    ) -> list[Reached]:
        return self.view.reached(self.view.walk(self.place(), "upstream", depth, kinds), limit, offset)

    @strawberry.field(description="What a change to it would reach, in build order.")
    def downstream(
        self,
        depth: int | None = None,
        kinds: list[str] | None = None,
        limit: int = DEFAULT_LIMIT,
        offset: int = 0,
    ) -> list[Reached]:
        return self.view.reached(self.view.walk(self.place(), "downstream", depth, kinds), limit, offset)

    @strawberry.field(description="Why it looks wrong, the likeliest cause first.")
    def why(self, since: str | None = None) -> list[Cause]:
        viewer = self.view.context.asking()
        if self.node not in viewer.edition().graph.nodes:
            raise ProvenanceError(f"{self.node} is no longer in the project.")
        return [typed(Cause, cause.to_dict()) for cause in viewer.why_at(self.place(), since).causes]


@strawberry.type
class Column(Walkable):
    name: str
    type: str | None
    description: str
    status: str | None
    expression: str | None
    steps: list[DerivationStep] = strawberry.field(description="Its whole derivation, from inputs to output.")
    reason: str | None
    tags: list[str]

    def place(self) -> Place:
        return Place(self.node, self.name)

    @strawberry.field
    def dataset(self) -> "Dataset":
        return self.view.dataset(self.node)

    @strawberry.field(description="The columns that it is computed from directly.")
    def inputs(self, limit: int = DEFAULT_LIMIT, offset: int = 0) -> list[Step]:
        found = list(steps.steps_up(self.view.edition.graph, self.place()))
        return [step_of(step) for step in self.view.context.page(found, limit, offset)]


@strawberry.type
class Dataset(Walkable):
    name: str
    kind: str
    stage: str
    fqn: str | None
    package: str
    materialization: str | None
    description: str
    owners: list[str]
    tags: list[str]

    @strawberry.field
    def columns(self, limit: int = DEFAULT_LIMIT, offset: int = 0) -> list[Column]:
        return list(self.view.context.page(self.view.columns(self.node), limit, offset))

    @strawberry.field(description="The compiled SQL that last built it. Null without the role `sensitive`.")
    def sql(self) -> str | None:
        code = held_code(self.view.context.asking(), self.node, self.view.moment)
        return code.sql if code else None

    @strawberry.field(description="Its builds, newest first.")
    def builds(self, limit: int = DEFAULT_LIMIT, offset: int = 0) -> list[Build]:
        return [typed(Build, one) for one in self._history("builds", limit, offset)]

    @strawberry.field(description="The changes to its SQL, schema and edges, newest first.")
    def changes(self, limit: int = DEFAULT_LIMIT, offset: int = 0) -> list[Change]:
        return [typed(Change, one) for one in self._history("changes", limit, offset)]

    def _history(self, part: str, limit: int, offset: int) -> Sequence[Document]:
        context = self.view.context
        history = context.asking().history(self.node, self.view.moment)
        return context.page(history.to_dict()[part], limit, offset)


@strawberry.type
class Query:
    @strawberry.field(description="By a model's name, source.table, unique id or fqn.")
    def dataset(self, info: Info, name: str, as_of: str | None = None) -> Dataset:
        view = info.context.view(as_of)
        return view.dataset(view.edition.names.node(name))

    @strawberry.field(description="By dataset.column.")
    def column(self, info: Info, name: str, as_of: str | None = None) -> Column | None:
        view = info.context.view(as_of)
        place = column_named(view.edition, name)
        return next((one for one in view.columns(place.node) if one.name == place.column), None)

    @strawberry.field(description="Every node but the tests, in build order.")
    def datasets(
        self, info: Info, as_of: str | None = None, limit: int = DEFAULT_LIMIT, offset: int = 0
    ) -> list[Dataset]:
        view = info.context.view(as_of)
        graph = view.edition.graph
        node_ids = graph.in_build_order(node.id for node in graph.nodes.values() if node.kind != "test")
        return [view.dataset(node_id) for node_id in info.context.page(node_ids, limit, offset)]

    @strawberry.field
    def search(
        self, info: Info, text: str, category: str | None = None, limit: int = DEFAULT_LIMIT, offset: int = 0
    ) -> list[Hit]:
        hits = search(info.context.asking().edition(), text, category)
        return [typed(Hit, hit._asdict()) for hit in info.context.page(hits, limit, offset)]

    @strawberry.field(description="Newest first.")
    def incidents(
        self, info: Info, closed_too: bool = False, limit: int = DEFAULT_LIMIT, offset: int = 0
    ) -> list[Incident]:
        found = info.context.asking().incidents(closed_too)
        return [typed(Incident, one.to_dict()) for one in info.context.page(found, limit, offset)]
