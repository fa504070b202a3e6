{#
  The rows, by table, that bring the stored table edges up to date. A node that failed or was
  skipped keeps the edges of its last good build, and takes the project's only if it has none.
#}
{% macro edge_changes(builds, run) %}
  {# Content comes first: without transactions, a version must not start before it is whole. #}
  {% set changes = {'edge_versions': [], 'graph_versions': []} %}
  {% set sql %}
    select node_id, max(case when facet = 'edges' then digest end) as digest
    from {{ provenance.table('graph_history') }}
    where environment = {{ provenance.literal(run.environment) }} and valid_to is null
    group by node_id
  {% endset %}
  {% set current = provenance.fetch(sql, 'read the stored graph') %}
  {% if current is none or provenance.run_state().get('is_superseded') %}
    {% do return(changes) %}
  {% endif %}
  {% set digests = dict(zip(current | map(attribute='node_id'), current | map(attribute='digest'))) %}

  {% for build in builds if run['build_mode'] != 'clone' %}
    {% set row = build['row'] %}
    {% set digest = local_md5(tojson([row['dataset_fqn'], build['inputs'] | map('last') | sort, build['inputs'] | map(attribute='0.unique_id') | sort])) %}
    {% set stored = digests.get(row['node_id']) %}
    {% if digest != stored and (row['status'] == 'success' or not stored) %}
      {% set version = provenance.graph_version(run, row.node_id, 'edges', row.dataset_fqn, digest) %}
      {% do changes.graph_versions.append(version) %}
      {% for parent, fqn in build.inputs | unique(attribute=1, case_sensitive=true) %}
        {% do changes.edge_versions.append(dict(version, parent_node_id=parent.unique_id, parent_dataset=fqn, origin='parsed')) %}
      {% endfor %}
    {% endif %}
  {% endfor %}

  {% for node_id in provenance.no_longer_in_project(digests) %}
    {% do changes.graph_versions.append(provenance.graph_version(run, node_id, 'dropped')) %}
  {% endfor %}
  {% do return(changes) %}
{% endmacro %}


{% macro graph_version(run, node_id, facet, fqn=none, digest=none) %}
  {% do return({
    'version_id': local_md5([run.run_id, node_id, facet] | join(' ')),
    'environment': run.environment,
    'node_id': node_id,
    'dataset_fqn': fqn,
    'facet': facet,
    'digest': digest,
    'run_id': run.run_id,
    'valid_from': run.ended_at,
  }) %}
{% endmacro %}


{# Deleted, disabled or made ephemeral. `graph` has no unit tests, so Python looks after those. #}
{% macro no_longer_in_project(digests) %}
  {% set nodes = graph['nodes'] %}
  {% set missing = digests | reject('in', nodes) | reject('in', graph.sources) | reject('in', graph.exposures)
    | reject('in', graph.metrics) | reject('in', graph.semantic_models) | list %}
  {% set gone = [] %}
  {% for node_id in missing if not node_id.startswith('unit_test.') %}
    {% do gone.append(node_id) %}
  {% endfor %}
  {% for node_id, has_edges in digests.items() if has_edges and node_id in nodes and nodes[node_id]['config']['materialized'] == 'ephemeral' %}
    {% do gone.append(node_id) %}
  {% endfor %}
  {% do return(gone) %}
{% endmacro %}
