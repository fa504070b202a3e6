-- A scalar gives what it selects [all]
select (select max(x) + t.a from u where u.k = t.k) as w from t
--> w: t.a u.x | rows: t.k u.k

-- The inner table is looked at first [all]
select (select max(a + b) from v where k = c) as w from t
--> w: t.b v.a | rows: t.c v.k

-- An inner alias hides an outer one [all]
select (select max(p.k) from u p) as w from t p
--> w: u.k

-- Two levels of correlation [all]
select a from t where exists (select 1 from u where exists (select 1 from v where z = b and v.k = x))
--> a: t.a | rows: t.b u.x v.k v.z

-- Exists ignores what it selects [all]
select a from t where not exists (select * from u where x = b)
--> a: t.a | rows: t.b u.x

-- Exists as a value [all]
select case when exists (select y from u where x = b) then a end as w from t
--> w: t.a | rows: t.b u.x

-- In as a value [all]
select a not in (select x from u where y > 0) as w from t
--> w: t.a u.x | rows: u.y

-- In with two columns [duckdb postgres snowflake databricks spark redshift]
select c from t where (a, b) in (select x, y from u)
--> c: t.c | rows: t.a t.b u.x u.y

-- Any and all [duckdb postgres snowflake redshift]
select a = any (select x from u) as w from t where b > all (select y from u)
--> w: t.a u.x | rows: t.b u.y

-- In a union [all]
select a from t where b in (select x from u union all select z from v)
--> a: t.a | rows: t.b u.x v.z

-- The top value [all]
select (select x from u order by y desc limit 1) as w from t
--> w: u.x | rows: u.y

-- A scalar in having and in a join [all]
select a from t join v using (a) join u on x = (select min(z) from v) group by a having sum(b) > (select
avg(y) from u)
--> a: t.a | rows: t.a t.b u.x u.y v.a v.z

-- A scalar with its own CTE [all]
select (with p as (select x from u) select max(x) from p) as w
--> w: u.x

-- A scalar that is dropped decides nothing [all]
with p as (select a, (select max(x) from u where y = b) as w from t) select a from p
--> a: t.a

-- A subquery's table reads the outer query [duckdb postgres]
select (select max(w) from (select x + a as w from u) p) as top from t
--> top: t.a u.x

-- An array's order [duckdb postgres bigquery]
select array(select x from u order by y) as w
--> w: u.x/TRANSFORMATION u.y/SORT

-- Rows gathered as JSON [postgres]
select (select json_agg(p) from (select x, y from u where u.k = t.k) p) as j from t
--> j: u.x u.y | rows: t.k u.k

-- A struct from a subquery [bigquery]
select r.x from (select (select as struct x, y from u limit 1) as r)
--> x: u.x

-- A scalar inside an aggregate and a case [all]
select sum(case when a > (select avg(x) from u) then b end) as w from t
--> w: t.a/CONDITIONAL t.b/AGGREGATION u.x/CONDITIONAL

-- A scalar with a grouped table [all]
select (select max(i) from (select sum(x) as i from u group by y) p) as w
--> w: u.x | rows: u.y

-- A scalar in a CTE reaches the result [all]
with p as (select (select max(x) from u where y = b) as w from t) select w + 1 as e from p
--> e: u.x | rows: t.b u.y

-- A scalar in limit [duckdb postgres]
select a from t order by a limit (select min(x) from u)
--> a: t.a | rows: t.a u.x

-- A scalar with no table [duckdb postgres]
select (select a + b) as w from t
--> w: t.a t.b

-- In a list of values [duckdb postgres]
select a in (values (b), (c)) as w from t
--> w: t.a t.b t.c

-- A maximum over values [duckdb postgres]
select (select max(e) from (values (a), (b)) p(e)) as w from t
--> w: t.a t.b

-- A sum over an array [duckdb postgres]
select (select sum(e) from unnest(nums) p(e)) as w from n
--> w: n.nums

-- A limit over a sorted CTE [all]
with p as (select a from t order by b), q as (select * from p) select a from q limit 3
--> a: t.a | rows: t.b

-- A limit after an order that an aggregate discards [all]
select max(a) as w from (select a from t order by b) p limit 1
--> w: t.a
