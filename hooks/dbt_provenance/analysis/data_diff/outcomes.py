"""How each relation was last built. A stale or empty one would give a false answer."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from dbt_provenance.analysis.data_diff.request import LastBuild, NotComparableError, Target
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.placeholders import PLACEHOLDER
from dbt_provenance.graph.project import MERGE_SETTINGS, Node
from dbt_provenance.store.store import Store

_LATEST = """
    select
      latest.node_id as node, latest.run_id as run, status, build_mode, execution_ts,
      versions.raw_code as code, versions.config as built_config, versions.uses as built_uses,
      own.compiled_sql as built_sql
    from (
      select
        node_id, run_id, status, build_mode, execution_ts, transformation_id,
        row_number() over (partition by dataset_fqn order by execution_ts desc) as recency
      from provenance_log where dataset_fqn in (:keys) and status <> 'skipped'
    ) as latest
    left join transformation_log as versions on versions.transformation_id = latest.transformation_id
    left join transformation_log as own
      on own.transformation_id = latest.transformation_id and own.run_id = latest.run_id
    where recency = 1
"""
_COMMANDS = "select run_id, command_line from run_events where run_id in (:keys) and command_line is not null"
_SOURCE_ROWS = """
    select run_id, node_id, row_count from source_reads
    where run_id in (:keys) and row_count is not null and not row_count_is_estimate
"""


def logged_outcomes(store: Store, nodes: Iterable[Node]) -> dict[str, LastBuild]:
    """Nothing where there is no log, or we may not read it."""
    try:
        builds = list(store.select_among(_LATEST, filter(None, (node.fqn for node in nodes))))
        runs = [row["run"] for row in builds]
        reads = list(store.select_among(_SOURCE_ROWS, runs))
        commands = {row["run_id"]: row["command_line"] for row in store.select_among(_COMMANDS, runs)}
    except WarehouseError:
        return {}
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for row in reads:
        counts[row["run_id"]][row["node_id"]] = int(row["row_count"])
    return {
        row["node"]: LastBuild(
            row["status"],
            row["build_mode"],
            at=row["execution_ts"],
            is_full_refresh="--full-refresh" in commands.get(row["run"], "").split(),
            compiled=row["built_sql"],
            code=row["code"],
            config=json.loads(row["built_config"] or "null"),
            uses=json.loads(row["built_uses"] or "{}"),
            source_rows=counts[row["run"]],
        )
        for row in builds
    }


def require_current(
    branch: Target, node: Node, outcome: LastBuild | None, log: Mapping[str, LastBuild], above: Iterable[Node]
) -> None:
    """Refuse a relation that the branch's code has not built. `above` are the changed datasets upstream."""
    if outcome is None:
        return
    if outcome.status != "success":
        raise NotComparableError(
            f"its last build {'was skipped' if outcome.status == 'skipped' else 'failed'}"
        )
    if outcome.mode in ("empty", "clone"):
        raise NotComparableError("it is a clone" if outcome.mode == "clone" else "it was built with --empty")
    if any(_differ(built, current) for built, current in _logic(branch, node, outcome)):
        raise NotComparableError("it has not been built since it was edited")
    if node.materialization == "view" or outcome.at is None:
        return
    for parent in above:
        if (later := log.get(parent.id)) and later.at and later.at > outcome.at:
            raise NotComparableError(f"it has not been built since {parent.name} was")


def _logic(branch: Target, node: Node, outcome: LastBuild) -> Iterator[tuple[str, str]]:
    """Its code, macros and settings, as built and as they are. The log omits settings made in the code."""
    for key, built in {node.id: outcome.code, **outcome.uses}.items():
        current = branch.nodes[key].code if key in branch.nodes else branch.macro_code(key)
        if built and current:
            yield built, current
    if outcome.config:
        for name in (name for name in ("materialized", *MERGE_SETTINGS) if name not in node.code):
            yield str(outcome.config.get(name) or ""), str(node.config.get(name) or "")


def _differ(built: str, current: str) -> bool:
    """In the log, asterisks stand for any word that is also a secret."""
    pattern = r"\S+".join(map(re.escape, re.split(r"\*{5,}", " ".join(built.split()))))
    return not (re.fullmatch(pattern, " ".join(current.split())) or PLACEHOLDER.search(built + current))
