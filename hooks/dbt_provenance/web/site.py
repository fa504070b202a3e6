"""The offline file: the page, with every document that it may ask for packed inside.

explorer/src/data/offline.ts reads it. Packs are compressed, and each is opened only when it is needed.
"""

import base64
import gzip
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice, pairwise, product

from dbt_provenance.analysis.comparison import Difference, compare_code
from dbt_provenance.analysis.health import Health
from dbt_provenance.analysis.verdict import troubles
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import batched_by_size
from dbt_provenance.store.build_summaries import latest_builds
from dbt_provenance.store.store import Store
from dbt_provenance.web.documents import Document, to_json
from dbt_provenance.web.documents.activity import activities, code_document, read_code
from dbt_provenance.web.documents.datasets import dataset
from dbt_provenance.web.documents.outline import drawn_nodes, outline
from dbt_provenance.web.documents.runs import describe_changes, failures, health, overview, standing
from dbt_provenance.web.documents.tagged import tagged
from dbt_provenance.web.documents.trail import moves
from dbt_provenance.web.page import render_page
from dbt_provenance.web.viewer import Viewer

MOST_VERSIONS = 6
MOST_EXPLANATIONS = 60
"""Beyond those of what is itself in trouble. What only follows from that can fall back on its answer."""
_MOST_OF_TROUBLES = 400
# Each takes about ten queries, and other warehouses take a second over each.
_MOST_SLOW_EXPLANATIONS = 20
_MOST_PAST_EXPLANATIONS = 10
_MOST_STATES_COMPARED = 8
_PACK_CHARACTERS = 400_000


def render_site(viewer: Viewer, most_runs: int) -> str:
    about = overview(viewer, most_runs)
    versions = unique([about["version"]], filter(None, (run["version"] for run in about["runs"])))
    versions = versions[:MOST_VERSIONS]
    about["runs"] = [run for run in about["runs"] if run["version"] in (None, *versions)]
    shelves = _Shelves()
    for version in versions:
        _add_version(shelves, viewer, version, is_current=version == about["version"])
    if viewer.revision.has_store:
        _add_history(shelves, viewer, about["runs"], most_runs)
        _add_changes(shelves, viewer, about)
        is_quick = viewer.revision.ask(lambda store: not store.engine.is_remote)
        _add_explanations(shelves, viewer, is_quick)
        _add_past_explanations(shelves, viewer, about["runs"][1:] if is_quick else [])
    plain = {
        _key("overview"): about,
        _key("outline", version=about["version"]): outline(viewer.edition()),
        _key("health"): health(viewer, None),
        _key("standing"): standing(viewer),
    }
    return render_page(shelves.to_html(plain))


class _Shelves:
    """All documents about one node share a shelf, where equal ones are kept once."""

    def __init__(self) -> None:
        self._shelves: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def add(self, kind: str, document: object, **query: str | None) -> None:
        key = _key(kind, **query)
        shelf = query.get("node") or (kind if kind == "changes" else key)
        self._shelves[shelf][to_json(document)].append(key)

    def to_html(self, plain: Document) -> str:
        packs = list(batched_by_size(self._shelves, self._size_of, _PACK_CHARACTERS))
        numbers = {shelf: number for number, shelves in enumerate(packs) for shelf in shelves}
        # With no `<` in it, no text of the user's can end the element.
        index = to_json({"plain": plain, "shelves": numbers}).replace("<", r"\u003c")
        elements = [f'<script type="application/json" id="contents">{index}</script>']
        for number, shelves in enumerate(packs):
            elements.append(f'<script type="text/plain" id="pack-{number}">{self._packed(shelves)}</script>')
        return "\n".join(elements)

    def _size_of(self, shelf: str) -> int:
        return sum(map(len, self._shelves[shelf]))

    def _packed(self, shelves: list[str]) -> str:
        entries = [entry for shelf in shelves for entry in self._shelves[shelf].items()]
        positions = {key: position for position, (_, keys) in enumerate(entries) for key in keys}
        pack = f'{{"positions":{to_json(positions)},"documents":[{",".join(text for text, _ in entries)}]}}'
        return base64.b64encode(gzip.compress(pack.encode(), compresslevel=6, mtime=0)).decode()


def _key(kind: str, **query: str | None) -> str:
    return "\t".join([kind, *(value for _, value in sorted(query.items()) if value is not None)])


def _add_version(shelves: _Shelves, viewer: Viewer, version: str, *, is_current: bool) -> None:
    edition = viewer.edition(version)
    graph = edition.graph
    for node_id in graph.in_build_order(node.id for node in drawn_nodes(graph)):
        shelves.add("dataset", dataset(edition, graph.nodes[node_id]), node=node_id, version=version)
        shelves.add("moves", moves(edition, node_id), node=node_id, version=version)
    for tag in edition.tag_names:
        shelves.add("tagged", tagged(edition, tag), tag=tag, version=version)
    if not is_current:
        shelves.add("outline", outline(edition), version=version)


