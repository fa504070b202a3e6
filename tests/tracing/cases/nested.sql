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

-- A path into an object that the query builds [snowflake]
select w:one as p, w['two'] as q from (select object_construct('one', a, 'two', b) as w from t)
--> p: t.a | q: t.b

-- Structs through a union and a case [duckdb]
with p as (select {'one': a, 'two': b} as w from t union all select case when k > 0 then {'one': x, 'two':
y} end from u) select w.one from p
--> one: t.a u.k u.x

-- Unnest a struct [duckdb]
select unnest(s), id from n
--> p: n.s | q: n.s | id: n.id

-- Unnest recursively [duckdb]
select unnest(items, recursive := true) from n
--> sku: n.items | qty: n.items | rows: n.items

-- A field of an element [duckdb]
select unnest(items).sku as p, items[1].qty as q from n
--> p: n.items | q: n.items | rows: n.items

-- The star of an element [duckdb]
select item.* from n, unnest(items) as e(item)
--> sku: n.items | qty: n.items | rows: n.items

-- An element's made-up name [duckdb]
select unnest, e.unnest as p from n, unnest(nums) e
--> unnest: n.nums | p: n.nums | rows: n.nums

-- Unnest in the select list, then dropped [duckdb postgres]
select id from (select id, unnest(nums) + 1 as w from n) p
--> id: n.id | rows: n.nums

-- With ordinality [duckdb postgres]
select w, i from n cross join lateral unnest(nums) with ordinality as e(w, i)
--> w: n.nums | i: n.nums | rows: n.nums

-- Two arrays side by side [postgres]
select p, q from n, unnest(nums, more) as e(p, q)
--> p: n.nums | q: n.more | rows: n.more n.nums

-- Rows from [postgres]
select p, q from n, rows from (unnest(nums), generate_series(1, id)) as e(p, q)
--> p: n.nums | q: n.id | rows: n.id n.nums

-- Unnest an array of columns [duckdb postgres]
select w from t, unnest(array[a, b]) as e(w)
--> w: t.a t.b

-- Keys and values [postgres]
select e.key, value from n, json_each_text(m) e
--> key: n.m | value: n.m | rows: n.m

-- Elements of elements [postgres]
select q.value ->> 'id' as w from n, jsonb_array_elements(doc) p, jsonb_array_elements(p -> 'more') q
--> w: n.doc | rows: n.doc

-- A record's definition [postgres]
select r.* from n, jsonb_to_recordset(doc) as r(sku int, qty int)
--> sku: n.doc | qty: n.doc | rows: n.doc

-- A scalar function names its column after the alias [postgres]
select word, g from t, regexp_split_to_table(a::text, ',') word, generate_series(b, c) g
--> word: t.a | g: t.b t.c | rows: t.a t.b t.c

-- An ordinary function in from [postgres]
select w from t, lateral lower(a::text) as w
--> w: t.a

-- A set-returning function in the select list [postgres]
select id from (select id, jsonb_array_elements(doc) as e from n) p
--> id: n.id | rows: n.doc

-- Any of an array [postgres]
select id = any(nums) as p, nums[id:2] as q from n
--> p: n.id n.nums | q: n.id n.nums

-- A series of constants [duckdb postgres]
select i from generate_series(1, 3) as g(i)
--> i:

-- Range [duckdb]
select range, r.range + 1 as w from range(3) r
--> range: | w:

-- Lambdas hide columns [duckdb]
select list_transform(nums, id -> id + 1) as p, list_filter(nums, lambda e: e > id) as q, list_reduce(more,
(id, e) -> ID + e) as w from n
--> p: n.nums | q: n.id n.nums | w: n.more

-- A lambda that ignores its variable [duckdb]
select list_transform(nums, id -> 1) as p, nums.list_transform(id -> 1) as q from n
--> p: n.nums | q: n.nums

-- A comprehension [duckdb]
select [id * 2 for id in nums if id > len(more)] as p from n
--> p: n.more n.nums

