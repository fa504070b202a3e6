with surpluses as (
    select row_key, body, sum(side) as surplus
    from (
        select {key} as row_key, cast(to_json(_provenance_row) as text) as body, -1 as side
        from (select {columns} from {before}) as _provenance_row
        union all
        select {key}, cast(to_json(_provenance_row) as text), 1
        from (select {columns} from {after}) as _provenance_row
    ) as sides
    group by row_key, body
    having sum(side) <> 0
),
keyed as (
    select
        row_key,
        min(body) filter (where surplus < 0) as old_body,
        min(body) filter (where surplus > 0) as new_body
    from surpluses
    group by row_key
    having row_key is not null and count(*) = 2 and min(surplus) = -1 and max(surplus) = 1
),
differences as (
    select 'changed' as kind, old_body, new_body, 1 as copies from keyed
    union all
    select
        case when surplus < 0 then 'removed' else 'added' end,
        case when surplus < 0 then body end,
        case when surplus > 0 then body end,
        abs(surplus)
    from surpluses
    where not exists (select 1 from keyed where keyed.row_key = surpluses.row_key)
)
select * from (
    select
        differences.*,
        sum(copies) over (partition by kind) as total,
        row_number() over (partition by kind order by old_body, new_body) as place
    from differences
) as ranked
where place <= greatest({limit}, 1)
order by kind, place
