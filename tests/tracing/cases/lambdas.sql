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

-- Variables of a with expression [bigquery]
select with(a as b + 1, unused as c, d as a * cast(k as int64), d + with(e as 1, e)) as w from t
--> w: t.b t.k
