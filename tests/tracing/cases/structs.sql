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

-- A union pairs fields by position [bigquery databricks spark]
with p as (select struct(a as f, b as g) as r from t union all select struct(x as g, y as f) from u) select r.f from p
--> f: t.a u.x

-- A union pairs fields by name [duckdb]
with p as (select {'f': a, 'g': b} as r from t union all select {'g': x, 'f': y} from u) select r.f from p
--> f: t.a u.y

-- Objects pair their keys by name [snowflake]
with p as (select {'f': a, 'g': b} as r from t union all select object_construct_keep_null('g', x, 'f', y) from u) select r:f as f from p
--> f: t.a u.y

-- A choice pairs fields by position [bigquery]
select if(k > 1, struct(a as f, b as g), struct(c as g, 0 as f)).f as p, coalesce(struct(a as f, b as g), (b, c)).g as q from t
--> p: t.a t.c t.k | q: t.b t.c

-- An array pairs fields by position [bigquery]
select e.f from t, unnest([struct(a as f, b as g), struct(c as g, k as f)]) as e
--> f: t.a t.c

-- Inner structs are paired by position too [bigquery]
with p as (select struct(struct(a as f, b as g) as i) as r from t union all select struct(struct(x as g, y as f) as j) from u) select r.i.g from p
--> g: t.b u.y

-- Whole rows are paired by position [bigquery]
with p as (select u as r from u union all select v from v) select r.k from p
--> k: u.k v.z

-- A cast renames fields by position [bigquery databricks spark]
select cast(struct(a as f, b as g) as struct<g int, f int>).f as w from t
--> w: t.b

-- A cast names a row's fields [trino]
select cast(row(a, b) as row(f int, g int)).g as p, try_cast(row(a, c) as row(f int, g int)).f as q, row(a, k)[2] as w from t
--> p: t.b | q: t.a | w: t.k

-- A union of rows [trino]
with p as (select cast(row(a, b) as row(f int, g int)) as r from t union all select cast(row(x, y) as row(g int, f int)) from u) select r[1] as w from p
--> w: t.a u.x

-- A field by its position [bigquery]
select struct(a, b)[offset(1)] as p, struct(a, b)[ordinal(1)] as q from t
--> p: t.b | q: t.a

-- A row's fields are numbered [postgres]
select (row(a, b)).f2 as w from t
--> w: t.b

-- Documents pair their keys by name [bigquery]
with p as (select to_json(struct(a as f, b as g)) as r from t union all select to_json(struct(x as g, y as f)) from u) select r.f from p
--> f: t.a u.y

-- Flattening what the query built [snowflake]
select f.value:p as p, f.value['q']::int as q, get(f.value, 'p') as w from t, lateral flatten(input => [{'p': a, 'q': b}], outer => true) f
--> p: t.a | q: t.b | w: t.a

-- Flattening what the query gathered [snowflake]
with p as (select array_agg(object_construct('f', a, 'g', b))::variant as r from t) select value:g as g, r[0]:f as f from p, table(flatten(r))
--> g: t.b | f: t.a | rows: t.a t.b

-- A path through an array that the query built [snowflake]
with p as (select {'i': [{'f': a, 'g': b}], 'j': c} as r from t) select r:i[0].g as w from p
--> w: t.b

-- Elements of a document that the query built [postgres]
select e.value ->> 'f' as w from t, jsonb_array_elements(jsonb_build_array(jsonb_build_object('f', a, 'g', b))) as e
--> w: t.a | rows: t.a t.b

-- A field after columns that are not known [bigquery]
with p as (select array_agg((select as struct o.*, 1 + f as g)) as r from other as o) select e.g from p, unnest(r) as e
--> g: other.f | rows: other.f | doubt: columns of db.raw.other

-- The fields that an array of structs is sorted by [databricks spark]
select sort_array(collect_list(struct(a, b)))[0].b as w from t
--> w: t.a/SORT t.b/SORT t.b/AGGREGATION

-- The fields that a comparison function reads [databricks spark]
select array_sort(array(struct(a, b, c), struct(k as a, b, c)), (l, r) -> l.a - r.a)[0].b as w from t
--> w: t.a t.k t.b

-- The fields that an array of structs is filtered on [databricks spark]
select filter(collect_list(struct(a, b, c)), x -> x.a > 1)[0].b as w from t
--> w: t.a/CONDITIONAL t.b/AGGREGATION

-- A filter of whole structs [databricks spark]
select filter(collect_list(struct(a, b)), x -> hash(x) > 1)[0].b as w from t
--> w: t.a t.b

-- A sorted list of structs [duckdb]
select list_sort(list({'p': a, 'q': b}))[1].q as w, list_filter(list({'p': a, 'q': b}), x -> x.p > 1)[1].q as v from t
--> w: t.a t.b | v: t.a t.b

-- A filter of a column's own structs [databricks spark]
select filter(items, x -> x.sku > 1)[0].qty as w from n
--> w: n.items/TRANSFORMATION

-- Two keys that differ in case [snowflake]
select object_construct('p', a, 'P', b):P as w from t
--> w: t.b
