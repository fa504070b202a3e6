"""`Node.details`: the small facts that only one kind of node has. Facts that are absent are left out.

| Kind | Keys |
|---|---|
| model | `version`, `latest_version`, `access`, `group`, `contract`, `primary_key`, `build_keys` |
| snapshot | `build_keys`: the settings that name its columns |
| source | `freshness` |
| test | `test`, `attached_node`, `column`, `severity`, `arguments`, `where`, `failures` |
| function | `fqn`, `arguments` (their names, in order), `overloads` (the same of each) |
| exposure | `type`, `url`, `maturity`, `label` |
| semantic_model | `entities`, `dimensions`, `measures` (each name to its SQL), `measure_reads`, `label` |
| metric | `type`, `measures`, `metrics`, `expression`, `filters`, `label` |
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from dbt_provenance.graph.project import Kind, Relation

Entry = Mapping[str, Any]
"""One resource of a manifest."""
_KEY_SETTINGS = (
    *("unique_key", "event_time", "updated_at", "check_cols", "merge_update_columns", "indexes"),
    *("partition_by", "partitioned_by", "cluster_by", "liquid_clustered_by", "order_by", "sort", "dist"),
)


def dependencies_of(entry: Entry) -> Sequence[str]:
    """As dbt lists them: some twice, and some that are no nodes of ours."""
    return (entry.get("depends_on") or {}).get("nodes") or ()


def details_of(kind: Kind, entry: Entry, parents: Sequence[str]) -> dict[str, Any]:
    facts = _test(entry, parents) if kind == "test" else _READERS[kind](entry) if kind in _READERS else {}
    return {key: value for key, value in facts.items() if value}


def _model(entry: Entry) -> dict[str, Any]:
    return {
        **_pick(entry, "version", "latest_version", "access", "group", "primary_key"),
        "contract": (entry.get("contract") or {}).get("enforced"),
        **_build_keys(entry),
    }


def _build_keys(entry: Entry) -> dict[str, Any]:
    config = entry.get("config") or {}
    return {"build_keys": [config[key] for key in _KEY_SETTINGS if config.get(key)]}


def _source(entry: Entry) -> dict[str, Any]:
    limits = entry.get("freshness") or {}
    counts = ((limits.get(key) or {}).get("count") for key in ("warn_after", "error_after"))
    return {"freshness": any(count is not None for count in counts)}


def _test(entry: Entry, parents: Sequence[str]) -> dict[str, Any]:
    config = entry.get("config") or {}
    generic = entry.get("test_metadata") or {}
    arguments = generic.get("kwargs") or {}
    is_unit = entry.get("resource_type") == "unit_test"
    return {
        "test": "unit" if is_unit else generic.get("name", "singular"),
        "attached_node": entry.get("attached_node") or _tested(arguments.get("model"), parents),
        "column": _unquoted(entry.get("column_name")),
        "severity": str(config.get("severity") or "error").lower(),
        "arguments": {key: value for key, value in arguments.items() if key != "model"},
        "where": config.get("where"),
        "failures": entry.get("alias") and [entry.get("database"), entry.get("schema"), entry["alias"]],
    }


def _tested(model_argument: Any, parents: Sequence[str]) -> str | None:
    """dbt attaches no node to a test on a source, whose `model` argument then names it."""
    if len(parents) == 1:
        return parents[0]
    for parent in parents:
        if parent.startswith("source."):
            source, _, table = parent.split(".", 2)[2].partition(".")
            if f"source('{source}', '{table}')" in str(model_argument):
                return parent
    return None


def _unquoted(column: str | None) -> str | None:
    if column and len(column) > 2 and column[0] == column[-1] and column[0] in '"`':
        return column[1:-1]
    return column


def _function(entry: Entry) -> dict[str, Any]:
    return {
        "fqn": Relation(entry.get("database"), entry["schema"], entry.get("alias") or entry["name"]).fqn,
        "arguments": [argument["name"] for argument in entry.get("arguments") or ()],
        "overloads": [
            [one["name"] for one in each.get("arguments") or ()] for each in entry.get("overloads") or ()
        ],
    }


def _exposure(entry: Entry) -> dict[str, Any]:
    return _pick(entry, "type", "url", "maturity", "label")


def _semantic_model(entry: Entry) -> dict[str, Any]:
    elements = {
        part: {element["name"]: element.get("expr") or element["name"] for element in entry.get(part) or ()}
        for part in ("entities", "dimensions", "measures")
    }
    default_time = (entry.get("defaults") or {}).get("agg_time_dimension")
    reads = {measure["name"]: _required_by(measure, default_time) for measure in entry.get("measures") or ()}
    return {**elements, "measure_reads": reads, "label": entry.get("label")}


def _required_by(measure: Entry, default_time: str | None) -> list[str]:
    """The dimensions and entities that a measure cannot be computed without."""
    window = measure.get("non_additive_dimension") or {}
    names = [measure.get("agg_time_dimension") or default_time, window.get("name")]
    return [name for name in dict.fromkeys([*names, *(window.get("window_groupings") or ())]) if name]


def _metric(entry: Entry) -> dict[str, Any]:
    parameters = entry.get("type_params") or {}
    measures = [parameters.get("measure"), *(parameters.get("input_measures") or ())]
    metrics = [parameters.get("numerator"), parameters.get("denominator"), *(parameters.get("metrics") or ())]
    aggregation = parameters.get("metric_aggregation_params") or {}
    return {
        **_pick(entry, "type", "label"),
        "measures": list(dict.fromkeys(measure["name"] for measure in measures if measure)),
        "metrics": list(dict.fromkeys(metric["name"] for metric in metrics if metric)),
        "expression": parameters.get("expr") or aggregation.get("expr"),
        "filters": list(dict.fromkeys(_filters([entry, *measures, *metrics]))),
    }


def _filters(holders: Sequence[Entry | None]) -> Iterator[str]:
    for holder in filter(None, holders):
        for where in (holder.get("filter") or {}).get("where_filters") or ():
            yield where["where_sql_template"]


def _pick(entry: Entry, *keys: str) -> dict[str, Any]:
    return {key: entry.get(key) for key in keys}


_READERS: dict[Kind, Callable[[Entry], dict[str, Any]]] = {
    "model": _model,
    "source": _source,
    "function": _function,
    "snapshot": _build_keys,
    "exposure": _exposure,
    "semantic_model": _semantic_model,
    "metric": _metric,
}
