{#
  The policies of a run. A policy's conditions are grouped into watches: all that one node (the `owner`)
  asks of one dataset (the `watched`), which is the owner itself unless `source` names another.
#}

{#
  The `watches` of the selected nodes and of the sources that they read, by key; `guards`, the keys of the watches
  that each node must pass before it builds; and any `problems`.
#}
{% macro run_policies() %}
  {% set state = provenance.run_state() %}
  {% if 'policies' not in state %}
    {% set nodes = provenance.nodes_to_build() if provenance.current_run().build_mode == 'full' else [] %}
    {% set guards = provenance.sources_with_policies(nodes | rejectattr('config.materialized', 'eq', 'ephemeral') | list) %}
    {% set owners = provenance.with_policies(nodes + provenance.sources_checked_for_freshness()) %}
    {% do provenance.kept_for_run('policies', provenance.policies_of(owners, guards) if owners or guards else {'watches': {}, 'guards': {}, 'problems': []}) %}
  {% endif %}
  {% do return(state['policies']) %}
{% endmacro %}


{# The same, from the nodes that have a policy, and the ids of the sources with one by the id of each reader. #}
{% macro policies_of(nodes, guards) %}
  {% set owners = nodes | list %}
  {% for source_id in provenance.flattened(guards.values()) | unique(case_sensitive=true) %}
    {% do owners.append(graph.sources[source_id]) %}
  {% endfor %}
  {% set watches, problems = {}, [] %}
  {% for owner in owners %}
    {% set read = provenance.read_policies(owner) %}
    {% do problems.extend(read.problems) %}
    {% do watches.update(read.watches) %}
    {% for key in read.watches if key != owner.unique_id %}
      {% do guards.update({owner.unique_id: guards.get(owner.unique_id, []) + [key]}) %}
    {% endfor %}
  {% endfor %}
  {% do return({'watches': watches, 'guards': guards, 'problems': problems}) %}
{% endmacro %}


{# Every selected node passes through here, so it calls no macro for those without a policy, however it is spelt. #}
{% macro with_policies(nodes) %}
  {% set key = modules.re.compile('(?im)^' ~ provenance.policy_key_pattern() ~ '$') %}
  {% set found = [] %}
  {% for node in nodes %}
    {% set places = [node] + (node['columns'] or {}).values() | list %}
    {% set metas = [node['source_meta'], node['config']] + places | map(attribute='meta') | list
      + places | map(attribute='config') | select | map(attribute='meta') | list %}
    {% set keys = metas | select | map('join', '\n') | list %}
    {% if key.search(keys | join('\n')) %}
      {% do found.append(node) if provenance.setting('enabled', node)
        else provenance.warn('The lineage_policy of ' ~ provenance.name_of(node) ~ ' is not applied, since its `enabled` setting is off.') %}
    {% endif %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{# `lineage_policy`, and what can only have been meant for it. #}
{% macro policy_key_pattern() %}
  {% do return('lin[aeg]{2,5}[-_. ]?p[ceilosy]{3,7}') %}
{% endmacro %}


{% macro sources_checked_for_freshness() %}
  {% set ids = set(selected_resources) if invocation_args_dict.which == 'freshness' else [] %}
  {% do return(graph.sources.values() | selectattr('unique_id', 'in', ids) | list if ids else []) %}
{% endmacro %}


{# For each reader, the ids of its sources that have a policy. #}
{% macro sources_with_policies(readers) %}
  {% set parents, sources = [], [] %}
  {% for reader in readers %}
    {% do parents.extend(reader['depends_on']['nodes'] or []) %}
  {% endfor %}
  {% for id in provenance.read_through_views({'depends_on': {'nodes': parents} }) if id.startswith('source.') and provenance.find_node(id) %}
    {% do sources.append(provenance.find_node(id)) %}
  {% endfor %}
  {% set wanted = provenance.with_policies(sources) | map(attribute='unique_id') | list %}
  {% set found = {} %}
  {% for reader in (readers if wanted else []) %}
    {% set ids = provenance.read_through_views(reader) | select('in', wanted) | list %}
    {% do found.update({reader['unique_id']: ids} if ids else {}) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{# The ids of all that a node's query reads. A view hands its inputs on, whether or not it is rebuilt. #}
{% macro read_through_views(node) %}
  {% set met = provenance.parent_ids(node) | unique(case_sensitive=true) | list %}
  {% set seen = dict(zip(met, met)) %}
  {% for place in provenance.while_loop() %}
    {% if place == met | length %}
      {% do return(met) %}
    {% endif %}
    {% set parent = provenance.find_node(met[place]) %}
    {% if parent and (parent['resource_type'] == 'function' or parent['config']['materialized'] in ['ephemeral', 'view']) %}
      {% set unmet = provenance.parent_ids(parent) | unique(case_sensitive=true) | reject('in', seen) | list %}
      {% do met.extend(unmet) %}
      {% do seen.update(dict(zip(unmet, unmet))) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{% macro can_block(watch) %}
  {% do return(watch and 'block' in watch.conditions | map(attribute='action') | list) %}
{% endmacro %}
