{#
  A gate must run as a hook of its model, and a package's `+post-hook` does not reach the root project. So at the start
  of a run we add hooks to the nodes that need them, in dbt's memory. Where that cannot be relied on, the user must.
#}
{% macro arm_gates() %}
  {% set policies = provenance.gate_state()['policies'] %}
  {% if policies.problems %}
    {% do exceptions.raise_compiler_error('provenance: nothing was built.\n' ~ policies.problems | join('\n')) %}
  {% endif %}
  {% set gated, guarded = [], [] %}
  {% for key, watch in policies.watches.items() if key in graph.nodes and provenance.can_block(watch) %}
    {% do gated.append(key) %}
  {% endfor %}
  {% for node_id, keys in policies.guards.items() %}
    {% for key in keys if provenance.can_block(policies.watches.get(key)) %}
      {% do guarded.append(node_id) %}
    {% endfor %}
  {% endfor %}

  {% set missing = {'pre': [], 'post': []} %}
  {% for node_id in (guarded + gated) | unique(case_sensitive=true) if not provenance.gate_places(graph.nodes[node_id], 'pre') %}
    {% do missing['pre'].append(node_id) %}
  {% endfor %}
  {% for node_id in gated %}
    {# A hook that the project puts on every model runs before a model's own, and so too early. #}
    {% set place = provenance.hooks_before_commit(graph.nodes[node_id]) %}
    {% set earlier = provenance.gate_places(graph.nodes[node_id], 'post') | select('<', place) | list %}
    {% do missing['post'].extend([] if place - 1 in earlier else [node_id]) %}
    {% do provenance.run_state()['gate_turns'].update({node_id: earlier | length + (0 if place - 1 in earlier else 1)}) %}
  {% endfor %}
  {% do provenance.require_hooks(missing) %}
  {% if builtins.ref.manifest is not defined %}
    {% do return(none) %}
  {% endif %}

  {% for node_id in missing['pre'] %}
    {% do provenance.add_hook(node_id, 'pre', provenance.gate_hook('pre'), 0) %}
  {% endfor %}
  {% for node_id in missing['post'] %}
    {% do provenance.add_hook(node_id, 'post', provenance.gate_hook('post'), provenance.hooks_before_commit(graph.nodes[node_id])) %}
  {% endfor %}
  {% set resume = provenance.warehouse()['resume_transaction'] %}
  {% for node_id in (gated if resume and provenance.builds_in_transaction() else []) %}
    {% do provenance.add_hook(node_id, 'pre', resume, provenance.hooks_of(graph.nodes[node_id], 'pre') | length + 1) %}
  {% endfor %}
  {% do provenance.run_state().update({'is_armed': true}) %}
{% endmacro %}


{# The run's state, with all that the gates share. It is made before dbt's threads start, unless the start hook was skipped. #}
{% macro gate_state() %}
  {% do provenance.run_policies() %}
  {% for key in ['verdicts', 'being_judged', 'blocks', 'last_good', 'counts_before', 'gate_turns'] %}
    {% do provenance.kept_for_run(key, {}) %}
  {% endfor %}
  {% do return(provenance.run_state()) %}
{% endmacro %}


{% macro gate_hook(when) %}
  {% do return('{{ provenance.gate_inputs() }}' if when == 'pre' else '{{ provenance.gate() }}') %}
{% endmacro %}


{# Where the user has written our hook among a node's own. #}
{% macro gate_places(node, when) %}
  {% set places = [] %}
  {% for hook in provenance.hooks_of(node, when) %}
    {% do places.extend([loop.index0] if provenance.gate_hook(when)[3:-4] in (hook if hook is string else hook['sql']) else []) %}
  {% endfor %}
  {% do return(places) %}
{% endmacro %}


{# Stop the run if the nodes that are `missing` a hook cannot be sure to get it from us. #}
{% macro require_hooks(missing) %}
  {% if not missing['pre'] and not missing['post'] %}
    {% do return(none) %}
  {% endif %}
  {% set stop = 'provenance: nothing was built. ' %}
  {% if builtins.ref.manifest is not defined %}
    {% set lines, own = [], [] %}
    {% for node_id in missing['post'] if provenance.hooks_of(graph.nodes[node_id], 'post') %}
      {% do own.append(node_id) %}
    {% endfor %}
    {% for kind in ['model', 'seed', 'snapshot'] %}
      {% for when in ['pre', 'post'] if ('\n' ~ kind ~ '.') in '\n' ~ missing[when] | reject('in', own if when == 'post' else []) | join('\n') %}
        {% do lines.extend([kind ~ 's:', '  +' ~ when ~ '-hook: "' ~ provenance.gate_hook(when) ~ '"'][1 if kind ~ 's:' in lines else 0:]) %}
      {% endfor %}
    {% endfor %}
    {% do exceptions.raise_compiler_error(stop ~ 'This dbt does not let a package attach the gate that a block policy needs, for '
      ~ (missing['pre'] + missing['post']) | unique(case_sensitive=true) | join(', ') | truncate(300) ~ '.'
      ~ ('\nAdd this to dbt_project.yml:\n' ~ lines | join('\n') if lines else '')
      ~ ('\nAdd "' ~ provenance.gate_hook('post') ~ '" as the last post_hook of ' ~ own | join(', ') ~ '.' if own else '')) %}
  {% endif %}

  {# dbt runs the project's start hooks, then the packages' by name, and skips those after one that fails. Only Python hears of that. #}
  {% if not provenance.python_hook() and not invocation_args_dict.get('skip_nodes_if_on_run_start_fails') %}
    {% for hook in graph.nodes.values() | selectattr('resource_type', 'eq', 'operation')
        if 'on-run-start' in hook.tags and (hook.package_name < 'provenance' or hook.package_name == project_name) %}
      {% do exceptions.raise_compiler_error(stop ~ 'If the start hook of ' ~ hook.package_name ~ ' failed, dbt would build without '
        ~ 'the gates of your block policies. Add this to dbt_project.yml:\nflags:\n  skip_nodes_if_on_run_start_fails: true') %}
    {% endfor %}
  {% endif %}
{% endmacro %}


{# A gate sees the table as the user's own hooks leave it, but must come before one that commits. #}
{% macro hooks_before_commit(node) %}
  {% set hooks = provenance.hooks_of(node, 'post') %}
  {% for hook in (hooks if provenance.builds_in_transaction() else []) %}
    {% set code = [hook.sql] + provenance.macros_used(hook.sql, node.package_name).values() | list %}
    {% if hook.transaction and modules.re.search('(?i)\\bcommit\\b', code | join(' ')) %}
      {% do return(loop.index0) %}
    {% endif %}
  {% endfor %}
  {% do return(hooks | length) %}
{% endmacro %}


{# `graph` is a copy. The nodes that dbt runs are in the manifest, which `ref` holds. #}
{% macro add_hook(node_id, when, sql, place) %}
  {% set config, kind = builtins.ref.manifest.nodes[node_id].config, when ~ '_hook' %}
  {% set place = [place, config[kind] | length] | min %}
  {% do config[kind].insert(place, config.from_dict({when ~ '-hook': [{'sql': sql}]})[kind][0]) %}
  {% do provenance.kept_for_run('added_hooks', []).append([node_id, kind, place]) %}
{% endmacro %}


{# dbt writes the manifest again after the run, and a `dbtRunner` may reuse it. #}
{% macro remove_hooks() %}
  {% for node_id, kind, place in provenance.run_state().get('added_hooks', []) | reverse %}
    {% do builtins.ref.manifest.nodes[node_id].config[kind].pop(place) %}
  {% endfor %}
  {% do provenance.run_state().update({'added_hooks': []}) %}
{% endmacro %}
