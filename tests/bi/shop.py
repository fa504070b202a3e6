"""A small graph, and what a BI tool's content adds to it, without a store."""

from dbt_provenance.analysis.reach import impact
from dbt_provenance.exchange.bi.displays import resolve
from dbt_provenance.exchange.bi.matching import TableMatcher
from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.graph.dashboards import with_dashboards
from dbt_provenance.graph.names import resolve as place_named
from dbt_provenance.graph.project import Relation
from tests.graph.builders import GraphBuilder

HOME = Home("shop/db/s", "postgres", "postgres://db:5432", "db", "s")
ORDERS = ("id", "customer_id", "day", "status", "amount", "note")
CUSTOMERS = ("id", "email", "country")


def shop():
    """The marts `db.s.orders` and `db.s.customers`, and a source that is also a table named orders."""
    builder = GraphBuilder().source("raw", *ORDERS, *CUSTOMERS[1:], docs={"email": {"tags": ("pii",)}})
    builder.source("app_orders", "id", "status", "cents", relation=Relation("db", "app", "orders"))
    builder.add("orders", {column: f"raw.{column}" for column in ORDERS})
    return builder.add("customers", {column: f"raw.{column}" for column in CUSTOMERS})


def shown_in(*contents, builder=None, home=HOME, **options):
    graph = (builder or shop()).build()
    catalog = TableMatcher(graph, home, **options)
    return with_dashboards(
        graph, [one for content in contents for one in resolve("t", content, catalog).displays]
    )


def reached(graph, name, kinds=("chart",)):
    """Their names, with `?` after one that only may be affected, and `~` after one that only names it."""
    nodes = (one for one in impact(graph, place_named(graph, name)).nodes if one.node.kind in kinds)
    return {one.node.name + ("?" if not one.certain else "" if one.whole else "~") for one in nodes}


def reads(graph, chart):
    """The columns of the marts that reach a chart, marked as by `reached`."""
    columns = [*(f"orders.{one}" for one in ORDERS), *(f"customers.{one}" for one in CUSTOMERS)]
    return {
        column + name.removeprefix(chart)
        for column in columns
        for name in reached(graph, column)
        if name.rstrip("?~") == chart
    }
