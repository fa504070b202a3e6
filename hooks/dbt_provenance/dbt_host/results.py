"""dbt's results in the shape that the macro `finish_run` reads, for runs whose hooks did not log them."""

from collections.abc import Iterable, Mapping
from datetime import timezone
from typing import Any

from dbt_provenance.store.store import as_utc

Result = dict[str, Any]

_SECTIONS = ("nodes", "sources", "unit_tests")


def results_from_artifact(artifact: Mapping[str, Any], manifest: Mapping[str, Any]) -> list[Result]:
    """From run_results.json or sources.json."""
    return _with_nodes((_from_entry(entry) for entry in artifact["results"]), manifest)


def results_from_events(events: Iterable[Any], manifest: Mapping[str, Any]) -> list[Result]:
    """From dbt's NodeFinished events. A microbatch model's last one is for the whole model."""
    latest = {event.node_info.unique_id: event for event in events}
    return _with_nodes(map(_from_event, latest.values()), manifest)


def _from_entry(entry: Mapping[str, Any]) -> Result:
    timing = [
        {
            moment: as_utc(step[moment]) if step.get(moment) else None
            for moment in ("started_at", "completed_at")
        }
        for step in entry.get("timing") or ()
    ]
    return {
        **entry,
        "timing": timing,
        "message": entry.get("message") or entry.get("error"),
        "execution_time": entry.get("execution_time") or 0.0,
        "max_loaded_at": as_utc(entry["max_loaded_at"]) if entry.get("max_loaded_at") else None,
    }


def _from_event(event: Any) -> Result:
    result = event.run_result
    response = dict(result.adapter_response.items())
    if isinstance(response.get("rows_affected"), float):
        response["rows_affected"] = int(response["rows_affected"])
    timing = [
        {moment: getattr(step, moment).ToDatetime(timezone.utc) for moment in ("started_at", "completed_at")}
        for step in result.timing_info
    ]
    return {
        "unique_id": event.node_info.unique_id,
        "status": result.status,
        "timing": timing,
        "message": result.message,
        "execution_time": result.execution_time,
        "adapter_response": response,
        "failures": result.num_failures if result.status in ("pass", "warn", "fail") else None,
    }


def _with_nodes(results: Iterable[Result], manifest: Mapping[str, Any]) -> list[Result]:
    found = []
    for result in results:
        node_id = result["unique_id"]
        section = next((name for name in _SECTIONS if node_id in manifest.get(name, ())), None)
        if section:
            found.append({**result, "node": manifest[section][node_id]})
    return found
