select stage.*, coalesce(picked.direct, 0) as direct
from {stage} as stage
left join {picked} as picked on picked.id = stage.id
where picked.id is not null {in_same_partitions}
