{#
  A mapping that lasts for one dbt invocation. `graph` is the only value that all of dbt's contexts
  share. Keep to what JSON can hold, since some projects print `graph`.
#}
{% macro run_state() %}
  {% if not execute %}
    {% do return({}) %}
  {% endif %}
  {% if 'provenance' not in graph or graph['provenance']['run_id'] != invocation_id %}
    {% do graph.update({'provenance': {'run_id': invocation_id}}) %}
  {% endif %}
  {% do return(graph['provenance']) %}
{% endmacro %}


{# The Python package's help to the macros (dbt_host/bridge.py), or none where it is not installed. #}
{% macro python_hook() %}
  {% do return(adapter.provenance_bridge if execute and adapter.provenance_bridge is defined else none) %}
{% endmacro %}


{# A project, database and target schema. Each has a graph of its own in the lineage schema. #}
{% macro environment() %}
  {% do return([project_name, target.get('database'), target.schema] | select | join('/')) %}
{% endmacro %}


{# A time as the store holds it: UTC, as text that sorts. dbt's naive times are in UTC already. #}
{% macro utc(time=none) %}
  {% set time = time or modules.datetime.datetime.now(modules.pytz.utc) %}
  {% do return((time.astimezone(modules.pytz.utc) if time.tzinfo else time).strftime('%Y-%m-%d %H:%M:%S.%f')) %}
{% endmacro %}
