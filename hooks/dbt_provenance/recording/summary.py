"""The words of the one line that follows a run."""

from collections.abc import Iterator

from dbt_provenance.graph.runs import RunRecord
from dbt_provenance.store.store import Store
from dbt_provenance.words import count


def log_phrase(record: RunRecord, store: Store | None) -> str:
    if store is None:
        return "nothing logged (`dbt-provenance record` can log it later)"
    numbers = {"build": len(record.builds), "check": len({check.check_id for check in record.checks})}
    logged = " and ".join(count(number, noun) for noun, number in numbers.items() if number)
    return f"logged {logged or 'the run'} in {store.schema}"


def lineage_phrase(record: RunRecord) -> Iterator[str]:
    traced = [
        found for node_id, found in record.lineage.items() if node_id.startswith(("model.", "snapshot."))
    ]
    columns = [column for found in traced for column in found.columns]
    unresolved = sum(column.status != "resolved" for column in columns)
    models = sum(found.status != "resolved" for found in traced)
    if models:
        yield (
            f"traced {count(len(columns), 'column')}, {unresolved:,} unresolved in {count(models, 'model')} "
            "(`dbt-provenance extract` says why)"
        )
    elif traced:
        yield f"traced {count(len(columns), 'column')}, 0 unresolved"