def _add_history(shelves: _Shelves, viewer: Viewer, runs: Sequence[Document], most_runs: int) -> None:
    versions = {None, *(run["version"] for run in runs)}
    node_ids = {node.id for version in versions for node in drawn_nodes(viewer.edition(version).graph)}
    code_ids = set[str]()
    for node_id, activity in activities(viewer, sorted(node_ids), most_runs).items():
        shelves.add("activity", activity, node=node_id)
        code_ids.update(one["code"] for one in (*activity["builds"], activity["held"]) if one and one["code"])
    for code in read_code(viewer, code_ids).values():
        shelves.add("code", code_document(code), node=code.node_id, code=code.id)
    for run in runs:
        shelves.add("health", health(viewer, run["id"]), run=run["id"])
    for run_id, found in failures(viewer, viewer.runs()[:most_runs]).items():
        shelves.add("failures", found, run=run_id)


def _add_changes(shelves: _Shelves, viewer: Viewer, about: Document) -> None:
    """Runs that changed nothing share a state. Each is compared with the next and with the present."""
    states: list[list[Document]] = []
    for run in reversed([{"id": None, "version": about["version"], "edited": False}, *about["runs"]]):
        if states and not run["edited"] and states[-1][0]["version"] == run["version"]:
            states[-1].append(run)
        elif run["version"]:
            states.append([run])
    moments = [viewer.moment(state[0]["id"]) for state in states]
    builds = viewer.revision.ask(lambda store: [latest_builds(store, until=moment) for moment in moments])
    editions = [viewer.edition(state[0]["version"]) for state in states]
    numbers = range(len(states))
    pairs = {*pairwise(numbers), *combinations(numbers[-_MOST_STATES_COMPARED:], 2)}
    pairs.update((number, other) for number in numbers for other in (number, numbers[-1]))

    def compare(store: Store) -> Mapping[tuple[int, int], list[Difference]]:
        return {(old, new): compare_code(store, builds[old], builds[new]) for old, new in sorted(pairs)}

    for (old, new), code in viewer.revision.ask(compare).items():
        found = describe_changes(viewer, editions[old], editions[new], code) if old != new else []
        for since, run in product(states[old], states[new]):
            if since["id"]:
                shelves.add("changes", found, since=since["id"], run=run["id"])


def _add_explanations(shelves: _Shelves, viewer: Viewer, is_quick: bool) -> None:
    """Of all that is in trouble. Where queries are quick, also of the causes that those name, and more."""
    graph, states = viewer.edition().graph, viewer.health()
    own = (one for one in troubles(graph, states) if is_quick or states[one].state != "unfinished")
    incidents = (Place(one.node_id, one.column_name) for one in viewer.incidents() if one.node_id)
    places = [*(place for one in own for place in (Place(one, states[one].column), Place(one))), *incidents]
    pending = [place for place in unique(places) if place.node in graph.nodes]
    pending = pending[: _MOST_OF_TROUBLES if is_quick else _MOST_SLOW_EXPLANATIONS]
    pending += islice(_worth_explaining(graph, states), MOST_EXPLANATIONS if is_quick else 0)
    done: set[Place] = set()
    for place in pending:
        if place not in done:
            done.add(place)
            # What cannot be explained is left out, and the page says so.
            with suppress(ProvenanceError):
                explanation = viewer.why_at(place)
                shelves.add("why", explanation.to_dict(), node=place.node, column=place.column)
                for cause in explanation.causes[:1] if is_quick else ():
                    pending += [Place(cause.node, cause.column), Place(cause.node)]


def _worth_explaining(graph: Graph, states: Mapping[str, Health]) -> Iterator[Place]:
    """Datasets, then columns: those that trouble reaches first, and from the dashboards up."""
    drawn = graph.in_build_order(node.id for node in drawn_nodes(graph) if node.kind != "field")[::-1]
    drawn.sort(key=lambda one: one not in states or states[one].state == "healthy")
    yield from map(Place, drawn)
    yield from (Place(node_id, column) for node_id in drawn for column in graph.columns(node_id))


def _add_past_explanations(shelves: _Shelves, viewer: Viewer, runs: Sequence[Document]) -> None:
    """Of what failed in each earlier run, as of that run, the latest first."""
    found = failures(viewer, [one for one in viewer.runs() if any(one.id == run["id"] for run in runs)])
    asked = ((run, one["node"]) for run, own in found.items() for one in own if one["status"] != "skipped")
    for run_id, node_id in unique(asked)[:_MOST_PAST_EXPLANATIONS]:
        moment = viewer.moment(run_id)
        with suppress(ProvenanceError):
            if node_id in viewer.edition_at(moment).graph.nodes:
                explanation = viewer.why_at(Place(node_id), as_of=moment)
                shelves.add("why", explanation.to_dict(), node=node_id, run=run_id)
