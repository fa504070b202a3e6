"""How the server uses a DuckDB store without ever opening its file, which would lock dbt out.

Whoever has the file open anyway (a dbt run, or a command) takes in what the server has left in the `spool`,
and then brings the Parquet copy up to date (`writer`). The server reads that copy (`replica`).
"""
