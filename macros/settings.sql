{#
  Every setting, with its default. `kind` is a list of choices or one of the kinds in `read_setting`;
  `per_node` ones may also stand under a node's `meta.provenance`. settings.py holds the same list.
#}
{% macro setting_definitions() %}
  {% do return({
    'enabled': {'default': true, 'kind': 'boolean', 'per_node': true},
    'targets': {'default': none, 'kind': 'names'},
    'schema': {'default': 'lineage', 'kind': 'text'},
    'database': {'default': none, 'kind': 'text'},
    'grants': {'default': none, 'kind': 'grants'},
    'strict': {'default': false, 'kind': 'boolean'},
    'measure': {'default': 'rows', 'kind': ['none', 'rows', 'columns'], 'per_node': true},
    'count_limit': {'default': 50000000, 'kind': 'count', 'per_node': true},
    'audit': {'default': false, 'kind': 'boolean', 'per_node': true},
    'fingerprint': {'default': false, 'kind': 'boolean', 'per_node': true},
    'warnings': {'default': true, 'kind': 'boolean', 'per_node': true},
    'keep': {'default': 0, 'kind': 'count', 'per_node': true},
    'reporting_views': {'default': false, 'kind': 'boolean'},
    'docs': {'default': true, 'kind': 'boolean'},
    'check': {'default': none, 'kind': 'mapping'},
    'alerts': {'default': none, 'kind': 'mapping'},
    'namespaces': {'default': none, 'kind': 'mapping'},
    'retention_days': {'default': 90, 'kind': 'count'},
    'openlineage_job_names': {'default': 'node_id', 'kind': ['node_id', 'dbt-ol']},
    'openlineage_compression': {'default': false, 'kind': 'switch_or_gzip'},
    'openlineage_flush_size': {'default': 1000, 'kind': 'positive'},
  }) %}
{% endmacro %}


{# A setting's value: the node's own if it has one, else the project's. #}
{% macro setting(key, node=none) %}
  {% set own = provenance.node_settings(node).valid if node else {} %}
  {% do return(own[key] if key in own else provenance.project_settings().valid[key]) %}
{% endmacro %}


{% macro is_enabled() %}
  {% set settings = provenance.project_settings().valid %}
  {% do return(settings.enabled and (settings.targets is none or target.name in settings.targets)) %}
{% endmacro %}


{# `var('provenance')` would let --vars replace the whole mapping, so we merge the layers key by key. #}
{% macro project_settings() %}
  {% set state = provenance.run_state() %}
  {% if 'settings' not in state %}
    {% set settings = {'valid': {}, 'problems': []} %}
    {% for key, definition in provenance.setting_definitions().items() %}
      {% do settings.valid.update({key: definition.default}) %}
    {% endfor %}
    {% set project_vars = adapter.config.vars.to_dict() %}
    {% for layer in [project_vars, project_vars.get(project_name), adapter.config.cli_vars] if layer is mapping %}
      {% set beside = dict(layer.items() | selectattr(0, 'in', ['openlineage_compression', 'openlineage_flush_size'])) %}
      {% for place, written in [['vars', beside], ['vars.provenance', layer.get('provenance')]] if written not in [none, {}] %}
        {% set read = provenance.read_settings(written, place) %}
        {% do settings.valid.update(read.valid) %}
        {% do settings.problems.extend(read.problems) %}
      {% endfor %}
    {% endfor %}
    {% do state.update({'settings': settings}) %}
  {% endif %}
  {% do return(state.settings) %}
{% endmacro %}


{% macro node_settings(node) %}
  {% set settings = {'valid': {}, 'problems': []} %}
  {% set metas = [node.get('source_meta'), node.get('meta'), node.get('config', {}).get('meta')] %}
  {% for meta in metas if meta and 'provenance' in meta %}
    {% set read = provenance.read_settings(meta.provenance, 'meta.provenance of ' ~ node.name, true) %}
    {% do settings.valid.update(read.valid) %}
    {% do settings.problems.extend(read.problems | reject('in', settings.problems) | list) %}
  {% endfor %}
  {% do return(settings) %}
{% endmacro %}
