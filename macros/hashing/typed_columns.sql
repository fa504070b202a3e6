{# A relation's columns in order, as a mapping from name to type. Empty if it does not exist. #}
{% macro typed_columns(relation) %}
  {% do return(provenance.typed_columns_of([relation])[0]) %}
{% endmacro %}


{# The same for many relations, as a list, in one query. #}
{% macro typed_columns_of(relations) %}
  {% do return(adapter.dispatch('typed_columns_of', 'provenance')(relations) if relations else []) %}
{% endmacro %}


{% macro typed_columns_of_nodes(nodes) %}
  {% set relations = [] %}
  {% for node in nodes %}
    {% do relations.append(provenance.relation_of_node(node)) %}
  {% endfor %}
  {% do return(provenance.typed_columns_of(relations)) %}
{% endmacro %}


{% macro default__typed_columns_of(relations) %}
  {% set found = [] %}
  {% for relation in relations %}
    {% set columns = adapter.get_columns_in_relation(relation) %}
    {% do found.append(dict(zip(columns | map(attribute='name'), columns | map(attribute='dtype')))) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{# The adapter's own lookup splits a struct into its fields. #}
{% macro duckdb__typed_columns_of(relations) %}
  {% set sql %}
    select wanted.place, column_name, data_type
    from {{ provenance.wanted_relations(relations) }}
    join duckdb_columns() as found on lower(found.database_name) = lower(wanted.database_name)
      and lower(found.schema_name) = lower(wanted.schema_name) and lower(found.table_name) = lower(wanted.table_name)
    order by column_index
  {% endset %}
  {% do return(provenance.columns_by_place(sql, relations)) %}
{% endmacro %}


{# The adapter's own lookup misses materialized views, and hides domains and the types of arrays. #}
{% macro postgres__typed_columns_of(relations) %}
  {% if target.type != 'postgres' %}
    {% do return(provenance.default__typed_columns_of(relations)) %}
  {% endif %}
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


{% macro wanted_relations(relations) %}
  {% set values = [] %}
  {% for relation in relations %}
    {% do values.extend([
      loop.index0,
      relation.database,
      relation.schema if relation.quote_policy.schema else relation.schema | lower,
      relation.identifier if relation.quote_policy.identifier else relation.identifier | lower,
    ]) %}
  {% endfor %}
  (values ({{ provenance.literals(values) | batch(4) | map('join', ', ') | join('), (') }}))
    as wanted (place, database_name, schema_name, table_name)
{% endmacro %}


{% macro columns_by_place(sql, relations) %}
  {% set found = [] %}
  {% for _ in relations %}
    {% do found.append({}) %}
  {% endfor %}
  {% for place, name, type in adapter.execute(sql, fetch=true)[1].rows %}
    {% do found[place | int].update({name: type}) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}
