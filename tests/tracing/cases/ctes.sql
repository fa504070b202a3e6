-- Stars through a chain [all]
with p as (select * from t), q as (select a + b as total, c from p), r as (select * from q) select * from r
--> total: t.a t.b | c: t.c

-- A CTE hides a table only where the name is bare [all]
with t as (select k, x as a from u) select t.a as one, base.a as two from t join raw.t as base on base.k =
t.k
--> one: u.x | two: t.a | rows: t.k u.k

-- A CTE reads the table that it is named after [all]
with t as (select b as a from t) select a from t
--> a: t.b

-- A union reads the table that its CTE is named after [duckdb postgres bigquery databricks spark redshift]
with t as (select b as a from t union all select c from t) select a from t
--> a: t.b t.c

-- An earlier CTE reads the table, not the later CTE [all]
with p as (select x from u), u as (select a as x from t) select p.x, u.x as other from p cross join u
--> x: u.x | other: t.a

-- An unused CTE decides nothing [all]
with dead as (select x from u where y > 1), deader as (select * from dead where x > 1) select a from t
--> a: t.a

-- An inner CTE hides an outer one, and only inside [all]
with p as (select a as w from t), q as (with p as (select x as w from u) select w from p) select q.w as
inside, p.w as outside from p, q
--> inside: u.x | outside: t.a

-- An inner CTE reads the outer one of its own name [all]
with p as (select a as w from t) select w from (with p as (select w + 1 as w from p) select w from p) z
--> w: t.a

-- A column list swaps names [duckdb postgres snowflake databricks spark redshift]
with p(b, a) as (select a, b from t) select a, b from p
--> a: t.b | b: t.a

-- A short column list keeps the other names [duckdb postgres]
select * from (select * from u) as p(one)
--> one: u.k | x: u.x | y: u.y

-- Names differ in case [all]
WITH Src AS (SELECT A AS Val FROM T) SELECT SRC.vAL FROM src
--> val: t.a

-- CTEs serve every branch of a union [all]
with p as (select a from t), q as (select x from u) select a from p union all select x from q
--> a: t.a u.x

-- A dropped window does not reach the result [all]
with p as (select a, row_number() over (partition by b order by c) as rn from t) select a from p
--> a: t.a

-- A filter on a window's result [all]
with p as (select a, row_number() over (partition by b order by c) as rn from t) select a from p where rn =
1
--> a: t.a | rows: t.b t.c

-- A recursive walk [all]
with recursive r as (select k, a as acc from t where b = 1 union all select t.k, r.acc + t.c from t join r
on t.b = r.k and r.acc < 0) select acc from r
--> acc: t.a t.c | rows: t.a t.b t.c t.k

-- Recursion rotates values into a predicate [duckdb postgres snowflake databricks spark redshift]
with recursive r(p, q, w, i) as (select a, b, c, 0 from t union all select q, w, p, i + 1 from r where i < 3
and p > 0) select i from r
--> i: | rows: t.a t.b t.c

-- Recursion without the keyword [snowflake]
with r as (select a as p, b as q from t union all select q, p from r where false) select p from r
--> p: t.a t.b

-- Plain CTEs under the recursive keyword [duckdb postgres]
with recursive p as (select a from t union all select x from u), q as (select a from p) select a from q
--> a: t.a u.x

-- A recursive clause reads forwards [postgres]
with recursive p as (select w from q), q as (select a as w from t) select w from p
--> w: t.a

-- Recursion with two anchors and de-duplication [duckdb postgres]
with recursive r(p) as ((select a from t union all select x from u) union select p from r) select p from r
--> p: t.a u.x | rows: t.a u.x

-- A CTE that is not recursive reads its namesake under the keyword [duckdb]
with recursive t as (select b as a from raw.t) select a from t
--> a: t.b

-- Values in a CTE [duckdb postgres]
with p(code, label) as (values (1, 2), (3, 4)) select label, a from t join p on code = k
--> label: | a: t.a | rows: t.k

-- A CTE is read twice under different filters [all]
with p as (select k, a, b from t) select l.a, r.b from (select * from p where b > 0) l join (select k, b
from p) r on l.k = r.k
--> a: t.a | b: t.b | rows: t.b t.k

-- A CTE's own alias hides its name [all]
with p as (select a from t), q as (select x as a from u) select p.a from q as p
--> a: u.x

-- A CTE is used only in a predicate [all]
with p as (select x, y from u where k > 0) select a from t where b in (select x from p)
--> a: t.a | rows: t.b u.k u.x

-- A CTE inside one branch [duckdb postgres snowflake databricks spark]
(with t as (select x as a from u) select a from t) union all (select a from t)
--> a: t.a u.x

-- A CTE is named like a column [all]
with a as (select a, b from t) select a.a, a.b from a
--> a: t.a | b: t.b

-- A CTE is named like a schema [all]
with raw as (select k from u) select t.a from raw.t join raw on raw.k = t.k
--> a: t.a | rows: t.k u.k
