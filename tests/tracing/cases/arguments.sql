-- The frequency of a percentile [spark databricks]
select percentile(a, 0.5, b) as w, percentile(a, array(0.1, 0.9), b + c) as e, percentile(a, 0.5, 2) as f from t
--> w: t.a/AGGREGATION t.b/AGGREGATION | e: t.a/AGGREGATION t.b/AGGREGATION t.c/AGGREGATION | f: t.a/AGGREGATION

-- The frequency of a percentile over a window [spark databricks]
select percentile(distinct a, 0.5, b) over (partition by k) as w from t
--> w: t.a t.b t.k

-- The frequency is missing [spark]
select percentile(a, 0.5, gone) as w from t
--> w?: t.a | doubt: column gone is not in db.raw.t

-- Arguments that the parser does not expect [snowflake]
select array_to_string(a, b, c) as w, to_timestamp(a, b, c) as e from t
--> w: t.a t.b t.c | e: t.a t.b t.c

-- The start of a replacement [trino]
select regexp_replace(a, b, c, k) as w from t
--> w: t.a t.b t.c t.k

-- A named argument [bigquery]
select edit_distance(a, b, max_distance => c) as w, edit_distance(a, b, max_distance => 2) as e from t
--> w: t.a t.b t.c | e: t.a t.b

-- Sort keys are no arguments [duckdb postgres]
select array_agg(a order by b, c) as w from t
--> w: t.a/AGGREGATION t.b/SORT t.c/SORT
