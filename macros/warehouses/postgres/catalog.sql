{#
  The estimate is the planner's: rows a page when last analysed, times the pages now. A new table has
  none, so `most_rows` (a page holds at most 291) says whether it is worth sampling.
#}
{% macro postgres__describe_tables(nodes) %}
  {% set values = [] %}
  {% for node in nodes if node['database'] == target.database %}
    {% do values.append(node['unique_id']) %}
    {% for part in [node['schema'], node['identifier'] or node['alias']] %}
      {% do values.append(part if '"' ~ part ~ '"' in node['relation_name'] else part | lower) %}
    {% endfor %}
  {% endfor %}
  {% if not values %}
    {% do return({}) %}
  {% endif %}

  {% set sql %}
    select
      wanted.node_id,
      format('%I.%I', namespace.nspname, relation.relname) as name,
      size.pages,
      size.pages * 291 as most_rows,
      case when relation.relpages > 0 and relation.reltuples > 0
        then round(relation.reltuples / relation.relpages * size.pages) end as estimate
    from (values ({{ provenance.literals(values) | batch(3) | map('join', ', ') | join('), (') }})) as wanted (node_id, schema_name, table_name)
    join pg_catalog.pg_namespace as namespace on namespace.nspname = wanted.schema_name
    join pg_catalog.pg_class as relation on relation.relnamespace = namespace.oid and relation.relname = wanted.table_name
    cross join lateral (
      select coalesce(
        case when relation.relkind = 'p' then (select sum(pg_relation_size(relid)) from pg_partition_tree(relation.oid)) end,
        pg_relation_size(relation.oid), 0
      )::bigint / current_setting('block_size')::int as pages
    ) as size
    where relation.relkind in ('r', 'p', 'm') and relation.relispopulated
      and has_schema_privilege(namespace.oid, 'usage') and has_any_column_privilege(relation.oid, 'select')
  {% endset %}
  {% set tables = provenance.fetch(sql, 'list tables') or [] %}
  {% do return(dict(zip(tables | map(attribute='node_id'), tables))) %}
{% endmacro %}


{# Its `describe_tables` reads no listing. #}
{% macro postgres__listing_question(nodes) %}
  {% do return({}) %}
{% endmacro %}


{% macro postgres__sample_row_count(table) %}
  {% set share = [1, 1000 / table.pages] | min %}
  {% set sample = provenance.fetch(
    'select count(*) as row_count from ' ~ table.name ~ ' tablesample system (' ~ share * 100 ~ ') repeatable (0)',
    'estimate the size of ' ~ table.name) %}
  {% do return(sample[0].row_count / share if sample else none) %}
{% endmacro %}


{# The adapter's own lookup misses materialized views, and hides domains and the types of arrays. #}
{% macro postgres__typed_columns_of(relations) %}
  {% set sql %}
    select wanted.place, cast(attname as text), format_type(atttypid, null)
    from {{ provenance.wanted_relations(relations) }}
    join pg_catalog.pg_namespace on nspname = wanted.schema_name
    join pg_catalog.pg_class on relnamespace = pg_namespace.oid and relname = wanted.table_name
    join pg_catalog.pg_attribute on attrelid = pg_class.oid and attnum > 0 and not attisdropped
    order by attnum
  {% endset %}
  {% do return(provenance.columns_by_place(sql, relations)) %}
{% endmacro %}
