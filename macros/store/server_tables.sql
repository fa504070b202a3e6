{#
  `access_log` says who asked the server what, and who exported the graph.
  `spool_batches` lists the spooled writes that have arrived, so that none arrives twice.
#}
{% macro server_tables() %}
  {% do return({
    'access_log': {
      'columns': {
        'access_id': 'text', 'environment': 'text', 'occurred_at': 'timestamp', 'actor': 'text', 'role': 'text',
        'client': 'text', 'action': 'text', 'parameters': 'text', 'status': 'integer',
      },
      'indexes': [['environment', 'occurred_at']],
    },
    'spool_batches': {
      'columns': {'batch_id': 'text', 'environment': 'text', 'arrived_at': 'timestamp'},
    },
  }) %}
{% endmacro %}
