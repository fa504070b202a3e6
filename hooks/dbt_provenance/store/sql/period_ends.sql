select entry.*, totals.total, totals.first_at, totals.last_at
from {table} as entry
join (
  select node_id, coalesce({key}, '') as group_key, count(*) as total, min({time}) as first_at, max({time}) as last_at
  from {source}
  group by node_id, coalesce({key}, '')
) as totals
  on totals.node_id = entry.node_id and totals.{end}_at = entry.{time} and totals.group_key = coalesce(entry.{key}, '')
where entry.{in_environment}
order by entry.{time}
