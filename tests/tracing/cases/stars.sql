-- Qualified stars [all]
select u.*, p.a from t as p join u on p.k = u.k
--> k: u.k | x: u.x | y: u.y | a: t.a | rows: t.k u.k

-- A star qualified by schema [ postgres snowflake databricks spark redshift]
select raw.u.* from raw.u
--> k: u.k | x: u.x | y: u.y

-- Exclude [duckdb snowflake redshift]
select * exclude (a, c) from t
--> k: t.k | b: t.b

-- Exclude without parentheses [duckdb snowflake]
select * exclude a, a + 1 as a from t
--> k: t.k | b: t.b | c: t.c | a: t.a

-- Except [bigquery databricks spark]
select p.* except (A, c), u.x from t p cross join u
--> k: t.k | b: t.b | x: u.x

-- Exclude one table's column [duckdb databricks]
select * except (u.k, b, c) from t join u on t.k = u.k
--> k: t.k | a: t.a | x: u.x | y: u.y | rows: t.k u.k

-- Exclude a name that two tables have [duckdb bigquery]
select * except (k, b, c) from t cross join u
--> a: t.a | x: u.x | y: u.y

-- Replacements read the old values [duckdb snowflake bigquery]
select * replace (y as x, x + k as y) from u
--> k: u.k | x: u.y | y: u.k u.x

-- Renames swap [duckdb snowflake]
with p as (select * rename (x as y, y as x) from u) select x, y from p
--> x: u.y | y: u.x

-- Replace and then rename [snowflake]
select * replace (x + y as x) rename x as total from u
--> k: u.k | total: u.x u.y | y: u.y

-- Ilike with a rename [snowflake]
select * ilike '%X%' rename x as w from u
--> w: u.x

-- Ilike on one table [snowflake]
select u.* ilike 'k' from t, u
--> k: u.k

-- Not like [duckdb]
select * not like 'x%' from u
--> k: u.k | y: u.y

-- Glob and similar to [duckdb]
select * glob '[ab]', * similar to 'c|k' from t
--> a: t.a | b: t.b | k: t.k | c: t.c

-- Ilike on a table's star [duckdb]
select u.* ilike 'X' from t, u
--> x: u.x

-- From first, then select [duckdb]
from t select a + b as total where c > 0
--> total: t.a t.b | rows: t.c

-- From first in a CTE and a subquery [duckdb]
with p as (from u) from (from p where x > 1)
--> k: u.k | x: u.x | y: u.y | rows: u.x

-- Columns by pattern, in an expression [duckdb]
select columns('^[ab]$') + c from t
--> a: t.a t.c | b: t.b t.c

-- Columns renamed by a group [duckdb]
select min(columns('^(a|b)$')) as "low_\1" from t
--> low_a: t.a | low_b: t.b

-- Columns by lambda [duckdb]
select columns(name -> name like 'x%' or name = 'k') from u
--> k: u.k | x: u.x

-- Columns by the newer lambda [duckdb]
select columns(lambda name: name not in ('x', 'k')) from u
--> y: u.y

-- Columns by list [duckdb]
select columns(['x', 'y']) from u
--> x: u.x | y: u.y

-- Columns twice in one expression [duckdb]
select columns(* exclude k) + columns(* exclude k) from u
--> x: u.x | y: u.y

-- Columns in a predicate [duckdb]
select k from u where columns('x|y') > 1
--> k: u.k | rows: u.x u.y

-- Columns with a replacement [duckdb]
select columns(* replace (x + y as x)) from u
--> k: u.k | x: u.x u.y | y: u.y

-- Columns of one table [duckdb]
select sum(columns(u.*)) from t, u
--> k: u.k | x: u.x | y: u.y

-- Unpacked columns [duckdb]
select greatest(*columns(* exclude (k))) as top, coalesce(unpack(columns('k|x'))) as one from u
--> top: u.x u.y | one: u.k u.x

