-- Create table as [all]
create table made as with p as (select a + b as w from t) select w from p
--> w: t.a t.b

-- Create a view with a column list [all]
create or replace view made (p, q) as (select a, b from t where c > 0)
--> p: t.a | q: t.b | rows: t.c

-- Clone [snowflake bigquery]
create table made clone u
--> k: u.k | x: u.x | y: u.y

-- Insert into listed columns [all]
insert into u (y, x) select a, b from t
--> y: t.a | x: t.b

-- Insert by position [all]
insert into u select * from v
--> k: v.z | x: v.k | y: v.a

-- Insert into an unknown table [all]
insert into other select a from t
--> *?: | doubt: the columns of db.raw.other are not known

-- Insert values [all]
insert into u (k, x) values (1, (select max(a) from t))
--> k: | x: t.a

-- Insert by name [duckdb databricks]
insert into u by name select a as y from t
--> y: t.a

-- Insert into a partition [databricks spark]
insert overwrite table u partition (k = 1) select a, b from t
--> x: t.a | y: t.b | k:

-- Insert or update [duckdb postgres]
with p as (select * from t) insert into u (k, x) select k, a from p on conflict (k) do update set y =
excluded.x + u.y
--> k: t.k | x: t.a | y: t.a u.y

-- Update from another table [duckdb postgres snowflake bigquery redshift]
update u set x = a + y from t where t.k = u.k
--> x: t.a u.y | rows: t.k u.k

-- Update two columns at once [duckdb postgres]
update u set (x, y) = (select a, b from t where t.k = u.k)
--> x: t.a | y: t.b | rows: t.k u.k

-- Delete [duckdb postgres snowflake redshift]
delete from u using t where t.a = u.k
--> rows: t.a u.k

-- Merge [all]
merge into u as d using (select * from t where c > 0) as p on d.k = p.k when matched and b > 0 then update
set x = a when not matched then insert (k, x) values (k, b)
--> x: t.a t.b | k: t.k | rows: t.b t.c t.k u.k

-- Merge with stars [databricks spark]
merge into v using (select *, b as z from t) p on v.k = p.k when matched then update set * when not matched
then insert *
--> z: t.b | k: t.k | a: t.a | rows: t.k v.k

-- Merge a whole row [bigquery]
merge u using v on false when not matched by source and x > 0 then delete when not matched then insert row
--> k: v.z | x: v.k | y: v.a | rows: u.x

-- Select into [postgres redshift]
select a into made from t
--> a: t.a

-- Update a field of a struct [postgres bigquery databricks spark]
update n set s.p = id
--> s: n.id/TRANSFORMATION

-- Update two fields, behind the table's alias [bigquery databricks spark]
update n as w set w.s.p = a, s.q = b, w.id = c from t where true
--> s: t.a t.b | id: t.c

-- Update fields in a list [postgres]
update n set (s.p, id) = (select a, b from t)
--> s: t.a | id: t.b

-- Update an element [postgres]
update n set nums[id] = 1, items[1].qty = a from t
--> nums: n.id | items: t.a

-- Update a field of a column that is named like its table [postgres]
update other set other.p = a from t
--> other: t.a

-- Merge into fields [databricks spark]
merge into n using t on id = k when matched then update set n.s.p = a when not matched then insert (n.id, s.q) values (b, c)
--> s: t.a t.c | id: t.b | rows: n.id t.k

-- Rows moved by a CTE that deletes [postgres]
with p as (delete from t where c > 0 returning k, a, b) insert into u select * from p
--> k: t.k | x: t.a | y: t.b | rows: t.c | doubt: a cte that writes

-- A CTE that writes and is not read [postgres]
with p as (update v set z = 1) insert into u (x) select a from t
--> x: t.a | doubt: a cte that writes

-- Merge all columns but some [databricks]
merge into u using (select k, a as x, b as y from t) s on u.k = s.k when matched then update set * except (y)
--> k: t.k | x: t.a | rows: t.k u.k

-- Merge with schema evolution [databricks]
merge with schema evolution into u using t on u.k = t.k when matched then update set x = a
--> x: t.a | rows: t.k u.k

-- Replace some rows [databricks]
insert into u replace where y > 0 select k, a, b from t
--> k: t.k | x: t.a | y: t.b | rows: u.y

-- Deep clone [databricks]
create or replace table made deep clone u
--> k: u.k | x: u.x | y: u.y

-- Update from a row [postgres]
update u set (x, y) = row(t.a, t.b) from t
--> x: t.a | y: t.b

-- Insert into an identity column [postgres]
insert into u (k) overriding system value select a from t
--> k: t.a

-- Options of a created table [postgres]
create temp table made on commit drop as with data as (select a from t) select a from data with no data;
--> a: t.a

-- Insert into several tables [snowflake]
insert all into u (k) values (a) into v (k) values (b) select a, b from t
--> doubt: several tables

-- Merge with a star and no `set` [databricks spark]
merge into u using (select k, a as x, b as y from t) s on u.k = s.k when matched then update *
--> k: t.k | x: t.a | y: t.b | rows: t.k u.k
