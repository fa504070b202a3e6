-- A field maps to its column [duckdb bigquery databricks spark redshift]
select s.p, n.s.q from n
--> p: n.s | q: n.s

-- A struct's star [duckdb bigquery databricks spark]
with p as (select s from n) select s.* from p
--> p: n.s | q: n.s

-- A qualified struct's star [bigquery databricks spark]
select n.s.* from n
--> p: n.s | q: n.s

-- A table beats a struct of the same name [duckdb bigquery databricks spark]
select s.a from n, t s
--> a: t.a

-- A struct is named like its table [duckdb]
select s.p, s.id from n s
--> p: n.s | id: n.id

-- A field of a struct that the query builds [bigquery databricks spark]
with p as (select struct(a as one, b + c as two) as w from t) select w.two, w from p
--> two: t.b t.c | w: t.a t.b t.c

-- Ways to pick a field [duckdb]
with p as (select {'one': a, 'two': {'deep': b, 'other': c}} as w from t) select w.two.deep as p, w['one']
as q, struct_extract(w, 'one') as e from p
--> p: t.b | q: t.a | e: t.a

-- Named struct [databricks spark]
select w.one from (select named_struct('one', a, 'two', b) as w from t)
--> one: t.a

-- Structs through a union and a case [duckdb]
with p as (select {'one': a, 'two': b} as w from t union all select case when k > 0 then {'one': x, 'two':
y} end from u) select w.one from p
--> one: t.a u.k u.x

-- A struct's star with modifiers [duckdb]
select s.* exclude (p), id from n
--> q: n.s | id: n.id

-- A struct with a field added [duckdb]
select struct_insert(s, e := id) as p from n
--> p: n.id n.s

-- A struct's star with modifiers in BigQuery [bigquery]
select s.* except (p) replace (id as q) from n
--> q: n.id

-- A field of each element [databricks spark]
select items.sku, element_at(m, id) as p from n
--> sku: n.items | p: n.id n.m
