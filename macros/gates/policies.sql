{#
  Reading `meta.lineage_policy`. A policy's conditions are grouped into watches: all that one node (the
  `owner`) asks of one dataset (the `watched`), which is the owner itself unless `source` names another.
#}

{#
  The `watches` of the selected nodes and of the sources that they read, by key; `guards`, the keys of the watches
  that each node must pass before it builds; and any `problems`.
#}
{% macro run_policies() %}
  {% set state = provenance.run_state() %}
  {% if 'policies' in state %}
    {% do return(state.policies) %}
  {% endif %}

  {% set nodes = provenance.nodes_to_gate() %}
  {% set guards = provenance.sources_with_policies(nodes | rejectattr('config.materialized', 'eq', 'ephemeral')) %}
  {% set owners = provenance.with_policies(nodes + provenance.sources_checked_for_freshness()) %}
  {% set source_ids = [] %}
  {% for ids in guards.values() %}
    {% do source_ids.extend(ids) %}
  {% endfor %}
  {% for source_id in source_ids | unique(case_sensitive=true) %}
    {% do owners.append(graph.sources[source_id]) %}
  {% endfor %}

  {% set policies = {'watches': {}, 'guards': guards, 'problems': []} %}
  {% for owner in owners %}
    {% set read = provenance.read_policies(owner) %}
    {% do policies.problems.extend(read.problems) %}
    {% do policies.watches.update(read.watches) %}
    {% for key in read.watches if key != owner.unique_id %}
      {% do guards.setdefault(owner.unique_id, []).append(key) %}
    {% endfor %}
  {% endfor %}
  {% do return(state.setdefault('policies', policies)) %}
{% endmacro %}


{# Every selected node passes through here, so it calls no macro for those without a policy. #}
{% macro with_policies(nodes) %}
  {% set found = [] %}
  {% for node in nodes if 'lineage_policy' in (node['config']['meta'] or {})
      or 'lineage_policy' in (node['meta'] or {}) or 'lineage_policy' in (node['source_meta'] or {}) %}
    {% do found.extend([node] if provenance.setting('enabled', node) else []) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{# `dbt retry` does not say what it selected. It must not let a blocked build through, so every node counts then. #}
{% macro nodes_to_gate() %}
  {% set run = provenance.current_run() %}
  {% if run.build_mode != 'full' or invocation_args_dict.which in ['test', 'freshness'] %}
    {% do return([]) %}
  {% endif %}
  {% set nodes = graph['nodes'] %}
  {% set found = [] %}
  {% for id in (nodes if run.command == 'retry' or not selected_resources else selected_resources) %}
    {% do found.append(nodes[id]) if id.startswith(('model.', 'seed.', 'snapshot.')) and id in nodes %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{% macro sources_checked_for_freshness() %}
  {% set ids = set(selected_resources) if invocation_args_dict.which == 'freshness' else [] %}
  {% do return(graph.sources.values() | selectattr('unique_id', 'in', ids) | list if ids else []) %}
{% endmacro %}


{# For each reader, the ids of its sources that have a policy. A view hands its sources on, whether or not it is rebuilt. #}
{% macro sources_with_policies(readers) %}
  {% set wanted = set(provenance.with_policies(graph.sources.values()) | map(attribute='unique_id')) %}
  {% set found = {} %}
  {% for reader in (readers if wanted else []) %}
    {% set pending = (reader['depends_on']['nodes'] or []) | unique(case_sensitive=true) | list %}
    {% for node_id in pending %}
      {% set parent = graph['nodes'].get(node_id) %}
      {% if node_id in wanted %}
        {% do found.setdefault(reader['unique_id'], []).append(node_id) %}
      {% elif parent and parent['config']['materialized'] in ['ephemeral', 'view'] %}
        {% do pending.extend(parent['depends_on']['nodes'] | reject('in', pending)) %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{# A node's `watches` and `problems`. The key of a node's watch on itself is its id. #}
{% macro read_policies(owner) %}
  {% set written = namespace(policies=none) %}
  {% for meta in [owner['source_meta'], owner['meta'], owner['config']['meta']] if meta and 'lineage_policy' in meta %}
    {% set written.policies = meta['lineage_policy'] %}
  {% endfor %}

  {% set read = {'watches': {}, 'problems': []} %}
  {% for policy in provenance.as_list(written.policies) %}
    {% set problems = [] %}
    {% set watch = provenance.read_policy(owner, policy, problems) %}
    {% for problem in problems %}
      {% do read.problems.append('lineage_policy of ' ~ owner.resource_type ~ ' ' ~ provenance.name_of(owner)
        ~ ' (' ~ owner.original_file_path ~ '): ' ~ problem) %}
    {% else %}
      {% do read.watches.setdefault(watch.key, dict(watch, conditions=[])).conditions.extend(watch.conditions) %}
    {% endfor %}
  {% endfor %}
  {% do return(read) %}
{% endmacro %}


{% macro read_policy(owner, policy, problems) %}
  {% if policy is not mapping %}
    {% do return(problems.append('it must be a mapping, such as {threshold: null_rate > 0.05}, or a list of them.')) %}
  {% endif %}
  {% set keys = ['threshold', 'columns', 'source', 'action', 'alert_channel', 'description'] %}
  {% for key in policy if key not in keys %}
    {% do problems.append("it has no key '" ~ key ~ "'. Did you mean '" ~ provenance.nearest(key | string, keys) ~ "'?") %}
  {% endfor %}
  {% set action = provenance.read_setting(policy.get('action') or 'warn', ['warn', 'block']) %}
  {% set columns = provenance.read_setting(policy.get('columns') or [], 'names') %}
  {% for key, read in {'action': action, 'columns': columns}.items() if 'value' not in read %}
    {% do problems.append("'" ~ key ~ "' must be " ~ read.expected) %}
  {% endfor %}

  {% set watched = provenance.watched_node(owner, policy.get('source'), problems) %}
  {% set conditions = [] %}
  {% for written in provenance.as_list(policy.get('threshold')) %}
    {% set condition = provenance.parse_condition(written) %}
    {% if 'problem' in condition %}
      {% do problems.append("the condition '" ~ written | string | truncate(200) ~ "' " ~ condition.problem) %}
    {% elif not problems %}
      {% set named = condition.columns or (columns.value if not condition.metric.startswith('row_count') else []) %}
      {% set id = local_md5(tojson([owner.unique_id, watched.unique_id, condition.condition, named, action.value]))[:10] %}
      {% do conditions.append(dict(
        condition, columns=named, action=action.value, alert_channel=policy.get('alert_channel'),
        policy_node_id=owner.unique_id, check_id=['policy', owner.package_name, owner.name, condition.metric, id] | join('.'))) %}
    {% endif %}
  {% else %}
    {% do problems.append("it needs a 'threshold', such as null_rate > 0.05.") %}
  {% endfor %}

  {% do return(none if problems else {
    'key': owner.unique_id if watched.unique_id == owner.unique_id else owner.unique_id ~ ' ' ~ watched.unique_id,
    'owner_id': owner.unique_id,
    'node_id': watched.unique_id,
    'dataset_fqn': provenance.fqn(watched) if watched.unique_id == owner.unique_id else provenance.fqn_as_read(watched, none),
    'conditions': conditions,
  }) %}
{% endmacro %}


{# The owner, or the ancestor that `source` names. #}
{% macro watched_node(owner, name, problems) %}
  {% set names = {} %}
  {% for node in (provenance.ancestors_first(owner, []) if name else []) %}
    {% set fqn = provenance.fqn(node) %}
    {% set precise = [provenance.name_of(node), node.unique_id, fqn] %}
    {% for spelling in precise + [node.name, fqn.split('.')[-2:] | join('.')] %}
      {% do names.setdefault(spelling | lower, {}).setdefault(spelling not in precise, {}).update({node.unique_id: node}) %}
    {% endfor %}
  {% endfor %}
  {# Also as written in SQL: source('raw', 'orders') or ref('orders'). #}
  {% set wanted = modules.re.sub('^(?:source|ref)\\((.*)\\)$|[\'" ]', '\\1', name | string | lower) | replace(',', '.') %}
  {% set matches = names.get(name | string | lower) or names.get(modules.re.sub('[\'" ]', '', wanted)) or {} %}
  {% set found = (matches.get(false) or matches.get(true) or {}).values() | list if name else [owner] %}

  {% if not found %}
    {% do problems.append("'source' names '" ~ name ~ "', which is not upstream. Did you mean '" ~ provenance.nearest(name | string, names) ~ "'?") %}
  {% elif found | length > 1 %}
    {% do problems.append("'source' could mean " ~ found | map(attribute='unique_id') | join(' or ') ~ '. Write one of these.') %}
  {% elif found[0].config.get('materialized') == 'ephemeral' %}
    {% do problems.append(found[0].name ~ ' is ephemeral, so there is nothing to measure. Put the policy on a model that reads it.') %}
  {% endif %}
  {% do return(found[0] if found else none) %}
{% endmacro %}


{# What a user calls a node. #}
{% macro name_of(node) %}
  {% do return(node.source_name ~ '.' ~ node.name if node.resource_type == 'source' else node.unique_id.split('.', 2)[2]) %}
{% endmacro %}


{% macro as_list(value) %}
  {% do return([] if value is none else value if value is sequence and value is not string and value is not mapping else [value]) %}
{% endmacro %}
