select json_object_keys(to_json(padded)) as column_name
from (
    select described.*
    from (select 1) as one
    left join (select * from ({query}) as query limit 0) as described on true
) as padded
