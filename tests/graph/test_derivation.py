"""Steps as they are stored, read back and compared."""

import json
from dataclasses import replace
from datetime import datetime

from dbt_provenance import trace_sql
from dbt_provenance.analysis.comparison import compare_graphs
from dbt_provenance.analysis.history import HistoryChange
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.project import Node
from dbt_provenance.store.graph_facets import lineage_facet, lineage_from_rows
from dbt_provenance.web.edition import WITHHELD, Edition
from dbt_provenance.web.viewer import _screened

NODE = Node("m", "model", "m")
SUMS = """with a as (select id, {}(amount) as x from t where kind = '{}' group by id)
    select t.id, coalesce(a.x, 0) as total from t left join a using (id)"""


def stored(aggregate="sum", kind="fee", as_format_1=False):
    traced = trace_sql(SUMS.format(aggregate, kind), "duckdb", {"t": {"id": "", "amount": "", "kind": ""}})
    rows = lineage_facet(NODE, traced, "t1", ()).rows
    [trace] = rows["trace_versions"]
    tables = ("column_trace_versions", "column_edge_versions", "step_versions")
    columns, edges, steps = ([tuple(row.values()) for row in rows[table]] for table in tables)
    if as_format_1:
        del trace["details"]["has_steps"]
        trace["row_logic"], columns, steps = "old", [(*column[:-1], "old") for column in columns], []
    return traced, lineage_from_rows(
        {**trace, "details": json.dumps(trace["details"])}, columns, edges, steps
    )


def graph_of(lineage):
    return Graph({"m": NODE}, (), {"m": {"id": "int", "total": "int"}}, {"m": lineage})


def differences(before, after):
    return [one[1:] for one in compare_graphs(graph_of(before[1]), graph_of(after[1]))]


def test_steps_come_back_as_they_were_traced():
    traced, read = stored()
    assert [column.steps for column in read.columns] == [column.steps for column in traced.columns]
    assert (read.steps, len(read.columns[1].steps)) == (traced.steps, 5)


def test_a_comparison_names_the_step_that_differs():
    assert differences(stored(), stored("max")) == [
        ("total", "recomputed", "a: x = sum(amount)", "a: x = max(amount)")
    ]
    assert differences(stored(), stored(kind="tax")) == [
        (None, "rows_changed", "a: WHERE kind = 'fee'", "a: WHERE kind = 'tax'")
    ]


def test_lineage_of_format_1_does_not_look_changed():
    assert differences(stored(as_format_1=True), stored()) == []


def test_a_restricted_reader_sees_no_step():
    edition = Edition(graph_of(stored()[1]), hidden=())
    lineage = edition.graph.lineage["m"]
    assert [lineage.steps, *(column.steps for column in lineage.columns)] == [(), (), ()]
    change = HistoryChange("r", datetime(2025, 1, 1), "derivation", "+ WHERE x = 1", ("WHERE x = 1",))
    assert _screened(edition, change) == replace(change, diff=WITHHELD, added=())