-- An arrow that is no lambda [duckdb]
select coalesce(doc -> 'a', doc -> 'b') as p, json_array_length(doc -> '$.l') as q, upper(doc -> 'a' ->>
'b') as w, json_type(doc -> 0) as e from n
--> p: n.doc | q: n.doc | w: n.doc | e: n.doc

-- Nested lambdas [databricks spark]
select aggregate(items, 0, (id, e) -> id + e.qty) as p, exists(nums, e -> exists(more, s -> s = e + id)) as
q from n
--> p: n.items | q: n.id n.more n.nums

-- A typed lambda [snowflake]
select filter(nums, id int -> id > 0) as p from n
--> p: n.nums

-- Flatten twice [snowflake]
select q.value:sku::int as sku, p.index from n, lateral flatten(input => doc:orders, outer => true) p,
lateral flatten(p.value:lines) q
--> sku: n.doc | index: n.doc | rows: n.doc

-- Flatten without an alias [snowflake]
select value, key from n, lateral flatten(m)
--> value: n.m | key: n.m | rows: n.m

-- Flatten's star [snowflake]
select f.* from n, table(flatten(nums)) f
--> seq: n.nums | key: n.nums | path: n.nums | index: n.nums | value: n.nums | this: n.nums | rows: n.nums

-- Split to table [snowflake]
select p.value from t, lateral split_to_table(a, ',') p
--> value: t.a | rows: t.a

-- A generator [snowflake]
select seq4() as i from table(generator(rowcount => 3))
--> i:

-- A path's keys are no columns [snowflake]
select doc:id.nums[0]::int as p, n.doc:s[id] as q from n
--> p: n.doc | q: n.doc n.id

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
--> amount: t.a t.b | rows: t.a t.b t.c t.k

-- Gather and unnest again [bigquery]
with p as (select array_agg(struct(a, b)) as l from t) select e.b from p, unnest(l) e
--> b: t.b | rows: t.a t.b

-- Unnest a split [bigquery]
select * from (select a from t), unnest(split(a)) as word
--> a: t.a | word: t.a | rows: t.a

-- Safe functions [bigquery]
select safe.parse_date('%F', a) as p, net.host(b) as q, safe_cast(c as int64) as w from t
--> p: t.a | q: t.b | w: t.c

-- Posexplode and a map [databricks spark]
select i, e, mk, mv from n lateral view posexplode(nums) p as i, e lateral view explode(m) q as mk, mv
--> i: n.nums | e: n.nums | mk: n.m | mv: n.m | rows: n.m n.nums

-- Generators in the select list [databricks spark]
select id, explode(m) from n
--> id: n.id | key: n.m | value: n.m | rows: n.m

-- A generator with two aliases [databricks spark]
select posexplode_outer(nums) as (i, e) from n
--> i: n.nums | e: n.nums | rows: n.nums

-- Inline [databricks spark]
select p.* from n lateral view inline(items) p
--> sku: n.items | qty: n.items | rows: n.items

-- Stack [databricks spark]
select stack(2, 'a', a, 'b', b) as (label, amount) from t
--> label: | amount: t.a t.b

-- Json tuple [databricks spark]
select p, q from n lateral view json_tuple(doc, 'id', 's') j as p, q
--> p: n.doc | q: n.doc

-- Zipped arrays [databricks spark]
select e.nums from n lateral view explode(arrays_zip(nums, more)) z as e
--> nums: n.nums | rows: n.more n.nums

-- A lateral generator in from [databricks spark]
select e.w from n, lateral explode(nums) as e(w)
--> w: n.nums | rows: n.nums

-- A lateral view after a join [databricks spark]
select e from t join n on id = k lateral view explode(nums) p as e
--> e: n.nums | rows: n.id n.nums t.k

-- The fields of parsed JSON [databricks spark]
select j.* from (select from_json(doc, 'p int, q int') as j from n)
--> p: n.doc | q: n.doc

-- Super at an index, twice [redshift]
select part.id as p, i from n r, r.items as item at i, item.parts part
--> p: n.items | i: n.items | rows: n.items

-- Super's keys [redshift]
select label, w from n r, unpivot r.doc as w at label
--> label: n.doc | w: n.doc | rows: n.doc

