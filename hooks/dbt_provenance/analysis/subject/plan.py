"""The order in which to erase a person's data, so that no step brings back what an earlier one removed."""

import shlex
from collections.abc import Sequence

from dbt_provenance.analysis.reach import selector_for
from dbt_provenance.analysis.subject.answer import CoverageGap, ErasureStep, Holding, Site
from dbt_provenance.analysis.subject.copies import FAILURES, KEPT_BUILD
from dbt_provenance.graph.graph import Graph
from dbt_provenance.tracing.project.compiled import is_read_from_file
from dbt_provenance.warehouses import Engine, verbatim
from dbt_provenance.words import count


def erasure_plan(
    engine: Engine, graph: Graph, holdings: Sequence[Holding], gaps: Sequence[CoverageGap]
) -> list[ErasureStep]:
    """Sources, then what is built from them, then copies, and last what a person must look at."""
    found = {holding.site: holding for holding in holdings}
    doubted = dict.fromkeys(gap.site for gap in gaps)
    stale = {gap.site for gap in gaps if gap.has_unknown_keys and gap.site.kind == "incremental"}
    sites = list(dict.fromkeys([*found, *doubted]))
    copies = [site for site in sites if site.kind in (KEPT_BUILD, FAILURES)]
    # A table that was reached by a join refers to one reached before it, so its rows go first.
    roots = [site for site in reversed(sites) if site not in copies and not graph.parents(site.node)]
    built = [site for site in sites if site not in copies and site not in roots]
    built.sort(key=lambda site: (graph.levels[site.node], site.node))
    planned = (
        _step(engine, graph, site, None if site in stale else found.get(site)) for site in (*roots, *built)
    )
    steps = list(filter(None, planned))
    # A deletion removes only the rows that were found.
    steps += [_review(step.site) for step in steps if step.action == "delete" and step.site in doubted]
    steps += [
        _drop(engine, site) if site in found or site.node in graph.nodes else _review(site) for site in copies
    ]
    return sorted(steps, key=lambda step: step.action == "review")


def _drop(engine: Engine, site: Site) -> ErasureStep:
    drop = engine.sql("drop table if exists :dropped", dropped=verbatim(site.quoted or ""))
    return ErasureStep(
        site, "drop", f"Drop the {'copy of ' if site.kind == KEPT_BUILD else ''}{site.name}.", f"{drop};"
    )


def _step(engine: Engine, graph: Graph, site: Site, holding: Holding | None) -> ErasureStep | None:
    node = graph.nodes[site.node]
    if site.kind == "view":
        return None
    if node.kind == "model" and site.kind != "incremental":
        return ErasureStep(site, "rebuild", f"Build {site.name} again.", f"dbt run {_select(graph, site)}")
    if site.kind == "incremental" and not (holding and holding.is_certain):
        instruction = f"Build {site.name} from scratch, which also loses rows that its inputs no longer have."
        return ErasureStep(site, "rebuild", instruction, f"dbt run {_select(graph, site)} --full-refresh")
    if holding is None or not holding.is_certain:
        return _review(site)
    rows = count(holding.row_count, "row")
    if site.kind == "seed":
        instruction = f"Remove {rows} from {node.path}, and load it."
        return ErasureStep(site, "edit_seed", instruction, f"dbt seed {_select(graph, site)}")
    if is_read_from_file(node):
        return ErasureStep(site, "delete", f"Remove {rows} from {site.quoted}, which SQL can only read.")
    is_built = bool(graph.parents(site.node))
    why = ", which a run would not remove" if is_built else ", and from the system that loads it"
    parts = {"holder": verbatim(site.quoted or ""), "picked": verbatim(holding.condition)}
    delete = engine.sql("delete from :holder where :picked", **parts) + ";"
    return ErasureStep(site, "delete", f"Delete {rows} from {site.name}{why}.", delete)


def _select(graph: Graph, site: Site) -> str:
    """A bare name may also be a folder's, and a full refresh of all that is in it would lose history."""
    return f"--select {shlex.quote(selector_for(graph, [site.node]))}"


def _review(site: Site) -> ErasureStep:
    return ErasureStep(site, "review", f"Check {site.name} by hand.")
