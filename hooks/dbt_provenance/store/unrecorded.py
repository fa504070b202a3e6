"""The runs that the macros logged and Python has not recorded, and the column lineage that they outdated."""

from operator import itemgetter

from dbt_provenance.iterables import grouped
from dbt_provenance.store.store import Store, as_utc
from dbt_provenance.words import count, first_of, utc

_RUNS = """
    select run_id, environment, command, ended_at, is_recorded from runs
    where run_id = :known or environment = :environment and (
      not is_recorded or ended_at = (select max(ended_at) from runs where environment = :environment)
    )
"""
_CODE_BUILT = """
    select
      built.node_id, max(built.execution_ts) as built_at,
      max(case when run.is_recorded then built.execution_ts end) as recorded_at
    from provenance_log as built
    join runs as run on run.run_id = built.run_id
    where built.environment = :environment and built.status = 'success'
      and built.node_id in (
        select node_id from provenance_log
        where run_id in (select run_id from runs where environment = :environment and not is_recorded)
      )
      and built.node_id in (
        select node_id from graph_history where environment = :environment and valid_to is null
      )
    group by built.node_id, built.transformation_id
"""
_REMEDY = "`dbt-provenance record`"


def outdated_lineage(store: Store, run_in_target: tuple[str, str] | None = None) -> str | None:
    """A warning, if dbt has done something that the column lineage does not show yet.

    `run_in_target` is the id and the end of the run whose artifacts are in the target folder.
    """
    run_id, ended_at = run_in_target or ("", None)
    runs = store.select(_RUNS, known=run_id)
    ended = [run for run in runs if run["ended_at"] and run["environment"] == store.environment]
    ended.sort(key=lambda run: run["ended_at"])
    is_unknown = all(run["run_id"] != run_id for run in runs)
    if ended_at and is_unknown and not (ended and ended[-1]["ended_at"] > as_utc(ended_at)):
        return (
            "The target folder holds a later run than the lineage does. "
            f"If it is this target's, run {_REMEDY}."
        )
    if all(run["is_recorded"] for run in ended):
        return None
    if not (last := ended[-1])["is_recorded"]:
        return (
            f"The column lineage is older than the last run (dbt {last['command']} at "
            f"{utc(last['ended_at'])}). Run {_REMEDY}."
        )
    if names := [node_id.split(".", 2)[-1] for node_id in _built_from_untraced_code(store)]:
        return (
            f"The column lineage of {count(len(names), 'model')} is older than the code that last built: "
            f"{first_of(names)}. That run was not recorded, so build again and run {_REMEDY}."
        )
    return None


def _built_from_untraced_code(store: Store) -> list[str]:
    versions = grouped(store.select(_CODE_BUILT), itemgetter("node_id"))
    outdated = []
    for node_id, rows in sorted(versions.items()):
        traced = max((row["recorded_at"] for row in rows if row["recorded_at"]), default=None)
        if traced is None or max(rows, key=lambda row: row["built_at"])["recorded_at"] != traced:
            outdated.append(node_id)
    return outdated
