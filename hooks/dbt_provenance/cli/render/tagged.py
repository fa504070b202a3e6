"""What `tagged` prints for a person."""

from collections.abc import Iterator

from rich.console import RenderableType

from dbt_provenance.cli.render import heading, table
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.tags import Spread, TaggedColumn
from dbt_provenance.words import count, one_line

_MOST_HOPS_SHOWN = 6


def tagged_report(graph: Graph, spread: Spread) -> Iterator[RenderableType]:
    datasets = {one.place.node for one in spread.columns}
    yield f"{spread.tag} is on {count(len(spread.columns), 'column')} of {count(len(datasets), 'dataset')}.\n"
    rows = ((graph.label(one.place), one.how, _path(graph, one)) for one in spread.columns)
    yield table(["Column", "How", "From"], rows)
    if spread.cleared:
        yield heading("Cleared")
        yield table(["Column", "Reason"], ((graph.label(place), why) for place, why in spread.cleared))
    if spread.untraced:
        yield heading("May also carry it: these read a tagged column, and their lineage is unresolved")
        reasons = {
            graph.label(Place(step.child.node)): one_line(step.reason or "") for step in spread.untraced
        }
        yield table(["Dataset", "Reason"], reasons.items())


def _path(graph: Graph, tagged: TaggedColumn) -> str:
    hops = [graph.label(step.parent) for step in tagged.path]
    if len(hops) > _MOST_HOPS_SHOWN:
        hops[1 : 2 - _MOST_HOPS_SHOWN] = ["…"]
    return " → ".join(hops)
