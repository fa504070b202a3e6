-- Repeats the one real run {runs} times, a day apart, with tables that grow by ten rows a day.
-- In the last three runs, the datasets in `faulty` lack a quarter of their rows.
create temp table days as select range as day, 'run-' || range as id, to_days(cast(range - {runs} as integer)) as ago from range({runs});

create temp table sizes as
select days.*, node_id, cast((1000 + 10 * day) * if(day >= {runs} - 3 and node_id in ({faulty}), 0.75, 1) as integer) as size
from days, (select distinct node_id from lineage.provenance_log);

create or replace table lineage.run_events as
select entry.* replace (id as run_id, occurred_at + ago as occurred_at) from lineage.run_events as entry, days;

create or replace table lineage.provenance_log as
select entry.* replace (id as run_id, execution_ts + ago as execution_ts, size as row_count)
from lineage.provenance_log as entry join sizes using (node_id) order by day;

create or replace table lineage.column_profiles as
select entry.* replace (
    id as run_id, execution_ts + ago as execution_ts, size as row_count, size // 50 as null_count,
    if(column_name = 'id', size - size // 50, 100) as distinct_count,
    0.0::double as min_value, 100.0::double as max_value, 50 + sin(day + ordinal) / 10 as mean_value
)
from lineage.column_profiles as entry join sizes using (node_id) order by day;
