select
    count(stored_id) as stored,
    count(computed_id) as computed,
    count(direct) as asked,
    max(direct) as direct,
    array_agg(computed_id) filter (where computed_id is not null) as computed_ids
from (
    select stored.id, cast(null as bigint), picked.direct, {stored_values}
    from {stored} as stored
    left join {picked} as picked on picked.id = stored.id
    union all
    select cast(null as bigint), id, cast(null as integer), {computed_values}
    from {computed}
) as both_sides (stored_id, computed_id, direct, {keys})
group by {keys}
