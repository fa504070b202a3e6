{#
  A select of a relation without its audit columns, for use where they would change the result:
  `with orders as ({{ provenance.without_audit_columns(ref('orders')) }})`.
#}
{% macro without_audit_columns(relation) %}
  {% if not execute %}
    {% do return('select * from ' ~ relation) %}
  {% endif %}
  {% if relation is string or relation.identifier is not defined %}
    {% do exceptions.raise_compiler_error(
      'provenance.without_audit_columns in ' ~ model.name ~ ' takes a ref or a source,'
      ~ " as in without_audit_columns(ref('orders'))."
    ) %}
  {% endif %}

  {% set name = relation.identifier | replace('__dbt__cte__', '') %}
  {% set parent = provenance.parents_named(model, ['?']) | selectattr('alias', 'eq', name) | first %}
  {% set reaching = provenance.reserved_columns_reaching(parent, [''], ask_warehouse=true)
    if parent and parent.get('language') == 'sql' else {'stamped': [], 'own': {}} %}
  {% set stamps = provenance.reserved_column_names() | reject('in', reaching.own) | list %}

  {% set names = provenance.column_names_behind(relation, name) %}
  {% if names %}
    {% set dropped = stamps if provenance.has_stamps(names) else [] %}
    {% set business = [] %}
    {% for column in names if column | lower not in dropped %}
      {% do business.append(provenance.quote(column)) %}
    {% endfor %}
    {% do return('select ' ~ business | join(', ') ~ ' from ' ~ relation) %}
  {% elif adapter.type() == 'duckdb' %}
    {% do return('select ' ~ provenance.duckdb_columns_without(stamps) ~ ' from ' ~ relation) %}
  {% elif relation.is_cte and parent and (reaching.stamped or provenance.uses_audit_macro(parent)) %}
    {% do exceptions.raise_compiler_error(
      'provenance.without_audit_columns in ' ~ model.name ~ ': ' ~ parent.name ~ ' is ephemeral, so '
      ~ adapter.type() ~ ' cannot list its columns. Select them by name, or make it a view.'
    ) %}
  {% endif %}
  {# Either it has no stamps, or it is not built yet and this SQL is only being compiled. #}
  {% do return('select * from ' ~ relation) %}
{% endmacro %}


{# In a unit test a ref is a CTE with the columns of the relation it mocks, whose schema dbt does not tell. #}
{% macro column_names_behind(relation, name) %}
  {% if not relation.is_cte %}
    {% do return(provenance.typed_columns(relation) | list) %}
  {% elif model.resource_type == 'unit_test' and adapter.type() == 'postgres' %}
    {% set sql %}
      select cast(table_schema as text) from information_schema.tables
      where table_name = {{ provenance.literal(name) }}
      order by table_schema = {{ provenance.literal(model.schema) }} desc,
        starts_with(table_schema, {{ provenance.literal(target.schema) }}) desc
      limit 1
    {% endset %}
    {% for row in run_query(sql) %}
      {% do return(provenance.typed_columns(api.Relation.create(model.database, row[0], name)) | list) %}
    {% endfor %}
  {% endif %}
  {% do return([]) %}
{% endmacro %}
