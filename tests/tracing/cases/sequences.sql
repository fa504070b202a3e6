-- One row for each match [snowflake]
select * from t match_recognize (
  partition by k order by a measures last(up.c) as top, count(up.*) as i, match_number() as m
  pattern (base up+) define up as b > lag(b)
)
--> k: t.k/IDENTITY | top: t.c/AGGREGATION | i: | m: | rows: t.k/GROUP_BY t.a/SORT t.b/FILTER

-- All rows of each match [snowflake]
select * from u match_recognize (
  order by k measures classifier() as kind, final sum(y) as w all rows per match
  pattern (up+) define up as x > 0
)
--> k: u.k | x: u.x | y: u.y | kind: | w: u.y | rows: u.k u.x

-- Matches that are then joined [snowflake]
select m.w, u.x from t match_recognize (
  partition by k order by a measures first(c) as w pattern (up+) define up as b > 0
) m join u on u.k = m.k
--> w: t.c | x: u.x | rows: t.k t.a t.b u.k
