-- A star over an unknown table [all]
select a, o.* from t, other o
--> a: t.a | *?: | doubt: the columns of db.raw.other are not known

-- A name can still be followed through that star [all]
with p as (select * from other) select w + 1 as q from p where e > 0
--> q: other.w | rows: other.e

-- A known table owns its names [all]
select a, w from t join other using (k)
--> a: t.a | w: other.w | rows: other.k t.k

-- Two unknown tables [all]
select w, o.e from other o, another
--> w?: | e: other.e | doubt: column

-- An ambiguous name [all]
select k + a as w, x from t, u
--> w?: t.a | x: u.x | doubt: is ambiguous

-- A column that is not there [all]
select a, gone from t
--> a: t.a | gone?: | doubt: is not in db.raw.t

-- A predicate that cannot be traced [all]
select a from t where gone > b
--> a: t.a | rows: t.b | doubt: is not in db.raw.t

-- An unknown qualifier [all]
select nowhere.a from t
--> a?: | doubt: no table or column is named

-- A doubt in what is dropped does not spread [all]
with p as (select a, k from t, u), dead as (select * from other) select a from p
--> a: t.a

-- Inner or outer [all]
select (select max(a) from other) as w from t
--> w?: | doubt: is ambiguous

-- An alias or an unknown column [duckdb snowflake databricks spark redshift]
select e + 1 as p, p * 2 as q from other
--> p: other.e | q?: | doubt: is ambiguous

-- A column that was read is known to exist [duckdb snowflake databricks spark redshift]
select lower(e) as e, e as q from other group by e
--> e: other.e | q: other.e | rows: other.e

-- A union with an unknown star [all]
select a from t union all select * from other
--> a?: t.a | doubt: are not known

-- A union of unknown stars [all]
select w from (select * from other union all select * from another) p
--> w?: other.w | doubt: are not known

-- Branches of different widths [all]
select a from t union all select x, y from u
--> a?: | doubt: differ in their number

-- A column list over an unknown star [duckdb postgres]
select p from other as o(p)
--> p?: | doubt: are not known

-- A natural join with an unknown table [duckdb postgres snowflake databricks spark redshift]
select a from t natural join other
--> a: t.a | doubt: natural join

-- A natural full join may merge any column [duckdb postgres]
select a from t natural full join other
--> a?: | doubt: natural join

-- A replacement in an unknown star [duckdb snowflake bigquery]
select w, e from (select * replace (f as w) from other) p
--> w: other.f | e: other.e

-- A dynamic pivot [duckdb]
pivot u on y using sum(x)
--> k: u.k | *?: | rows: u.k | doubt: dynamic pivot

-- A pivot on any value [snowflake]
select * from u pivot (sum(x) for y in (any order by y))
--> k: u.k | *?: | rows: u.k | doubt: dynamic pivot

-- A pivot on a subquery [snowflake]
select * from u pivot (sum(x) for y in (select z from v))
--> k: u.k | *?: | rows: u.k | doubt: dynamic pivot

-- An unknown table function [duckdb postgres snowflake]
select a, f.w from t, my_function(b) f
--> a: t.a | w?: | rows: t.b | doubt: my_function is not known

-- An unknown table function with a column list [postgres]
select w from crosstab('select 1') as f(w int)
--> w?: | doubt: crosstab is not known

-- A model's predictions [bigquery]
select w from ml.predict(model raw.guess, table raw.t)
--> w?: | doubt: is not known

-- A name from a variable [snowflake]
select identifier($name) as w from t
--> w?: | doubt: only when the statement runs

-- A choice of columns that must be run [duckdb]
select columns(name -> length(name) > 1) from t
--> *?: | doubt: cannot tell which columns

-- The fields of an unknown type [postgres]
select (s).* from n
--> *?: | doubt: are not known

-- A CTE that writes [postgres]
with p as (delete from t returning a) select a from p
--> a: t.a | doubt: not supported

-- A script [databricks spark]
select transform (a, b) using 'cat' as (p, q) from t
--> *?: | doubt: not supported

-- A table's name is no value here [databricks spark]
select to_json(t) as j from t
--> j?: | doubt: is not in

-- Broken SQL [all]
select a from t where (
--> doubt: cannot parse the sql at line 1

-- Two statements [all]
select a from t; select b from t
--> doubt: expected one statement

-- No query [all]
drop table t
--> doubt: not a query

-- An empty select list [all]
select from t
--> doubt: no columns

-- A column of a dynamic pivot [duckdb]
select k, "1" as w from (pivot u on y using sum(x))
--> k: u.k | w?: u.x u.y | rows: u.k | doubt: dynamic pivot

-- A missing column is named like a date part [all]
select max(day) as w from t
--> w?: | doubt: is not in

-- A cycle clause [postgres]
with recursive r as (select a from t union all select a from r) cycle a set seen using trail select * from r
--> a: t.a | *?: | doubt: not supported
