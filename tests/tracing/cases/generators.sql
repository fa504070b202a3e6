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
