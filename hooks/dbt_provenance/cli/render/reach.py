"""The answers of `upstream` and `impact` for a person: a tree of the paths, then what is concerned."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import click
from rich.console import RenderableType
from rich.text import Text

from dbt_provenance.analysis.diagrams import dot, mermaid
from dbt_provenance.analysis.reach import Reach, Reached
from dbt_provenance.cli.output import print_json
from dbt_provenance.cli.render import heading, masked_legend, show, table, text
from dbt_provenance.cli.render.charts import CHART_HEADERS, chart_cells
from dbt_provenance.graph.derivation import has_alternatives, place_of, says_more, sql_of
from dbt_provenance.graph.graph import CONSUMER_KINDS, Place
from dbt_provenance.graph.project import DISPLAY_KINDS, Node
from dbt_provenance.graph.steps import Step
from dbt_provenance.words import count, first_of, one_line

FORMATS = ("selector", "mermaid", "dot")
_MOST_TREE_LINES = 300
_MOST_NAMES = 12
_MOST_DERIVATIONS = 20


def print_reach(reach: Reach, output_format: str) -> None:
    if output_format == "json":
        print_json({**reach.summary(), "nodes": iter(reach.nodes)})
    elif output_format == "selector":
        click.echo(reach.selector)
    elif output_format == "mermaid":
        click.echo(mermaid(reach))
    elif output_format == "dot":
        click.echo(dot(reach))
    elif reach.walk.direction == "upstream":
        show(*_tree(reach), *_derivations(reach), *_origins(reach))
    else:
        show(*_tree(reach), *_consequences(reach))


def _tree(reach: Reach) -> Iterator[Text]:
    lines = _tree_lines(reach)
    yield from islice(lines, _MOST_TREE_LINES)
    if next(lines, None):
        yield text("… The tree goes on. Use --depth to shorten it, or --format json for every step.", "dim")
    if any(step.masking for step in reach.main_steps):
        yield masked_legend()


def _tree_lines(reach: Reach) -> Iterator[Text]:
    """Depth first, without recursion. A place that two paths reach is unfolded once."""
    walk = reach.walk
    branches: dict[Place, dict[Place, list[Step]]] = defaultdict(lambda: defaultdict(list))
    for step in reach.main_steps:
        branches[walk.near(step)][walk.far(step)].append(step)
    unfolded: set[Place] = set()
    pending: list[tuple[Place, Sequence[Step], str, str]] = [(reach.start, (), "", "")]
    while pending:
        place, steps, twig, indent = pending.pop()
        line = Text.assemble((twig, "dim"), _describe(reach, place, steps))
        if place.column is not None and walk.direction == "upstream":
            # A dataset's filters, joins and groupings hang under its first column in the tree.
            for far, leading in branches.pop(Place(place.node), {}).items():
                branches[place][far] += leading
        if not branches[place] or (steps and all(step.effect == "named" for step in steps)):
            yield line
        elif place in unfolded:
            yield line.append("  (see above)", "dim")
        else:
            yield line
            unfolded.add(place)
            for index, (far, leading) in enumerate(reversed(branches[place].items())):
                fork, stem = ("├── ", "│   ") if index else ("└── ", "    ")
                pending.append((far, leading, indent + fork, indent + stem))


def _describe(reach: Reach, place: Place, steps: Sequence[Step]) -> Text:
    graph = reach.graph
    node = graph.nodes[place.node]
    line = text(graph.label(place), "" if steps else "bold")
    notes = [_kind(node)] if node.kind != "model" or node.project else []
    # All that a BI tool reads is reported, so saying it adds nothing.
    own = (
        one._replace(origin="parsed") if graph.nodes[one.child.node].kind in DISPLAY_KINDS else one
        for one in steps
    )
    notes += dict.fromkeys(step.how for step in own if step.how)
    if notes:
        line.append(text(f"  [{'; '.join(notes)}]", "cyan"))
    traced = graph.traced(place)
    # A step's expression is its reader's, so it says nothing of a source.
    leading = steps if reach.walk.direction == "downstream" else ()
    expression = traced.expression if traced else next((step.expression for step in leading), None)
    if traced and has_alternatives(traced):
        line.append("  = one of several expressions", "dim")
    elif expression and expression.rpartition(".")[2].strip('"`') != place.column:
        line.append(text(f"  = {one_line(expression)}", "green"))
    if reason := next((step.reason for step in steps if step.reason), None):
        line.append(text(f"  {one_line(reason)}", "yellow"))
    return line


def _derivations(reach: Reach) -> Iterator[RenderableType]:
    informative = [(place, traced) for place, traced in reach.derivations if says_more(traced)]
    if not informative:
        return
    yield heading("Steps, from inputs to output")
    if len(informative) > _MOST_DERIVATIONS:
        yield text(f"… {len(informative) - _MOST_DERIVATIONS:,} earlier columns are in --format json.", "dim")
    for place, traced in informative[-_MOST_DERIVATIONS:]:
        yield text(reach.graph.label(place))
        for step in traced.steps:
            where = place_of(step)
            sql = text(" ".join(sql_of(step).split()), "green" if step.kind == "value" else "")
            yield Text.assemble("  ", text(where and f"{where}: ", "dim"), sql)


def _origins(reach: Reach) -> Iterator[RenderableType]:
    if not reach.nodes:
        traced = reach.graph.traced(reach.start)
        if traced and traced.reason:
            yield text(f"\nWhere it comes from is not known: {one_line(traced.reason)}.", "yellow")
        else:
            yield (
                "\nNo column feeds it: it is a constant or counts rows." if traced else "\nIt reads nothing."
            )
        return
    yield heading(f"Comes from {count(len(reach.nodes), 'dataset')}, in build order")
    rows = (
        (*_who(reach, one), first_of(one.columns, _MOST_NAMES) if one.certain else "possibly")
        for one in reach.nodes
    )
    yield table(["Name", "Kind", "Owners", "Columns"], rows, optional=["Owners", "Columns"])


def _consequences(reach: Reach) -> Iterator[RenderableType]:
    if not reach.nodes:
        yield "\nNothing reads it."
        return
    datasets = [one for one in reach.nodes if one.node.kind not in CONSUMER_KINDS]
    tests = [one for one in reach.nodes if one.node.kind == "test"]
    others = [one for one in reach.nodes if one.node.kind in CONSUMER_KINDS - {"test", *DISPLAY_KINDS}]
    fields = [one for one in reach.nodes if one.node.kind == "field"]
    groups = {
        "Datasets, in build order": datasets,
        "Exposures and metrics": others,
        "Fields in BI tools": fields,
    }
    for title, group in groups.items():
        if group:
            yield heading(f"{title} ({len(group):,})")
            rows = ((*_who(reach, one), _effect(reach, one)) for one in group)
            yield table(["Name", "Kind", "Owners", "Effect"], rows, optional=["Owners"])
    yield from _dashboards(reach)
    if tests:
        yield heading(f"Tests ({len(tests):,})")
        yield table(["Name", "Effect"], ((one.node.name, _effect(reach, one)) for one in tests))
    if owners := reach.owners:
        yield heading("Whom to tell")
        labels = {owner: [reach.graph.label(Place(node)) for node in owners[owner]] for owner in owners}
        yield table(
            ["Owner", "Of"], ((owner, first_of(names, _MOST_NAMES)) for owner, names in labels.items())
        )
    if datasets:
        yield text("\nAdd --format selector for a dbt selector that rebuilds only these.", "dim")


def _dashboards(reach: Reach) -> Iterator[RenderableType]:
    """A dashboard has a row of its own if only its filters are reached."""
    charts = reach.charts
    listed = {board["node"] for one in charts for board in one.node.details["dashboards"]}
    boards = [one for one in reach.nodes if one.node.kind == "dashboard" and one.node.id not in listed]
    if rows := [(*chart_cells(one.node), _effect(reach, one)) for one in (*charts, *boards)]:
        yield heading(f"Charts and dashboards ({len(rows):,})")
        yield table([*CHART_HEADERS, "Effect"], rows, optional=CHART_HEADERS)


def _who(reach: Reach, reached: Reached) -> tuple[str, str, str]:
    node = reached.node
    return reach.graph.label(Place(node.id)), _kind(node), ", ".join(node.owners)


def _kind(node: Node) -> str:
    return node.kind.replace("_", " ") + (f" in {node.project}" if node.project else "")


def _effect(reach: Reach, reached: Reached) -> Text:
    if not reached.certain:
        return text("may be affected", "yellow")
    columns = first_of(reached.columns, _MOST_NAMES)
    if reached.node.kind in DISPLAY_KINDS and not reached.whole:
        return text("its SQL names the column")
    if reached.node.kind in CONSUMER_KINDS or reach.start.column is None:
        return text(columns or "affected")
    effects = [f"columns: {columns}"] if columns else []
    if reached.whole:
        proven = reach.walk.arrivals[Place(reached.node.id)].certain
        effects.append("its rows" if proven else "the rest may be affected")
    return text("; ".join(effects) or "its SQL names the column")
