{#
  At the start of a run, hash what it will read and not build, and the tables that it will add to.
  The run's state keeps those under `before` and `own`, and under `reads` the inputs of each node.
#}
{% macro start_fingerprints() %}
  {% if invocation_args_dict.which not in ['run', 'build', 'seed', 'snapshot'] %}
    {% do return(none) %}
  {% endif %}
  {% set selected = provenance.selected_datasets() %}
  {% set nodes = provenance.nodes_with('fingerprint', selected) %}
  {% set sources = provenance.nodes_with('fingerprint', provenance.every_node('sources').values()) %}
  {% if not (nodes or sources) or not provenance.store_is_ready() %}
    {% do return(none) %}
  {% elif not provenance.can_hash_rows() %}
    {% do return(provenance.warn('The fingerprint setting has no effect on ' ~ target.type ~ '.')) %}
  {% endif %}

  {% set wanted = set((nodes + sources) | map(attribute='unique_id')) %}
  {% set rebuilt = {} %}
  {% for node in selected %}
    {% do rebuilt.update({provenance.fqn(node) | lower: true}) %}
  {% endfor %}
  {% set reads, early, own = {}, [], [] %}
  {% for node in (selected if sources else nodes) if provenance.current_run().build_mode == 'full' %}
    {% set inputs = [] %}
    {% for input in provenance.datasets_read_by(node) if node.unique_id in wanted or (input.materialization == 'source' and input.unique_id in wanted) %}
      {% do inputs.append(input) %}
      {% do early.extend([input] if input.materialization != 'view' and input.fqn | lower not in rebuilt else []) %}
    {% endfor %}
    {% do reads.update({node.unique_id: inputs}) %}
    {% do own.extend([provenance.as_dataset(node)] if node.unique_id in wanted and provenance.adds_to_itself(node) else []) %}
  {% endfor %}
  {% do provenance.run_state().update({'fingerprints': {
    'reads': reads, 'before': provenance.take_fingerprints(early), 'own': provenance.take_fingerprints(own),
  }}) %}
{% endmacro %}


{% macro adds_to_itself(node) %}
  {% set refresh = node.config.get('full_refresh') %}
  {% set is_refreshed = invocation_args_dict.get('full_refresh') if refresh is none else refresh %}
  {% do return(node.resource_type == 'snapshot' or (node.config.materialized == 'incremental' and not is_refreshed)) %}
{% endmacro %}


{# At the end, the rows for `fingerprints`. A run that is logged after the fact has none: its tables have had time to change. #}
{% macro finish_fingerprints(builds, run) %}
  {% set started = provenance.run_state()['fingerprints'] %}
  {% set hashed, outputs, inputs = [], [], [] %}
  {% for build in builds if provenance.has_written(build) %}
    {% do inputs.extend(started.reads.get(build.row.node_id, [])) %}
    {% if build.settings.fingerprint %}
      {% do hashed.append(build) %}
      {% do outputs.append(provenance.as_dataset(build.node)) %}
    {% endif %}
  {% endfor %}
  {% set after = provenance.take_fingerprints(outputs + inputs) %}
  {% set read = provenance.fingerprints_as_read(inputs, started.before, after) %}

  {% set built = {} %}
  {% for build in hashed if build.row.dataset_fqn in after %}
    {% set fqn = build.row.dataset_fqn %}
    {% set row = dict(after[fqn], transformation_id=build.row.transformation_id) %}
    {% do row.update({'row_hashes': 'ledger'} if provenance.enters_ledger(build) and not row.row_hashes else {}) %}
    {% if build.row.node_id in started.reads %}
      {% do row.update(provenance.recipe_of(build, started.reads[build.row.node_id], read, started.own.get(fqn))) %}
    {% endif %}
    {% do built.update({fqn: row}) %}
  {% endfor %}
  {% do provenance.report_non_determinism(built.values() | list) %}

  {% set rows = [] %}
  {% for role, fingerprints in [
    ('built', built.values()),
    ('read', read.values() | rejectattr('dataset_fqn', 'in', built)),
    ('read', started.own.values() | selectattr('dataset_fqn', 'in', built)),
  ] %}
    {% for fingerprint in fingerprints %}
      {% do rows.append(dict(fingerprint, role=role, run_id=run.run_id, environment=run.environment)) %}
    {% endfor %}
  {% endfor %}
  {% do return(rows) %}
{% endmacro %}


{# Models read an input at some time between its two hashes. If those differ, nobody can say what they saw. #}
{% macro fingerprints_as_read(inputs, before, after) %}
  {% set read = {} %}
  {% for input in inputs if input.fqn in after and not input.opts_out %}
    {% set last = after[input.fqn] %}
    {% set first = before.get(input.fqn, last) %}
    {% do read.update({input.fqn: dict(first, changed_during_run=first.exact_hash != last.exact_hash)}) %}
  {% endfor %}
  {% do return(read) %}
{% endmacro %}
