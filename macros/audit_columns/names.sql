{# The audit columns in order, with their types. #}
{% macro audit_column_types() %}
  {% do return({
    '_run_id': 'text',
    '_transformation_id': 'text',
    '_execution_ts': 'timestamp',
    '_source_system': 'text',
    '_row_hash': 'text',
    '_created_at': 'timestamp',
    '_created_by_job': 'text',
  }) %}
{% endmacro %}


{# The columns that the `origin` argument adds, by its keys. #}
{% macro origin_columns() %}
  {% do return({
    'file': {'name': '_source_file', 'type': 'text'},
    'batch': {'name': '_source_batch', 'type': 'text'},
    'loaded_at': {'name': '_source_loaded_at', 'type': 'timestamp'},
  }) %}
{% endmacro %}


{% macro reserved_column_types() %}
  {% set types = provenance.audit_column_types() %}
  {% for column in provenance.origin_columns().values() %}
    {% do types.update({column.name: column.type}) %}
  {% endfor %}
  {% do return(types) %}
{% endmacro %}


{% macro reserved_column_names() %}
  {% do return(provenance.audit_column_types() | list + provenance.origin_columns().values() | map(attribute='name') | list) %}
{% endmacro %}


{# When a `*` brings in several sets of stamps, a warehouse may number the later ones: `_run_id_1`. #}
{% macro renamed_copies(sets) %}
  {% set names = [] %}
  {% for number in range(1, sets) %}
    {% for name in provenance.reserved_column_names() %}
      {% do names.append(name ~ '_' ~ number) %}
    {% endfor %}
  {% endfor %}
  {% do return(names) %}
{% endmacro %}


{# The entries of a mapping by column name that `_row_hash` covers. #}
{% macro business_columns(types) %}
  {% set reserved = provenance.reserved_column_names() %}
  {% set business = {} %}
  {% for name, type in types.items() if name | lower not in reserved %}
    {% do business.update({name: type}) %}
  {% endfor %}
  {% do return(business) %}
{% endmacro %}


{# Other tools write `_run_id` or `_created_at` too, but not these three together. #}
{% macro has_stamps(column_names) %}
  {% do return(not ['_run_id', '_transformation_id', '_row_hash'] | reject('in', column_names | map('lower') | list) | list) %}
{% endmacro %}


{# dbt v2 does not list a call through a package's name among a node's macros. #}
{% macro uses_audit_macro(node) %}
  {% set code = node.get('raw_code') or '' %}
  {% do return('macro.provenance.with_audit_columns' in (node.get('depends_on', {}).get('macros') or [])
    or ('with_audit_columns' in code and 'provenance.with_audit_columns(' in modules.re.sub('(?s)\\{#.*?#\\}|\\s', '', code))) %}
{% endmacro %}


{# The name that the warehouse gives a column written as in SQL: `Amount`, `"Amount"` or `unit price`. #}
{% macro resolved_column_name(written) %}
  {% set name = written | trim %}
  {% if modules.re.fullmatch('".+"|`.+`', name) %}
    {% do return(name[1:-1] | replace(name[0] ~ name[0], name[0])) %}
  {% elif not modules.re.fullmatch('[\\w$]+', name) %}
    {% do return(name) %}
  {% endif %}
  {% do return(name | upper if provenance.warehouse()['upper_case_names'] else provenance.ascii_lower(name)) %}
{% endmacro %}
