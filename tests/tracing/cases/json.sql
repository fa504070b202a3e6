-- A path into an object that the query builds [snowflake]
select w:one as p, w['two'] as q from (select object_construct('one', a, 'two', b) as w from t)
--> p: t.a | q: t.b

-- A path's keys are no columns [snowflake]
select doc:id.nums[0]::int as p, n.doc:s[id] as q from n
--> p: n.doc | q: n.doc n.id

-- The fields of parsed JSON [databricks spark]
select j.* from (select from_json(doc, 'p int, q int') as j from n)
--> p: n.doc | q: n.doc

-- A key of a row made into JSON [duckdb postgres]
select to_json(r) ->> 'a' as p from t r
--> p: t.a

-- A key of an object that the query builds [postgres]
select j -> 'one' ->> 'deep' as p, j ->> 'two' as q from (select jsonb_build_object('one',
jsonb_build_object('deep', a, 'other', b), 'two', c) j from t) w
--> p: t.a | q: t.c

-- A path names its column [databricks]
select doc:one.two, doc:['k']::int as p from n
--> two: n.doc | p: n.doc

-- A field of a row that was made an object [snowflake]
select o:A as w, object_construct_keep_null(*):B as e from (select object_construct(*) as o, b from t)
--> w: t.a | e: t.b

-- A path into jsonb [postgres]
select jsonb_extract_path_text(doc, 'p') as w, jsonb_extract_path(doc, 'p') as v from n
--> w: n.doc | v: n.doc
