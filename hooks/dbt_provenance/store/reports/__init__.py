"""Lineage from outside dbt in the store. macros/reports/ says what is in force."""
