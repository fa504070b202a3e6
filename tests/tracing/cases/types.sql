-- The stronger step wins [all]
with p as (select k, a + 1 as w from t) select k, w, sum(w) + 1 as total from p group by k, w
--> k: t.k/IDENTITY | w: t.a/TRANSFORMATION | total: t.a/AGGREGATION | rows: t.a/GROUP_BY t.k/GROUP_BY

-- A case steers [all]
select case when a > 0 then b else a end as p, case k when c then 1 end as q from t
--> p: t.a/CONDITIONAL t.a/TRANSFORMATION t.b/TRANSFORMATION | q: t.c/CONDITIONAL t.k/CONDITIONAL

-- One steering step makes the chain indirect [all]
with p as (select case when a > 0 then 1 end as w from t) select sum(w) as total from p
--> total: t.a/CONDITIONAL

-- A window steers [all]
select sum(a) over (partition by b order by c) as p, lag(a, 1) over (order by k, a) as q from t
--> p: t.a/AGGREGATION t.b/WINDOW t.c/WINDOW | q: t.a/TRANSFORMATION t.a/WINDOW t.k/WINDOW

-- Windows inherit [duckdb postgres bigquery databricks spark]
select sum(a) over w2 as p from t window w1 as (partition by b), w2 as (w1 order by c), unused as (order by
k)
--> p: t.a/AGGREGATION t.b/WINDOW t.c/WINDOW

-- A filter steers [duckdb postgres databricks spark]
select sum(a) filter (where b > 0) as p from t
--> p: t.a/AGGREGATION t.b/CONDITIONAL

-- An aggregate's order [duckdb postgres bigquery]
select array_agg(a order by b) as p, string_agg(distinct cast(c as text), ',') as q from t
--> p: t.a/AGGREGATION t.b/SORT | q: t.c/AGGREGATION

-- Listagg's order [snowflake redshift databricks]
select listagg(a, ',') within group (order by b) as p from t
--> p: t.a/AGGREGATION t.b/SORT

-- An array's order within a group [snowflake]
select array_agg(a) within group (order by b) over (partition by c) as p from t
--> p: t.a/AGGREGATION t.b/SORT t.c/WINDOW

-- A percentile's order is its value [duckdb postgres snowflake databricks spark redshift]
select percentile_cont(0.5) within group (order by a) as p from t
--> p: t.a/AGGREGATION

-- The mode's order is its value [duckdb postgres]
select mode() within group (order by a) as p from t
--> p: t.a/AGGREGATION

-- The value at a maximum [duckdb snowflake bigquery databricks spark]
select max_by(a, b) as p from t
--> p: t.a/AGGREGATION t.b/SORT

-- If [duckdb bigquery databricks spark]
select if(a > 0, b, c) as p from t
--> p: t.a/CONDITIONAL t.b/TRANSFORMATION t.c/TRANSFORMATION

-- Decode and nvl2 [snowflake databricks spark redshift]
select decode(k, a, b, c) as p, nvl2(a, b, 0) as q from t
--> p: t.a/CONDITIONAL t.b/TRANSFORMATION t.c/TRANSFORMATION t.k/CONDITIONAL | q: t.a/CONDITIONAL t.b/TRANSFORMATION

-- Iff [snowflake]
select iff(k > 0, a, 0) as e from t
--> e: t.a/TRANSFORMATION t.k/CONDITIONAL

-- Hashes and counts mask [all]
with p as (select md5(cast(a as text)) as h, b from t) select h, count(b) as i, upper(h) as w from p group
by h
--> h: t.a/TRANSFORMATION# | i: t.b/AGGREGATION# | w: t.a/TRANSFORMATION# | rows: t.a/GROUP_BY

-- One plain path unmasks [all]
select concat(md5(cast(a as text)), a) as p from t
--> p: t.a/TRANSFORMATION

-- Each clause has its subtype [all]
select (a) as p from t join u on t.k = x where b > 0 group by a, c having max(y) > 0 order by c limit 1
--> p: t.a/IDENTITY | rows: t.k/JOIN u.x/JOIN t.b/FILTER u.y/FILTER t.a/GROUP_BY t.c/GROUP_BY t.c/SORT

-- A field of a row is unchanged, and a field of a struct is not [duckdb postgres]
select (r).id as p, (r.s).p as q from n r
--> p: n.id/IDENTITY | q: n.s/TRANSFORMATION

-- Chained calls keep their kinds [duckdb]
select a.sum() as p, (b::text).md5().max() as q, [c].list_transform(e -> e + k).any_value() as w from t
--> p: t.a/AGGREGATION | q: t.b/AGGREGATION# | w: t.c/AGGREGATION t.k/AGGREGATION
