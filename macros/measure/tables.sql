{#
  A row for each column of each dataset that a run profiled. Numbers fill the `_value` columns and times the
  `_time` ones. `is_rejected` marks a build that a gate rolled back.
#}
{% macro measure_tables() %}
  {% do return({
    'column_profiles': {
      'columns': {
        'run_id': 'text', 'environment': 'text', 'node_id': 'text', 'dataset_fqn': 'text',
        'column_name': 'text', 'data_type': 'text', 'ordinal': 'integer',
        'row_count': 'integer', 'null_count': 'integer', 'distinct_count': 'integer',
        'min_value': 'number', 'max_value': 'number', 'mean_value': 'number',
        'min_time': 'timestamp', 'max_time': 'timestamp', 'mean_time': 'timestamp',
        'is_rejected': 'boolean', 'execution_ts': 'timestamp',
      },
      'indexes': [['run_id'], ['dataset_fqn', 'execution_ts']],
    },
  }) %}
{% endmacro %}
