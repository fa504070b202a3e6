"""The order in which to erase a person's data, so that no step brings back what an earlier one removed."""

import shlex
from collections.abc import Sequence

from dbt_provenance.analysis.reach import selector_for
from dbt_provenance.analysis.subject.answer import ErasureStep, Gap, Holding, Site
from dbt_provenance.graph.graph import Graph
from dbt_provenance.words import count


def erasure_plan(graph: Graph, holdings: Sequence[Holding], gaps: Sequence[Gap]) -> list[ErasureStep]:
    """Sources, then what is built from them, then kept builds, and last what a person must look at."""
    found = {holding.site: holding for holding in holdings}
    sites = list(dict.fromkeys([*found, *(gap.site for gap in gaps)]))
    copies = [site for site in sites if site.kept_run_id]
    # A table that was reached by a join refers to one reached before it, so its rows go first.
    roots = [site for site in reversed(sites) if not site.kept_run_id and not graph.parents(site.node)]
    built = [site for site in sites if site not in copies and site not in roots]
    built.sort(key=lambda site: (graph.levels[site.node], site.node))
    steps = [_step(graph, site, found.get(site)) for site in (*roots, *built, *copies)]
    return sorted(filter(None, steps), key=lambda step: step.action == "review")


def _step(graph: Graph, site: Site, holding: Holding | None) -> ErasureStep | None:
    if site.kept_run_id:
        if holding is None and site.node not in graph.nodes:
            return _review(site)
        return ErasureStep(
            site, "drop", f"Drop the copy of {site.name}.", f"drop table if exists {site.quoted};"
        )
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
        return ErasureStep(
            site,
            "edit_seed",
            f"Remove {rows} from {node.path}, and load it.",
            f"dbt seed {_select(graph, site)}",
        )
    why = (
        ", which a run would not remove"
        if graph.parents(site.node)
        else ", and from the system that loads it"
    )
    delete = f"delete from {site.quoted} where {holding.condition};"
    return ErasureStep(site, "delete", f"Delete {rows} from {site.name}{why}.", delete)


def _select(graph: Graph, site: Site) -> str:
    """A bare name may also be a folder's, and a full refresh of all that is in it would lose history."""
    return f"--select {shlex.quote(selector_for(graph, [site.node]))}"


def _review(site: Site) -> ErasureStep:
    return ErasureStep(site, "review", f"Check {site.name} by hand.")
