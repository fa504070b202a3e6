-- With offset [bigquery]
select e, i from n, unnest(nums) e with offset i
--> e: n.nums | i: n.nums | rows: n.nums

-- An implicit unnest [bigquery]
select item.sku, qty from n, n.items item
--> sku: n.items | qty: n.items | rows: n.items

-- An implicit unnest with an offset [bigquery]
select e, i from n r left join r.nums as e with offset as i
--> e: n.nums | i: n.nums | rows: n.nums

-- An implicit unnest in a subquery [bigquery]
select (select sum(qty) from n.items) as p, (select max(e) from r.nums e) as q from n, n r
--> p: n.items | q: n.nums

-- The star of an unnest [bigquery]
select item.*, e from n, unnest(items) item, unnest(nums) e
--> sku: n.items | qty: n.items | e: n.nums | rows: n.items n.nums

-- An element hides a column [bigquery]
select (select max(id) from unnest(nums) id) as p from n
--> p: n.nums

-- A count of elements depends on the array [bigquery]
select (select count(*) from unnest(nums)) as p from n
--> p: | rows: n.nums

-- A lookup by key [bigquery]
select (select qty from unnest(items) where sku = id) as p from n
--> p: n.items | rows: n.id n.items

-- In an array [bigquery]
select id in unnest(nums) as p from n where id in unnest(more)
--> p: n.id n.nums | rows: n.id n.more

-- Unnest structs that the query builds [bigquery]
select e.label, e.amount from t, unnest([struct('a' as label, a as amount), struct('b', b)]) e
--> label: | amount: t.a t.b

-- Unnest typed structs [bigquery]
select amount from t, unnest(array<struct<label int64, amount int64>>[(k, a), (c, b)])
--> amount: t.a t.b

-- Gather and unnest again [bigquery]
with p as (select array_agg(struct(a, b)) as l from t) select e.b from p, unnest(l) e
--> b: t.b | rows: t.a t.b

-- Unnest a split [bigquery]
select * from (select a from t), unnest(split(a)) as word
--> a: t.a | word: t.a | rows: t.a

-- Super at an index, twice [redshift]
select part.id as p, i from n r, r.items as item at i, item.parts part
--> p: n.items | i: n.items | rows: n.items

-- Super's keys [redshift]
select label, w from n r, unpivot r.doc as w at label
--> label: n.doc | w: n.doc | rows: n.doc

-- Super under a left join [redshift]
select e, r.items[0].sku as p from n r left join r.nums e on true
--> e: n.nums | p: n.items | rows: n.nums

-- Unnest within unnest [bigquery]
select e from n, unnest(items) item, unnest([item.sku, id]) e
--> e: n.id n.items | rows: n.items

-- An array of structs from a subquery [bigquery]
select array(select as struct sku, qty * id as w from unnest(items) where qty > 0) as p from n
--> p: n.id n.items | rows: n.items

-- Exists in an array [bigquery]
select id from n where exists (select 1 from unnest(nums) e where e > 1)
--> id: n.id | rows: n.nums

-- Arrays paired by offset [bigquery]
select p, more[offset(i)] as q from n, unnest(nums) p with offset i
--> p: n.nums | q: n.more n.nums | rows: n.nums

-- Arrays joined by offset [bigquery]
select p, q from n, unnest(nums) p with offset join unnest(more) q with offset using (offset)
--> p: n.nums | q: n.more | rows: n.more n.nums

-- A series of dates [bigquery]
select d from t, unnest(generate_date_array(a, b)) d
--> d: t.a t.b | rows: t.a t.b

-- Unnest what a subquery gathers [bigquery]
select * from unnest((select array_agg(a) from t)) as w
--> w: t.a | rows: t.a

-- Unnest a function of an array [bigquery]
select e, sku from n, unnest(array_reverse(nums)) e, unnest(array_concat(items, items))
--> e: n.nums | sku: n.items | rows: n.items n.nums

-- Super joined with a subquery's value [redshift]
select e from (select json_parse(a) as j from t) p, p.j as e
--> e: t.a | rows: t.a

-- Super in a correlated subquery [redshift]
select (select max(e) from r.nums e) as p from n r
--> p: n.nums

-- Unnest in Redshift [redshift]
select e from n, unnest(nums) as z(e)
--> e: n.nums | rows: n.nums

-- A position in a written-out list [bigquery]
select w, i from t, unnest([a, b]) w with offset i
--> w: t.a t.b | i:
