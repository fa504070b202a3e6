"""Lineage of a dbt project's nodes: what dbt does around each statement, and schemas down the graph."""
