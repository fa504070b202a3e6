{# The models, seeds and snapshots that this run is about to build. #}
{% macro selected_datasets() %}
  {% set selected = [] %}
  {% for id in selected_resources if id.startswith(('model.', 'seed.', 'snapshot.')) %}
    {% do selected.append(provenance.find_node(id)) %}
  {% endfor %}
  {% do return(selected | select | rejectattr('config.materialized', 'eq', 'ephemeral') | list) %}
{% endmacro %}


{# Those of the nodes that have a setting on. Reading a node's own settings is slow, and most have none. #}
{% macro nodes_with(setting, nodes) %}
  {% set defaults = provenance.project_settings().valid %}
  {% set found = [] %}
  {% for node in nodes %}
    {% set has_own = 'provenance' in (node['config']['meta'] or {}) or 'provenance' in (node['meta'] or {}) or 'provenance' in (node['source_meta'] or {}) %}
    {% set settings = dict(defaults, **provenance.node_settings(provenance.find_node(node['unique_id'])).valid) if has_own else defaults %}
    {% if settings[setting] and (settings['enabled'] or not defaults['enabled']) %}
      {% do found.append(node) %}
    {% endif %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{# Whether one of `builds_from` changed its dataset. A microbatch model that fails keeps the batches that did not. #}
{% macro has_written(build) %}
  {% set status = build['row']['status'] %}
  {% set is_batched = status == 'error' and provenance.is_microbatch(build['node']) %}
  {% do return(status == 'success' or is_batched or build['row'].get('is_in_place')) %}
{% endmacro %}


{# The parent itself, or its `defer_relation` if that is what is read. #}
{% macro place_as_read(parent) %}
  {% do return(parent if provenance.fqn_as_read(parent, none) == provenance.fqn(parent) else parent.defer_relation) %}
{% endmacro %}


{# Whether the project has a setting on, or a source or a node to build has its own. #}
{% macro may_be_on(setting) %}
  {% set state = provenance.run_state() %}
  {% if 'own_settings' not in state %}
    {% set keys = [] %}
    {% for node in provenance.nodes_to_build() + provenance.every_node('sources').values() | list
        if 'provenance' in (node['config']['meta'] or {}) or 'provenance' in (node['meta'] or {}) or 'provenance' in (node['source_meta'] or {}) %}
      {% do keys.extend(provenance.node_settings(provenance.find_node(node['unique_id'])).valid | list) %}
    {% endfor %}
    {% do state.update({'own_settings': keys}) %}
  {% endif %}
  {% do return(provenance.setting(setting) or setting in state['own_settings']) %}
{% endmacro %}
