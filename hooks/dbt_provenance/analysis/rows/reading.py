"""How `rows` and `subject` read users' own tables."""

from dbt_provenance.errors import ProvenanceError, WarehouseError
from dbt_provenance.graph.project import Node
from dbt_provenance.store.warehouse import Row, Warehouse

_ADAPTERS = ("duckdb", "postgres")


def require_supported(warehouse: Warehouse, command: str) -> None:
    if warehouse.adapter_type not in _ADAPTERS:
        raise ProvenanceError(f"`{command}` works on DuckDB and Postgres, not on {warehouse.adapter_type}.")


def quoted_name(warehouse: Warehouse, node: Node) -> str | None:
    """A node's relation as SQL. dbt's own spelling comes first, since a source may be a file."""
    return node.quoted or (warehouse.render(node.relation) if node.relation else None)


def read_only(warehouse: Warehouse, sql: str, *postgres_settings: str) -> list[Row]:
    """A query's rows. It has a transaction to itself, so that a refusal leaves the connection usable."""
    with warehouse.transaction():
        if warehouse.adapter_type == "postgres":
            settings = (f"set local {setting}" for setting in postgres_settings)
            warehouse.execute("; ".join(["set transaction read only", *settings]))
        return warehouse.query(sql)


def cause_of(error: WarehouseError) -> str:
    """The warehouse's reason, without its quotation of our rewritten SQL."""
    return " ".join(str(error).partition("LINE ")[0].split())
