{#
  The rows, by table, that bring the stored table edges up to date. A node that failed or was
  skipped keeps the edges of its last good build, and takes the project's only if it has none.
#}
{% macro edge_changes(builds, run) %}
  {# Content comes first: without transactions, a version must not start before it is whole. #}
  {% set changes = {'edge_versions': [], 'graph_versions': []} %}
  {% set here = 'environment = ' ~ provenance.literal(run.environment) %}
  {% set ever_stored = provenance.fetch(
    'select distinct node_id from ' ~ provenance.table('graph_versions') ~ ' where ' ~ here, 'read the stored graph') %}
  {% if ever_stored is none or provenance.run_state().get('is_superseded') %}
    {% do return(changes) %}
  {% endif %}
  {% set gone, ephemerals = provenance.no_longer_datasets(ever_stored | map(attribute='node_id') | list) %}
  {% set sql %}
    select node_id, max(case when facet = 'edges' then digest end) as digest
    from {{ provenance.table('graph_history') }}
    where {{ here }} and valid_to is null
      and {{ provenance.is_among('node_id', builds | map(attribute='row.node_id') | list + gone + ephemerals) }}
    group by node_id
  {% endset %}
  {% set current = provenance.fetch(sql, 'read the stored graph') %}
  {% if current is none %}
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

  {# An ephemeral model is stored too, but has edges only from when it was a dataset. #}
  {% for node_id in gone + ephemerals if node_id in digests and (digests[node_id] or node_id not in ephemerals) %}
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


{# Of the ids, those that are deleted or disabled, and those that are ephemeral. `graph` has no unit tests, so Python looks after those. #}
{% macro no_longer_datasets(node_ids) %}
  {% set nodes = graph['nodes'] %}
  {% set gone, ephemerals = [], [] %}
  {% for node_id in node_ids if node_id not in nodes or nodes[node_id]['config']['materialized'] == 'ephemeral' %}
    {% if node_id in nodes %}
      {% do ephemerals.append(node_id) %}
    {% elif not (node_id in graph['sources'] or node_id in graph['exposures'] or node_id in graph['metrics']
      or node_id in graph['semantic_models'] or node_id.startswith('unit_test.')) %}
      {% do gone.append(node_id) %}
    {% endif %}
  {% endfor %}
  {% do return([gone, ephemerals]) %}
{% endmacro %}