-- Super under a left join [redshift]
select e, r.items[0].sku as p from n r left join r.nums e on true
--> e: n.nums | p: n.items | rows: n.nums

-- A key of a row made into JSON [duckdb postgres]
select to_json(r) ->> 'a' as p from t r
--> p: t.a

-- A key of an object that the query builds [postgres]
select j -> 'one' ->> 'deep' as p, j ->> 'two' as q from (select jsonb_build_object('one',
jsonb_build_object('deep', a, 'other', b), 'two', c) j from t) w
--> p: t.a | q: t.c

-- Chained calls keep their kinds [duckdb]
select a.sum() as p, (b::text).md5().max() as q, [c].list_transform(e -> e + k).any_value() as w from t
--> p: t.a/AGGREGATION | q: t.b/AGGREGATION# | w: t.c/AGGREGATION t.k/AGGREGATION

-- Two unnests in the select list [duckdb postgres]
select unnest(nums) as p, unnest(more) as q, generate_subscripts(nums, 1) as i from n
--> p: n.nums | q: n.more | i: n.nums | rows: n.more n.nums

-- A lateral subquery unnests [duckdb]
select p from n, lateral (select unnest(nums) as p)
--> p: n.nums | rows: n.nums

-- Unnest a split [duckdb]
select word from t, unnest(string_split(a::text, ',')) p(word)
--> word: t.a | rows: t.a

-- A field through a bare alias [duckdb]
select e.unnest.sku as p from n, unnest(items) as e
--> p: n.items | rows: n.items

-- A struct's star with modifiers [duckdb]
select s.* exclude (p), id from n
--> q: n.s | id: n.id

-- Unnest a struct that the query builds [duckdb]
select unnest({'p': a, 'q': b}) from t
--> p: t.a | q: t.b

-- Unnest a whole row [duckdb]
select unnest(r) from u r
--> k: u.k | x: u.x | y: u.y

-- A struct with a field added [duckdb]
select struct_insert(s, e := id) as p from n
--> p: n.id n.s

-- Json each [duckdb]
select e.key, e.value from n, json_each(doc) e
--> key: n.doc | value: n.doc | rows: n.doc

-- A map's entries [duckdb]
select unnest(map_keys(m)) as p, m[id] as q from n
--> p: n.m | q: n.id n.m | rows: n.m

-- A series from a column [duckdb]
select i, unnest(range(b)) as j from t, range(a) r(i)
--> i: t.a | j: t.b | rows: t.a t.b

-- Unnest composite values [postgres]
select e.sku, (e).qty from n, unnest(items) e
--> sku: n.items | qty: n.items | rows: n.items

-- An element is a row of one column, or a value [postgres]
select e.e as p, unnest as q, w.ordinality from n, unnest(nums) e, unnest(more), jsonb_array_elements(doc)
with ordinality w
--> p: n.nums | q: n.more | ordinality: n.doc | rows: n.doc n.more n.nums

-- A function's fields in the select list [postgres]
select (json_each(m)).* from n
--> key: n.m | value: n.m | rows: n.m

-- One field of a function in the select list [postgres]
select id from (select id, (json_each(m)).key from n) p
--> id: n.id | rows: n.m

-- A series in the select list [postgres]
select generate_series(a, b) as i from t
--> i: t.a t.b | rows: t.a t.b

-- A table from JSON [postgres]
select j.* from n, json_table(doc, '$[*]' columns (sku int path '$.sku', qty int path '$.qty')) j
--> sku: n.doc | qty: n.doc | rows: n.doc

-- Flatten's columns, renamed [snowflake]
select w from n, lateral flatten(nums) f(sq, ky, pth, ix, w, ths)
--> w: n.nums | rows: n.nums

-- Flatten an array of columns [snowflake]
select f.value from t, lateral flatten(input => array_construct(a, b)) f
--> value: t.a t.b

-- A path on a flattened value [snowflake]
select value:sku.code::text as p, get_path(f.value, 'id') as q from n, lateral flatten(items, recursive =>
true, mode => 'array') f
--> p: n.items | q: n.items | rows: n.items

