"""Lineage from outside dbt comes in here.

`sources` and `kafka` give entries: events, declarations, queries. `intake` has them made into reports, with
datasets named by `namespaces`, and writes those to the store.
"""
