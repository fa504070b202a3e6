"""Takes out of a model's SQL what dbt and this package put there, leaving the logic of a full build."""

from sqlglot import exp

from dbt_provenance.analysis.rows.stages import TableName, table_name


def drop_incremental_filters(query: exp.Expr, own: TableName, dialect: str) -> None:
    """Drop each condition that reads the model's own table, such as `id > (select max(id) from this)`."""
    for where in list(query.find_all(exp.Where)):
        condition = where.this.unnest()
        for term in list(condition.flatten()) if isinstance(condition, exp.And) else [condition]:
            if any(table_name(table, dialect) == own for table in term.find_all(exp.Table)):
                term.replace(exp.true())


def drop_stamping(query: exp.Expr) -> None:
    """Undo those parts of `with_audit_columns` that read whole rows or earlier builds. None decides a row."""
    for select in list(query.find_all(exp.Select)):
        joins = select.args.get("joins") or []
        if any(_is_restamping(join) for join in joins):
            select.set("expressions", [exp.Star()])
        select.set("joins", [join for join in joins if not (_is_restamping(join) or _is_previous(join))])
        for stamp in select.expressions:
            if stamp.alias == "_row_hash":
                stamp.set("this", exp.cast(exp.null(), "text"))
            elif stamp.alias in ("_created_at", "_created_by_job"):
                for column in list(stamp.find_all(exp.Column)):
                    if column.name == f"_previous{stamp.alias}":
                        column.replace(exp.null())


def _is_restamping(join: exp.Join) -> bool:
    return isinstance(join.this, exp.Lateral) and join.this.alias == "restamped"


def _is_previous(join: exp.Join) -> bool:
    return any(alias.alias == "_previous_rank" for alias in join.find_all(exp.Alias))
