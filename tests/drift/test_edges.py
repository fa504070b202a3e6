from dbt_provenance.analysis.drift.shapes import column_edge_change
from dbt_provenance.graph.lineage import Input, Lineage, TracedColumn

AMOUNT = Input("db.raw.orders", "amount", "DIRECT", "IDENTITY")
PRICE = Input("erp.catalogue", "price", "DIRECT", "IDENTITY")


def total_of(*inputs):
    return Lineage("resolved", columns=(TracedColumn("total", "resolved", inputs),))


def test_a_new_input_is_a_change_unless_the_user_declared_it():
    before = total_of(AMOUNT)
    assert column_edge_change(before, total_of(AMOUNT, PRICE), None) == "has new inputs for total"
    assert column_edge_change(before, total_of(AMOUNT, PRICE._replace(origin="declared")), None) == ""