-- Flatten a subquery [snowflake]
select value from table(flatten(input => (select array_agg(a) from t)))
--> value: t.a | rows: t.a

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

-- The value at a maximum, with having [bigquery]
select any_value(a having max b) as p from t
--> p: t.a t.b

-- A struct's star with modifiers in BigQuery [bigquery]
select s.* except (p) replace (id as q) from n
--> q: n.id

-- Explode with no column name [databricks spark]
select e.col from n lateral view explode(nums) e
--> col: n.nums | rows: n.nums

-- Explode what was exploded [databricks spark]
select q, item.qty from n lateral view explode(items) p as item lateral view explode(array(item.sku, id)) r
as q
--> q: n.id n.items | qty: n.items | rows: n.items

-- Inline structs that the query builds [databricks spark]
select p, q from t lateral view inline(array(struct(a, b), struct(c, k))) z as p, q
--> p: t.a t.c | q: t.b t.k

-- Explode a map that the query builds [databricks spark]
select mk, mv from t lateral view explode(map('a', a, 'b', b)) z as mk, mv
--> mk: | mv: t.a t.b

-- Stack in a lateral view [databricks spark]
select label, w from t lateral view stack(2, 'a', a, 'b', b) z as label, w
--> label: | w: t.a t.b

-- A field of each element [databricks spark]
select items.sku, element_at(m, id) as p from n
--> sku: n.items | p: n.id n.m

-- A path names its column [databricks]
select doc:one.two, doc:['k']::int as p from n
--> two: n.doc | p: n.doc

-- Super joined with a subquery's value [redshift]
select e from (select json_parse(a) as j from t) p, p.j as e
--> e: t.a | rows: t.a

-- Super in a correlated subquery [redshift]
select (select max(e) from r.nums e) as p from n r
--> p: n.nums

-- Unnest in Redshift [redshift]
select e from n, unnest(nums) as z(e)
--> e: n.nums | rows: n.nums

-- A set-returning function inside an expression [postgres]
select id from (select id, jsonb_array_elements(doc) ->> 'sku' as w from n) p
--> id: n.id | rows: n.doc

-- Unnest to a depth [duckdb]
select unnest({'p': {'q': a, 'w': {'e': b}}, 'f': c}, max_depth := 2) from t
--> q: t.a | w: t.b | f: t.c

-- Range in Spark [databricks spark]
select id from range(3)
--> id:

-- A written-out list has the same length whatever it holds [duckdb]
select unnest([a, b]) as w from t
--> w: t.a t.b

-- The length of a filtered list depends on what it holds [duckdb]
select unnest([e for e in nums if e > 2]) as w from n
--> w: n.nums | rows: n.nums

-- A position in a written-out list [bigquery]
select w, i from t, unnest([a, b]) w with offset i
--> w: t.a t.b | i:

-- Split at any of several characters [snowflake]
select p.value as w from t, table(strtok_split_to_table(a, ',;')) p
--> w: t.a | rows: t.a

-- Flatten an alias of the select list [snowflake]
select split(a, ',') as parts, f.value as w from t, lateral flatten(input => parts) f
--> parts: t.a | w: t.a | rows: t.a

-- An alias that is named like its database [bigquery redshift]
select db.a, u.x from db.raw.t db join db.raw.u on db.k = u.k
--> a: t.a | x: u.x | rows: t.k u.k

-- An alias that is named like its schema [bigquery redshift]
select raw.a, (select max(x) from raw.u) as w from raw.t raw
--> a: t.a | w: u.x

-- Variables of a with expression [bigquery]
select with(a as b + 1, unused as c, d as a * cast(k as int64), d + with(e as 1, e)) as w from t
--> w: t.b t.k

-- Flatten into the elements of a written-out array [snowflake]
select f.value as w from n, lateral flatten(input => [doc], recursive => true) f
--> w: n.doc | rows: n.doc

-- A field of a row that was made an object [snowflake]
select o:A as w, object_construct_keep_null(*):B as e from (select object_construct(*) as o, b from t)
--> w: t.a | e: t.b
