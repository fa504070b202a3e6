"""SQL and schemas in, column lineage out. Pure: no dbt, no I/O."""
