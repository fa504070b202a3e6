"""The input rows behind given output rows, found by rewriting a model's SQL on demand.

A model is cut into stages (`stages`, `rewriting`, `selects`), each of which numbers its rows and
notes the numbers of the rows that it read. One read-only statement (`statement`) then follows those
numbers upstream. `tracer` runs it, and `recorded` supplies it with the SQL that each build ran.
"""
