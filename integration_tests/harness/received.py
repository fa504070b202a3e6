"""What a receiver would make of the OpenLineage events that it got."""

from collections import defaultdict


def histories(events):
    """Each job's events in the order of their arrival, as (run id, type)."""
    found = defaultdict(list)
    for event in events:
        found[event["job"]["name"]].append((event["run"]["runId"], event["eventType"]))
    return dict(found)


def marquez_edges(event):
    """The column edges that Marquez would keep: both fields must be in the event's schema facets."""

    def columns(dataset):
        return {field["name"] for field in dataset.get("facets", {}).get("schema", {}).get("fields", ())}

    known = {(d["namespace"], d["name"], column) for d in event["inputs"] for column in columns(d)}
    return {
        (source["name"], source["field"], output["name"], name, field["transformationType"])
        for output in event["outputs"]
        for name, field in output.get("facets", {}).get("columnLineage", {}).get("fields", {}).items()
        for source in field["inputFields"]
        if name in columns(output) and (source["namespace"], source["name"], source["field"]) in known
    }
