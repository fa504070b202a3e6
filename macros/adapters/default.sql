{# What any warehouse can do through dbt's own adapter methods. #}

{# Whether the schema `exists`, the names of its `relations`, whether we `may_grant` on them, and any `problem`. #}
{% macro default__describe_store(database, schema) %}
  {% set exists = adapter.check_schema_exists(database, schema) %}
  {% set relations = adapter.list_relations_without_caching(api.Relation.create(database, schema)) if exists else [] %}
  {% do return({
    'exists': exists,
    'relations': relations | map(attribute='identifier') | map('lower') | list,
    'may_grant': true,
    'problem': none,
  }) %}
{% endmacro %}


{% macro default__column_types() %}
  {% do return({
    'text': dbt.type_string(),
    'integer': dbt.type_bigint(),
    'number': dbt.type_float(),
    'boolean': dbt.type_boolean(),
    'timestamp': dbt.type_timestamp(),
  }) %}
{% endmacro %}


{# What follows the columns in `create table`. #}
{% macro default__table_options() %}
  {% do return('') %}
{% endmacro %}


{% macro default__create_store_schema() %}
  {% do return('create schema if not exists ' ~ provenance.store_schema()) %}
{% endmacro %}


{% macro default__index_statements(table, indexes) %}
  {% do return([]) %}
{% endmacro %}


{% macro default__grant_statements(grants) %}
  {% if grants %}
    {% do provenance.warn('The grants setting has no effect on ' ~ target.type ~ '.') %}
  {% endif %}
  {% do return([]) %}
{% endmacro %}


{# Unpacking JSON has no portable form. #}
{% macro default__build_inputs_view(log) %}
  {% do return(none) %}
{% endmacro %}


{# With no way to ask, an unfinished run may still be going. #}
{% macro default__may_be_running(run) %}
  {% do return(true) %}
{% endmacro %}


{# By node id, for those of the nodes that are tables which we may read: the `name` as SQL, and an `estimate` of the rows. #}
{% macro default__describe_tables(nodes) %}
  {% set tables = {} %}
  {% for node in nodes %}
    {% set relation = adapter.get_relation(node.database, node.schema, node.identifier or node.alias) %}
    {% if relation and relation.is_table %}
      {% do tables.update({node.unique_id: {'name': relation | string, 'estimate': none}}) %}
    {% endif %}
  {% endfor %}
  {% do return(tables) %}
{% endmacro %}


{# An estimate for a table that has none and may be too large to count. #}
{% macro default__sample_row_count(table) %}
  {% do return(none) %}
{% endmacro %}
