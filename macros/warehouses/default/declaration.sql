{#
  What every warehouse is taken to do, until its own declaration says otherwise. `{}` stands for the argument.

  Names:
  title               Its name in messages. A warehouse without one is unknown to us.
  like                The adapter whose declaration and macros this one starts from.
  upper_case_names    Whether it holds a name that is not quoted in upper case.
  quote_in_name       How the closing quote of a name is written inside it.
  name_bytes          The longest name of a relation.

  Values:
  types               Its name for each type that our tables use. Without them, dbt's type macros are asked.
  text_escapes        Pairs of what to replace in a text, and with what, in turn.
  text_literal        A text that is not plain, after that.
  text_pattern        A regular expression for a string in users' SQL.
  text_bytes          The longest value of a text column, or 0 for no limit that matters.
  plain_values        Pairs of a pattern for a type that cannot be hashed, grouped or cast to text, and the SQL for a value that can.
  time_literal        A time in UTC, from ISO text.
  time_as_text        One of the store's times as ISO text, to the microsecond.
  epoch_seconds       A date or time as seconds since 1970, in UTC if it has no zone. Without it, dbt's `datediff` is used.
  seconds_since       The seconds from one of the store's times until now. Without it, dbt's `datediff` is used.

  Statements:
  statement_bytes     The most that one request may hold.
  joins_statements    Whether one request may hold several statements.
  autocommits         Whether a statement that is sent outside a transaction commits.
  catches_errors      Whether our macros can survive a refused statement without Python.
  transactional_ddl   Whether creating and replacing tables can be rolled back.
  resume_transaction  What opens a model's transaction again after a pre-hook has committed, if the adapter does not.

  The lineage schema:
  create_schema       The statement that creates a schema. `{schema}` is its name without the database.
  table_options       What follows the columns in `create table`.
  reshapes_views      Whether `create or replace view` may add columns.
  has_roles           Whether there is anyone to grant to. One project often targets warehouses with and without.
  has_grants          Whether it grants, and tells of, privileges as the `grants` setting and `may_write` write them.
  recursive_union     Whether it has `with recursive ... union`, in which a row that was found before ends a cycle.
  json_items          What follows a table in `from` to give an `item` for each object of a JSON list.
  json_field          The text of one field of that `item`.
  deleting_needs      What the lineage schema needs for `delete` to work, if it may not.

  The catalog:
  catalog             A query for the relations of the database `{}`, as `list_relations` gives them. Without
                      one, dbt's own cache of relations is asked.
  catalog_is_local    Whether that query can be one side of a union with our tables.
  catalog_is_exact    Whether the row counts in it are exact, and not estimates.
  column_catalog      A query for the columns of the database `{}`, whose name is the text `{name}`. Without one, each relation is asked.
  other_databases     Whether a table in another database than the target's is its own, and not federated.
  reads_files         Whether a source may be a file or a query, which no catalog lists.
  counting_response   How the message of dbt's response to a new table begins, if it gives the table's rows.

  Measuring:
  sample              What follows `from` to read `{percent}` of a table's blocks, and no others.
  day_before          A date or time less 20 hours, which leaves out yesterday's load even if that was late.
                      Only where a filter on it cuts what a scan costs.
  checksum            A whole number that is a hash of some values. Without one, every table that is built is scanned.
  joins_any_type      Whether `concat_ws` takes numbers, which is far quicker to plan than casts.
  group_counts        For a query's first 51 values of `grouped`, each one's fifteenth MD5 digit and its rows, as one text in quotes.
                      Only where a second pass over a column costs less than hashing each row.

  Copies of builds:
  copy_table          The statement that makes `{copy}` of `{original}`, to outlive it. Without one, no build is kept.
  refill_table        The statements that give `{table}` the rows of a `{copy}` with the same `{columns}`.
  replace_table       The same, where the columns differ.
  deletes_rows        Whether `delete ... where` works on any table that dbt builds.

  Hashes:
  md5                 A text's MD5, in lower-case hexadecimal.
  hashes_rows         Which rows it can hash: `any`, only `typed` ones whose columns we can look up, or none.
  types_speed_hash    Whether a row is hashed so much faster with its types that it pays to look them up.
  value_texts         For a typed row's hash, pairs of a pattern for a type and the SQL for such a value's text.
  hex_as_number       A number that stands for fifteen hexadecimal digits, and whose sum does not overflow.
  subquery_fence      What ends a subquery whose expressions would otherwise be computed again for each use.

  Audit columns:
  stamp_casts         A `text` or `timestamp` audit column, from text. Without `text`, dbt's string type is used.
  as_utc              A time with a zone, typed or as text, in UTC. One without stays as it is, whatever the session's zone.
  all_columns_but     Every column but those in a list of texts, which need not exist.
  star_without        What follows a `*` to leave out some columns, which must exist.
  appends_by_default  Whether an incremental model that names no strategy ignores its `unique_key`.
  views_hold_columns  Whether a column cannot be dropped or retyped while a view reads it.
  commented_view      The statements that make a view, with its comment if our listing of relations shows those.
#}
{% macro default__declaration() %}
  {% do return({
    "title": "",
    "like": "default",
    "upper_case_names": false,
    "quote_in_name": "{}{}",
    "name_bytes": 127,
    "types": {},
    "text_escapes": [["'", "''"]],
    "text_literal": "'{}'",
    "text_pattern": "'[^']*(?:''[^']*)*'|\\$\\$.*?\\$\\$",
    "text_bytes": 0,
    "plain_values": [],
    "time_literal": "timestamp '{}'",
    "time_as_text": "",
    "epoch_seconds": "",
    "seconds_since": "",
    "statement_bytes": 250000,
    "joins_statements": false,
    "autocommits": false,
    "catches_errors": false,
    "transactional_ddl": false,
    "resume_transaction": "",
    "create_schema": "create schema if not exists {}",
    "table_options": "",
    "reshapes_views": true,
    "has_roles": true,
    "has_grants": false,
    "recursive_union": false,
    "json_items": "",
    "json_field": "",
    "deleting_needs": "",
    "catalog": "",
    "catalog_is_local": false,
    "catalog_is_exact": false,
    "column_catalog": "",
    "other_databases": true,
    "reads_files": false,
    "counting_response": "",
    "sample": "",
    "day_before": "",
    "checksum": "",
    "joins_any_type": false,
    "group_counts": "",
    "copy_table": "",
    "refill_table": ["delete from {table}", "insert into {table} ({columns}) select {columns} from {copy}"],
    "replace_table": ["create or replace table {table}{options} as select * from {copy}"],
    "deletes_rows": false,
    "md5": "md5({})",
    "hashes_rows": "",
    "types_speed_hash": false,
    "value_texts": [],
    "hex_as_number": "",
    "subquery_fence": "",
    "stamp_casts": {"timestamp": "cast({} as timestamp)"},
    "as_utc": "cast({} as timestamp)",
    "all_columns_but": "",
    "star_without": "",
    "appends_by_default": false,
    "views_hold_columns": false,
    "commented_view": ["create or replace view {view} as {select}"]
  }) %}
{% endmacro %}
