"""Lineage from outside dbt in the store. macros/reports/ defines the tables, and what is in force."""
