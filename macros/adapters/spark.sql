{# Spark 3.4 and later. dbt dispatches Databricks here too. Hashing is in hashing/spark.sql. #}

{# Spark reads a `timestamp` in the session's zone, and its `float` has four bytes. #}
{% macro spark__column_types() %}
  {% do return({'text': 'string', 'integer': 'bigint', 'number': 'double', 'boolean': 'boolean', 'timestamp': 'timestamp_ntz'}) %}
{% endmacro %}


{# Spark's default is Hive's text format, in which a line break ends the row. Databricks' is Delta. #}
{% macro spark__table_options() %}
  {% do return(' using parquet' if target.type == 'spark' else '') %}
{% endmacro %}


{# dbt's own listing would fetch the details of every relation. #}
{% macro spark__describe_store(database, schema) %}
  {% if target.type != 'spark' %}
    {% do return(provenance.default__describe_store(database, schema)) %}
  {% elif database %}
    {% do return({'exists': false, 'relations': [], 'may_grant': false,
      'problem': 'Spark has no databases above its schemas. Remove vars.provenance.database.'}) %}
  {% endif %}
  {% set exists = schema | lower in provenance.spark_schemas() %}
  {% set found = provenance.try_query('show tables in ' ~ provenance.quote(schema)) if exists else {'value': [], 'error': none} %}
  {% do return({
    'exists': exists,
    'relations': (found.value or []) | rejectattr('istemporary') | map(attribute='tablename') | map('lower') | list,
    'may_grant': false,
    'problem': found.error,
  }) %}
{% endmacro %}


{# In lower case, as the Hive catalog keeps them. #}
{% macro spark_schemas() %}
  {% set names = [] %}
  {% for row in provenance.query_rows('show databases') %}
    {% do names.append(row.values() | first | lower) %}
  {% endfor %}
  {% do return(names) %}
{% endmacro %}


{# dbt has cached the catalog's description, which gives the rows of a table that has been analysed. #}
{% macro spark__describe_tables(nodes) %}
  {% set tables = {} %}
  {% for node in nodes %}
    {% set relation = adapter.get_relation(node.database, node.schema, node.identifier or node.alias) %}
    {% if relation and not relation.is_view %}
      {% set analysed = modules.re.search('(?m)^Statistics: .* (\\d+) rows', relation.information or '') %}
      {% do tables.update({node.unique_id: {'name': relation | string, 'estimate': analysed[1] | int if analysed else none}}) %}
    {% endif %}
  {% endfor %}
  {% do return(tables) %}
{% endmacro %}


{# Only a `timestamp` is an instant. Spark would place any other time in the session's zone. #}
{% macro spark__epoch_seconds(time) -%}
  cast(case when typeof({{ time }}) = 'timestamp' then cast({{ time }} as timestamp)
    else cast(cast({{ time }} as timestamp_ntz) || 'Z' as timestamp) end as double)
{%- endmacro %}


{% macro spark__hours_since(time) -%}
  ((cast(current_timestamp() as double) - {{ provenance.epoch_seconds(time) }}) / 3600)
{%- endmacro %}


{# Hive tables cannot hold a `timestamp_ntz`, so in a user's table a stamp is an instant. #}
{% macro spark__time_stamp(utc_time) -%}
  cast({{ utc_time }} || 'Z' as timestamp)
{%- endmacro %}


{# No one catalog lists every schema's views, so ask the schemas that the run builds in. #}
{% macro spark__audited_names(views_suffice=false) %}
  {% set nodes = graph.nodes.values() if invocation_args_dict.which == 'run-operation' else provenance.selected_datasets() %}
  {% set wanted = nodes | map(attribute='schema') | map('lower') | unique | list %}
  {% set found = {} %}
  {% for schema in (provenance.spark_schemas() if wanted else []) if schema in wanted %}
    {% set sql = 'show table extended in ' ~ provenance.quote(schema) ~ " like '*__audited'" %}
    {# Iceberg's catalog refuses this, and has no views of ours. #}
    {% for row in provenance.try_query(sql).value or [] %}
      {% do found.update({schema ~ '.' ~ row.tablename | lower: {
        'name': provenance.quote(schema) ~ '.' ~ provenance.quote(row.tablename),
        'is_ours': 'Comment: ' ~ provenance.audited_view_comment() in row.information.splitlines(),
      }}) %}
    {% endfor %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{% macro spark__audited_view_statements(view, select) %}
  {% do return(['create or replace view ' ~ view ~ ' comment ' ~ provenance.literal(provenance.audited_view_comment()) ~ ' as ' ~ select]) %}
{% endmacro %}


{% macro spark__hex_as_number(digits) -%}
  cast(conv({{ digits }}, 16, 10) as decimal(28, 0))
{%- endmacro %}