-- Columns with group by all [duckdb]
select k, sum(columns('x|y')) from u group by all
--> k: u.k | x: u.x | y: u.y | rows: u.k

-- Repeated names are numbered in a subquery [duckdb]
select k, k_1 from (select * from t cross join u)
--> k: t.k | k_1: u.k

-- Positions [duckdb]
select #2 as p, #5 as q from t, u
--> p: t.a | q: u.k

-- Positions, qualified [snowflake]
select p.$2 as one, q.$2 as two from t p, (select y, x from u) q where p.$1 > 0
--> one: t.a | two: u.x | rows: t.k

-- Stars as arguments [snowflake]
select hash(*) as h, object_construct(* exclude k) as o, {* ilike 'x'} as j, array_construct(u.*) as l,
object_construct_keep_null(u.*) as w from u
--> h: u.k u.x u.y | o: u.x u.y | j: u.x | l: u.k u.x u.y | w: u.k u.x u.y

-- Stars as arguments in Spark [databricks spark]
select to_json(struct(*)) as j, xxhash64(u.*) as h, struct(* except (k)) as e from u
--> j: u.k u.x u.y | h: u.k u.x u.y | e: u.x u.y

-- Except a struct's field [databricks]
select * except (s.p, nums, more, items, doc, m) from n
--> id: n.id | s: n.s

-- A whole row [duckdb postgres bigquery]
with p as (select a + b as w, c from t) select to_json(p) as j from p
--> j: t.a t.b t.c

-- A field of a whole row [duckdb postgres]
select (p).a as one, (p).b + 1 as two from t p
--> one: t.a | two: t.b

-- A whole row crosses a CTE [duckdb postgres bigquery]
with p as (select r as whole from u r) select (whole).x as one from p
--> one: u.x

-- A whole row, spread again [postgres]
select (p).* from u p
--> k: u.k | x: u.x | y: u.y

-- Rows as arguments [postgres]
select row_to_json(u.*) as j, md5(row(x, y)::text) as h, json_agg(u) over () as l, u::text as w from u
--> j: u.k u.x u.y | h: u.x u.y | l: u.k u.x u.y | w: u.k u.x u.y

-- A whole row in a predicate [duckdb postgres]
select a from t left join u on u.k = t.k where u is null
--> a: t.a | rows: t.k u.k u.x u.y

-- A column beats a table's alias [duckdb postgres]
select to_json(a) as j from t a
--> j: t.a

-- A table's alias beats a column [bigquery]
select to_json_string(x) as j from u x
--> j: u.k u.x u.y

-- A field of the latest row [bigquery]
select array_agg(r order by b desc limit 1)[offset(0)].a as one from t r group by k
--> one: t.a t.b | rows: t.k

-- The latest row, spread again [bigquery]
select latest.* from (select array_agg(r order by r.y desc limit 1)[offset(0)] latest from u r group by k)
--> k: u.k u.y | x: u.x u.y | y: u.y | rows: u.k

-- Select as value [bigquery]
select x from (select as value array_agg(r order by y limit 1)[offset(0)] from u r group by k)
--> x: u.x u.y | rows: u.k

-- Any row, spread in place [bigquery]
select any_value(r).* except (k) from u r
--> x: u.x | y: u.y

-- A field of the top row [duckdb]
select arg_max(r, b).a as one from t r
--> one: t.a t.b

-- The table statement [postgres]
select x from (table u) p
--> x: u.x

-- Unpacked columns inside an expression keep its other inputs [duckdb]
select coalesce(unpack(columns('a|b') + c)) as w, greatest(k, unpack(abs(columns('c')))) as e from t
--> w: t.a t.b t.c | e: t.k t.c

-- A chained test on the name [duckdb]
select columns(c -> c.starts_with('x') or c.contains('y')) from u
--> x: u.x | y: u.y

-- A count of some columns skips the rows where one is null [snowflake]
select count(* exclude (k, c)) as w, count(*) as v from t
--> w: t.a t.b | v:
