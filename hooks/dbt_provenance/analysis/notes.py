"""A few sentences of Markdown on a column's lineage or a model's last build, for dbt's docs site."""

from collections.abc import Iterable, Iterator

from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.runs import Build, Run
from dbt_provenance.graph.steps import Step, steps_up
from dbt_provenance.graph.tags import TaggedColumn, Tags
from dbt_provenance.words import count, utc

_MOST_NAMES = 6


class Notes:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._tags = Tags(graph).by_column()
        self._inputs: dict[Place, list[Step]] = {}
        self._roots: dict[Place, list[Place]] = {}
        for node_id in graph.in_build_order(graph.nodes):
            for column in graph.columns(node_id) if graph.nodes[node_id].relation else ():
                self._follow(Place(node_id, column))

    def on_column(self, place: Place) -> str:
        """Where a column comes from and the tags that it inherits. Empty for a plain source column."""
        return " ".join([*self._origin(place), *self._inherited_tags(place)])

    def on_unknown_parents(self, node_id: str) -> str:
        """What a node reads that dbt does not know it to read."""
        graph = self._graph
        named = []
        for parent in unknown_parents(graph, node_id):
            how = "declared" if graph.parents(node_id)[parent] == "declared" else "without ref"
            named.append(f"{_code(graph.label(Place(parent)))} ({how})")
        return f"Also reads {', '.join(named)}." if named else ""

    def _follow(self, place: Place) -> None:
        """Parents come first, so a column's roots are those of its inputs. One more than is shown is kept."""
        steps = [step for step in steps_up(self._graph, place) if step.effect == "value"]
        self._inputs[place] = steps
        roots = (root for step in steps for root in self._roots.get(step.parent) or [step.parent])
        self._roots[place] = list(dict.fromkeys(roots))[: _MOST_NAMES + 1]

    def _origin(self, place: Place) -> Iterator[str]:
        node, traced = self._graph.nodes[place.node], self._graph.traced(place)
        if steps := self._inputs.get(place):
            yield f"From {_listed(map(self._input, steps))}."
            if not set(self._roots[place]) <= {step.parent for step in steps}:
                yield f"Originally {_listed(_code(self._graph.label(root)) for root in self._roots[place])}."
        elif node.kind == "seed":
            yield f"From the file {_code(node.path)}."
        elif traced and traced.status == "resolved" and node.kind != "source":
            yield f"Computed from no column{f': {_code(traced.expression)}' if traced.expression else ''}."
        if node.kind not in ("seed", "source") and (traced is None or traced.status != "resolved"):
            lineage = self._graph.lineage.get(place.node)
            reason = (traced and traced.reason) or (lineage and lineage.reason) or "it was not traced"
            yield f"Lineage {'incomplete' if steps else 'unresolved'}: {_code(reason)}."

    def _input(self, step: Step) -> str:
        return _code(self._graph.label(step.parent)) + (f" ({step.how})" if step.how else "")

    def _inherited_tags(self, place: Place) -> Iterator[str]:
        if inherited := [one for one in self._tags.get(place, ()) if one.step]:
            yield f"Inherits {', '.join(map(self._tag, inherited))}."

    def _tag(self, tagged: TaggedColumn) -> str:
        origin = _code(self._graph.label(tagged.path[0].parent))
        return f"{_code(tagged.tag)}{' (masked)' if tagged.masked else ''} from {origin}"


def unknown_parents(graph: Graph, node_id: str) -> list[str]:
    """The parents that a node's SQL names without `ref`, or that `meta.lineage` declares."""
    known = {*graph.declared_parents(node_id), graph.builder_of(node_id)}
    return [parent for parent in graph.parents(node_id) if parent not in known]


def on_build(build: Build, run: Run | None) -> str:
    rows = build.row_count
    about = "about " if build.row_count_is_estimate else ""
    facts = [
        f"{build.status} at {utc(build.executed_at)}",
        about + count(rows, "row") if rows is not None else None,
        f"by {_code(run.actor)}" if run and run.actor else None,
        f"commit {_code(run.git_commit[:10])}" if run and run.git_commit else None,
        f"run {_code(build.run_id)}",
    ]
    return f"Last build: {', '.join(filter(None, facts))}."


def _listed(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    return ", ".join(unique[:_MOST_NAMES]) + (" and more" if len(unique) > _MOST_NAMES else "")


def _code(text: str) -> str:
    """Inside a code span, nothing that a user wrote is Markdown or HTML."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"
