-- information_schema leaves out materialized views, and what the role may not read.
select
    current_database(), namespace.nspname, relation.relname, attribute.attname,
    format_type(attribute.atttypid, attribute.atttypmod)
from pg_catalog.pg_class as relation
join pg_catalog.pg_namespace as namespace on namespace.oid = relation.relnamespace
join pg_catalog.pg_attribute as attribute on attribute.attrelid = relation.oid
where namespace.nspname in ({schemas}) and relation.relname in ({tables})
    and relation.relkind in ('r', 'p', 'v', 'm', 'f') and attribute.attnum > 0 and not attribute.attisdropped
order by relation.oid, attribute.attnum
