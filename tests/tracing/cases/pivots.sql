-- The other columns group [duckdb bigquery databricks spark redshift]
select * from u pivot (sum(x) for y in (1 as one, 2 as two))
--> k: u.k | one: u.x u.y | two: u.x u.y | rows: u.k

-- Names of two aggregates [duckdb]
select * from t pivot (sum(a) as total, max(b) as top for c in (1, 2) group by k)
--> k: t.k | 1_total: t.a t.c | 1_top: t.b t.c | 2_total: t.a t.c | 2_top: t.b t.c | rows: t.k

-- Names in Spark [databricks spark]
select * from t pivot (sum(a) total, max(b) top for c in (1 as one))
--> k: t.k | one_total: t.a t.c | one_top: t.b t.c | rows: t.k

-- One aggregate's alias is dropped [databricks spark]
select * from t pivot (sum(a) as total for (b, c) in ((1, 2) as one))
--> k: t.k | one: t.a t.b t.c | rows: t.k

-- Names in BigQuery [bigquery]
select * from u pivot (sum(x) for y in (1, -1))
--> k: u.k | _1: u.x u.y | minus_1: u.x u.y | rows: u.k

-- Snowflake keeps the quotes [snowflake]
select k, "'a'" as w from u pivot (sum(x) for y in ('a', 'b'))
--> k: u.k | w: u.x u.y | rows: u.k

-- A column list after a pivot [snowflake]
select p.* from u pivot (sum(x) for y in ('a', 'b') default on null (0)) as p (id, one, two)
--> id: u.k | one: u.x u.y | two: u.x u.y | rows: u.k

-- Two keys [duckdb]
pivot t on b in (1), c in (2, 3) using sum(a)
--> k: t.k | 1_2: t.a t.b t.c | 1_3: t.a t.b t.c | rows: t.k

-- A pivot counts by default [duckdb]
pivot (select k, y from u where x > 0) on y in (1)
--> k: u.k | 1: u.y | rows: u.k u.x

-- A pivot statement with a CTE and a limit [duckdb]
with p as (select * from u) pivot p on y in (1) using sum(x) as total group by k order by k limit 2
--> k: u.k | 1_total: u.x u.y | rows: u.k

-- A pivot is joined [duckdb bigquery databricks spark redshift]
select p.one, z from u pivot (sum(x) for y in (1 as one)) p join v on v.k = p.k
--> one: u.x u.y | z: v.z | rows: u.k v.k

-- A pivot on the right of a join [duckdb bigquery redshift]
select p.one, z from v join (select * from u) pivot (sum(x) for y in (1 as one)) p on v.k = p.k
--> one: u.x u.y | z: v.z | rows: u.k v.k

-- Unpivot [duckdb snowflake databricks spark redshift]
select * from u unpivot (amount for label in (x, y))
--> k: u.k | label: | amount: u.x u.y | rows: u.x u.y

-- Unpivot puts the value first [bigquery]
select * from u unpivot include nulls (amount for label in (x as 'one', y as 'two'))
--> k: u.k | amount: u.x u.y | label:

-- Unpivot pairs [duckdb bigquery databricks spark]
select p, q from t unpivot include nulls ((p, q) for label in ((k, a), (b, c)))
--> p: t.b t.k | q: t.a t.c

-- An unpivot statement's default names [duckdb]
unpivot u on x, y
--> k: u.k | name: | value: u.x u.y | rows: u.x u.y

-- An unpivot statement with pairs [duckdb]
unpivot t on (k, a) as one, (b, c) as two into name label value p, q
--> label: | p: t.b t.k | q: t.a t.c | rows: t.a t.b t.c t.k

-- Unpivot expressions [duckdb]
unpivot u on x + 1, y
--> k: u.k | name: | value: u.x u.y | rows: u.x u.y

-- Unpivot and pivot again [duckdb snowflake]
select one from u unpivot (amount for label in (x, y)) pivot (sum(amount) for label in ('x' as one))
--> one: u.x u.y | rows: u.k u.x u.y

-- A sorted unpivot statement in a subquery [duckdb]
select value from (unpivot u on x, y order by k limit 2)
--> value: u.x u.y | rows: u.k u.x u.y

-- A pivot on an expression [bigquery]
select * from t pivot (sum(a * b) for mod(c, 2) in (0 as even))
--> k: t.k | even: t.a t.b t.c | rows: t.k

-- A pivot that counts [duckdb bigquery redshift]
select one from u pivot (count(*) for y in (1 as one))
--> one: u.y | rows: u.k u.x

-- Names in Redshift [redshift]
select * from u pivot (sum(x) as total for y in ('a', 'b' as two))
--> k: u.k | a_total: u.x u.y | two_total: u.x u.y | rows: u.k

-- Aliases in Snowflake [snowflake]
select one, "2" from u pivot (sum(x) for y in (1 as one, 2))
--> one: u.x u.y | 2: u.x u.y | rows: u.k

-- Names of aggregates with no alias [duckdb]
pivot u on y in (1) using sum(x), count(*) group by k
--> k: u.k | 1_sum(x): u.x u.y | 1_count_star(): u.y | rows: u.k

-- A pivot with no key [duckdb]
pivot u using sum(x) as total group by k
--> k: u.k | total: u.x | rows: u.k

-- A pivot on a join [duckdb]
pivot (u join v using (k)) on y in (1) using sum(z) group by k
--> k: u.k | 1: u.y v.z | rows: u.k v.k

-- Unpivot by pattern [duckdb]
from u unpivot include nulls (amount for label in (columns('x|y')))
--> k: u.k | label: | amount: u.x u.y

-- A filter on an unpivot's label [duckdb snowflake]
select p.amount from u unpivot include nulls (amount for label in (x, y)) p where label = 'x'
--> amount: u.x u.y
