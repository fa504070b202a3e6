"""The planted incidents, and the healthy histories beside them. The expected origins are model-labelled."""

from dataclasses import dataclass

from benchmarks.why.shop import FIRST_DAYS, PRODUCTS, SOURCES

GOOD_RUNS = 4
_TODAY = FIRST_DAYS + GOOD_RUNS - 1


@dataclass(frozen=True)
class Case:
    """A day is loaded, `sql` and `edits` are applied, and dbt is run. `later` more days and runs follow."""

    name: str
    ask: str
    origin: str | None = None
    """None if nothing should be reported."""
    kind: str | None = None
    sql: tuple[str, ...] = ()
    edits: tuple[tuple[str, str, str], ...] = ()
    """A file, some of its text, and what replaces that."""
    not_loaded: tuple[str, ...] = ()
    dbt: tuple[str, ...] = ("run",)
    later: int = 0
    innocent: str | None = None
    """A dataset that changed too, and must not be named."""


def _tested(model: str, column: str, test: str) -> tuple[str, str, str]:
    tests = f"models:\n  - name: {model}\n    columns:\n      - {{name: {column}, data_tests: [{test}]}}\n"
    return "models/sources.yml", "sources:", f"{tests}sources:"


_LOST_PRODUCTS = "delete from raw.products where id % 4 = 0"
_LOST_REVIEWS = "delete from raw.reviews where id % 10 > 0"
_IN_DOLLARS = "update raw.order_items set price_cents = price_cents / 100"
_NO_COUNTRY = "update raw.customers set country = null where id % 3 = 0"
_NEW_PRODUCTS = (
    f"update raw.order_items set product_id = product_id + {PRODUCTS} where order_id > {_TODAY * 100}"
)
_ONLY_PAID = ("models/kept_orders.sql", "'paid', 'shipped'", "'paid'")
_REVENUE, _COUNTRY, _PAID = "daily_revenue.revenue", "order_report.country", "country_sales.paid"

# fmt: off
INCIDENTS = (
    Case("renamed source column", _REVENUE, "raw.order_items", "schema_change",
         ("alter table raw.order_items rename column price_cents to price",)),
    Case("renamed column behind select *", _PAID, "raw.payments", "schema_change",
         ("alter table raw.payments rename column amount_cents to amount",)),
    Case("retyped source column", _REVENUE, "raw.order_items", "schema_change",
         ("alter table raw.order_items alter quantity type text using quantity || ' pcs'",)),
    Case("dropped source table", _REVENUE, "raw.products", "schema_change", ("drop table raw.products",)),
    Case("nulls in a source", _COUNTRY, "raw.customers", "nulls", (_NO_COUNTRY,)),
    Case("null keys through a left join", _COUNTRY, "raw.orders", "nulls",
         ("update raw.orders set customer_id = null where id % 5 = 0",)),
    Case("lost rows through a left join", _COUNTRY, "raw.customers", "volume",
         ("delete from raw.customers where id % 3 = 0",)),
    Case("nulls in new rows only", _PAID, "raw.payments", "nulls",
         (f"update raw.payments set amount_cents = null where order_id > {_TODAY * 100}",)),
    Case("dimension loses rows in an inner join", _REVENUE, "raw.products", "volume", (_LOST_PRODUCTS,)),
    Case("dimension lacks new keys", _REVENUE, "raw.products", "stale", (_NEW_PRODUCTS,)),
    Case("dimension left out of the run", _REVENUE, "dim_products", "stale",
         (f"insert into raw.products select id + {PRODUCTS}, category, unit_cost from raw.products",
          _NEW_PRODUCTS),
         dbt=("run", "--exclude", "dim_products")),
    Case("duplicate keys fan out an inner join", _REVENUE, "raw.products", "duplicates",
         ("insert into raw.products select * from raw.products where id % 5 = 0",)),
    Case("duplicate keys fan out a left join", _PAID, "raw.customers", "duplicates",
         ("insert into raw.customers select * from raw.customers where id % 8 = 0",)),
    Case("payments repeated under new ids", _PAID, "raw.payments", "duplicates",
         ("insert into raw.payments select -id, order_id, method, amount_cents "
          "from raw.payments where id % 9 = 0",)),
    Case("a table loaded twice", _REVENUE, "raw.order_items", "duplicates",
         ("insert into raw.order_items select * from raw.order_items",)),
    Case("cents become dollars", _REVENUE, "raw.order_items", "value_shift", (_IN_DOLLARS,)),
    Case("cents become dollars in new rows", _REVENUE, "raw.order_items", "value_shift",
         (f"{_IN_DOLLARS} where order_id > {_TODAY * 100}",)),
    Case("a status is spelled anew", _REVENUE, "raw.orders", "value_shift",
         ("update raw.orders set status = 'SHIPPED' where status = 'shipped'",)),
    Case("half of a fact table is lost", "daily_revenue", "raw.orders", "volume",
         ("delete from raw.orders where id % 2 = 0",)),
    Case("edited filter", _REVENUE, "daily_revenue", "code_change",
         edits=(("models/daily_revenue.sql", "revenue >= 0", "revenue >= 100"),)),
    Case("edited filter in a view", _PAID, "stg_orders", "code_change",
         edits=(("models/stg_orders.sql", "}}", "}} where status <> 'paid'"),)),
    Case("edited filter in an ephemeral model", _REVENUE, "order_lines", "code_change", edits=(_ONLY_PAID,)),
    Case("edited expression", _REVENUE, "order_lines", "code_change",
         edits=(("models/order_lines.sql", "items.quantity * items.price", "items.price"),)),
    Case("changed macro", _REVENUE, "stg_items", "code_change",
         edits=(("macros/to_dollars.sql", "100.0", "10.0"),)),
    Case("broken SQL", _REVENUE, "dim_products", "build_failure",
         edits=(("models/dim_products.sql", "category,", "categry,"),)),
    Case("a failing test stops the build", _PAID, "raw.customers", "nulls", (_NO_COUNTRY,),
         (_tested("stg_customers", "country", "not_null"),), dbt=("build",)),
    Case("a fact source stops loading", _REVENUE, "raw.order_items", "stale", not_loaded=("order_items",)),
    Case("a joined source stops loading", _PAID, "raw.payments", "stale", not_loaded=("payments",), later=1),
    Case("an old fault", _REVENUE, "raw.products", "volume", (_LOST_PRODUCTS,), later=3),
    Case("a fault beside a loud lookup", _REVENUE, "raw.order_items", "value_shift",
         (_IN_DOLLARS, _LOST_REVIEWS), innocent="raw.reviews"),
    Case("a fault beside a loud column", _REVENUE, "order_lines", "code_change",
         ("update raw.products set unit_cost = null",), (_ONLY_PAID,), innocent="raw.products"),
    Case("a fault beside an unrelated edit", _REVENUE, "raw.products", "volume", (_LOST_PRODUCTS,),
         (("models/order_lines.sql", "* products.unit_cost", "* products.unit_cost * 9"),),
         innocent="order_lines"),
)

HEALTHY = (
    Case("steady growth", "daily_revenue", later=2),
    Case("a run with no new data", "country_sales", not_loaded=tuple(SOURCES)),
    Case("comments and formatting", _REVENUE,
         edits=(("models/order_lines.sql", "select\n", "-- One row for each item.\nSELECT\n\n"),)),
    Case("a new source column", _PAID, sql=("alter table raw.payments add column note text",)),
    Case("faults that cannot reach the column", _REVENUE,
         sql=(_LOST_REVIEWS, _NO_COUNTRY, "update raw.products set unit_cost = unit_cost * 100")),
)
# fmt: on
