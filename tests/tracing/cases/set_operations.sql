-- By position, whatever the names [all]
select a, b from t union all select y as b, x as a from u
--> a: t.a u.y | b: t.b u.x

-- Stars and constants [all]
select * from u union all select * from v union all select 1, null, c from t
--> k: u.k v.z | x: u.x v.k | y: t.c u.y v.a

-- De-duplication decides rows [duckdb snowflake bigquery databricks spark]
select a from (select a, b from t union distinct select x, y from u) p
--> a: t.a u.x | rows: t.a t.b u.x u.y

-- Except takes values from the left [duckdb postgres snowflake databricks spark redshift]
select a from t except select x from u where y > 0
--> a: t.a | rows: t.a u.x u.y

-- Intersect binds tighter than except [duckdb postgres snowflake databricks spark redshift]
select a from t except select x from u intersect select z from v
--> a: t.a | rows: t.a u.x v.z

-- Intersect binds tighter than union [duckdb postgres snowflake databricks spark redshift]
select a from t union all select x from u intersect select z from v
--> a: t.a u.x v.z | rows: u.x v.z

-- Except and then union [duckdb postgres snowflake databricks spark redshift]
select a from t except select x from u union all select z from v
--> a: t.a v.z | rows: t.a u.x

-- A union on the right of except [duckdb postgres snowflake databricks spark redshift]
select a from t except (select x from u union all select z from v)
--> a: t.a | rows: t.a u.x v.z

-- Branches with their own limits [all]
(select a from t order by b limit 1) union all (select x from u order by y)
--> a: t.a u.x | rows: t.b

-- A limit on the whole [all]
select a, b from t union all select x, y from u order by b limit 3
--> a: t.a u.x | b: t.b u.y | rows: t.b u.y

-- By name, with stars [duckdb snowflake]
select * from u union all by name select * from v
--> k: u.k v.k | x: u.x | y: u.y | z: v.z | a: v.a

-- By name and then by position [duckdb snowflake]
select a, b from t union all by name select x as b, y as a from u union all select z, k from v
--> a: t.a u.y v.z | b: t.b u.x v.k

-- By name, inner [bigquery]
select k, x from u inner union all by name select a, k from v
--> k: u.k v.k

-- By name, full [bigquery]
select k, x from u full outer union all by name select a, k from v
--> k: u.k v.k | x: u.x | a: v.a

-- Corresponding [bigquery]
select k, a from t union all corresponding select a, k from v
--> k: t.k v.k | a: t.a v.a

-- Distinct decides rows [all]
select a from (select distinct a, b from t) p
--> a: t.a | rows: t.a t.b

-- Values as a branch [duckdb postgres]
select a from t union all values (1)
--> a: t.a

-- Except all and intersect all [duckdb postgres databricks spark]
(select a from t except all select x from u) intersect all select z from v
--> a: t.a v.z | rows: t.a u.x v.z

-- By name ignores case, and de-duplicates [duckdb]
select a as "W" from t union by name select y, x as w from u
--> w: t.a u.x | y: u.y | rows: t.a u.x u.y

-- By position and then by name [duckdb]
select a, b from t union all select x, y from u union all by name select z as b from v
--> a: t.a u.x | b: t.b u.y v.z

-- From-first branches [duckdb]
from u union all from v
--> k: u.k v.z | x: u.x v.k | y: u.y v.a

-- A sorted union in parentheses [duckdb postgres]
(select a, b from t union all select x, y from u) order by 2, 1 limit 1
--> a: t.a u.x | b: t.b u.y | rows: t.a t.b u.x u.y
