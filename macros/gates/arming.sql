{#
  A gate must run inside its model's transaction, and a package's `+post-hook` does not reach the root project.
  So at the start of a run we add hooks to the nodes that need them, in dbt's memory. No other node pays anything.
#}
{% macro arm_gates() %}
  {% set policies = provenance.run_policies() %}
  {% if policies.problems %}
    {% do exceptions.raise_compiler_error('provenance: nothing was built.\n' ~ policies.problems | join('\n')) %}
  {% endif %}
  {% set blocking = provenance.blocking_watches() %}
  {% if not blocking %}
    {% do return(none) %}
  {% endif %}

  {% do provenance.policy_history() %}
  {% for node_id, keys in policies.guards.items() if keys | select('in', blocking) | list %}
    {% do provenance.add_hook(node_id, 'pre_hook', '{{ provenance.gate_inputs() }}', 0) %}
  {% endfor %}
  {% set gated = blocking | select('in', graph.nodes) | list %}
  {% for node_id in gated %}
    {% set node = graph.nodes[node_id] %}
    {% do provenance.add_hook(node_id, 'post_hook', '{{ provenance.gate() }}', provenance.hooks_before_commit(node)) %}
    {# dbt-postgres begins no transaction once a pre-hook has committed, and there would be nothing to roll back. #}
    {% if target.type == 'postgres' and node.config['pre-hook'] and not target.get('autocommit') %}
      {% do provenance.add_hook(node_id, 'pre_hook', 'begin /* provenance.gate */', node.config['pre-hook'] | length + 1) %}
    {% endif %}
    {% if node.config.get('incremental_strategy') == 'microbatch' %}
      {% do provenance.add_hook(node_id, 'pre_hook', '{{ provenance.before_batches() }}', 0) %}
      {% do provenance.intercept_batches() %}
    {% endif %}
  {% endfor %}
  {% if gated and not provenance.can_roll_back() %}
    {% do provenance.warn('On ' ~ target.type ~ ' a block policy fails its model and skips its children, but cannot roll the table back.') %}
  {% endif %}
{% endmacro %}


{# The keys of the watches that can block. #}
{% macro blocking_watches() %}
  {% set keys = [] %}
  {% for key, watch in provenance.run_policies().watches.items() if 'block' in watch.conditions | map(attribute='action') %}
    {% do keys.append(key) %}
  {% endfor %}
  {% do return(set(keys)) %}
{% endmacro %}


{# A gate sees the table as the user's own hooks leave it, but must come before one that commits. #}
{% macro hooks_before_commit(node) %}
  {% for hook in node.config['post-hook'] %}
    {% set code = [hook.sql] + provenance.macros_used(hook.sql, node.package_name).values() | list %}
    {% if hook.transaction and modules.re.search('(?i)\\bcommit\\b', code | join(' ')) %}
      {% do return(loop.index0) %}
    {% endif %}
  {% endfor %}
  {% do return(node.config['post-hook'] | length) %}
{% endmacro %}


{# `graph` is a copy. The nodes that dbt runs are in the manifest, which `ref` holds. #}
{% macro add_hook(node_id, kind, sql, place) %}
  {% set key = kind | replace('_', '-') %}
  {% set manifest = builtins.ref.manifest %}
  {% if manifest is defined %}
    {% set config = manifest.nodes[node_id].config %}
    {% if sql not in config[kind] | map(attribute='sql') %}
      {% do config[kind].insert(place, config.from_dict({key: [{'sql': sql}]})[kind][0]) %}
      {% do provenance.run_state().setdefault('added_hooks', []).append([node_id, kind, sql]) %}
    {% endif %}
  {% elif sql not in graph.nodes[node_id].config[key] | map(attribute='sql') %}
    {% do exceptions.raise_compiler_error(
      'provenance: nothing was built. This dbt does not let a package attach the gate that a block policy needs. '
      ~ 'Add this to the config of ' ~ node_id ~ ': ' ~ kind ~ ': "' ~ sql ~ '"') %}
  {% endif %}
{% endmacro %}


{% macro disarm_gates(builds) %}
  {% do provenance.note_blocks(builds) %}
  {% do provenance.settle_batch_refreshes() %}
  {# dbt writes the manifest again after the run, and a `dbtRunner` may reuse it. #}
  {% for node_id, kind, sql in provenance.run_state().pop('added_hooks', []) %}
    {% set hooks = builtins.ref.manifest.nodes[node_id].config[kind] %}
    {% do hooks.remove(hooks | selectattr('sql', 'eq', sql) | first) %}
  {% endfor %}
{% endmacro %}
