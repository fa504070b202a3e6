{# What hashing needs to know of a node, and where it is: at home, or in `place`, its `defer_relation`. #}
{% macro as_dataset(node, place=none) %}
  {% set place = place or node %}
  {% set own = provenance.node_settings(node).valid %}
  {% do return({
    'unique_id': node.unique_id,
    'fqn': provenance.fqn(place),
    'database': place.database,
    'schema': place.schema,
    'identifier': place.identifier or place.alias,
    'relation_name': place.relation_name,
    'materialization': node.config.get('materialized') or 'source',
    'opts_out': own.get('fingerprint') is false or own.get('enabled') is false,
  }) %}
{% endmacro %}


{# A node's inputs, and for each that is a view, the inputs of that: reading a view reads them. #}
{% macro datasets_read_by(node) %}
  {% set datasets = {} %}
  {% set pending = provenance.inputs_of(node) %}
  {% for place in provenance.while_loop() %}
    {% if place == pending | length %}
      {% do return(datasets.values() | list) %}
    {% elif pending[place].unique_id not in datasets %}
      {% set parent = pending[place] %}
      {% set dataset = provenance.as_dataset(parent, provenance.place_as_read(parent)) %}
      {% do datasets.update({parent.unique_id: dataset}) %}
      {# A deferred view reads its own environment's relations, which we cannot name. #}
      {% if dataset.materialization == 'view' and dataset.fqn == provenance.fqn(parent) %}
        {% do pending.extend(provenance.inputs_of(parent)) %}
      {% endif %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{# By fqn, the fingerprint of each of the datasets that exists and can be read. #}
{% macro take_fingerprints(datasets) %}
  {% set datasets = datasets | rejectattr('opts_out') | unique(attribute='fqn', case_sensitive=true) | list %}
  {# Running a view or reading a file may fail, which must not fail the run. #}
  {% if datasets and not provenance.catches_errors() %}
    {% set datasets = datasets | selectattr('unique_id', 'in', provenance.for_warehouse('describe_tables')(datasets) | list) | list %}
  {% endif %}

  {% set taken = {} %}
  {% for dataset, types in zip(datasets, provenance.columns_to_hash(datasets)) if types %}
    {% set taken_at = provenance.utc() %}
    {% for found in provenance.fetch(provenance.fingerprint_query(dataset.relation_name, types), 'fingerprint ' ~ dataset.fqn) or [] %}
      {% do taken.update({dataset.fqn: {
        'node_id': dataset.unique_id,
        'dataset_fqn': dataset.fqn,
        'materialization': dataset.materialization,
        'taken_at': taken_at,
        'row_count': found.row_count | int,
        'content_hash': found.content_hash,
        'exact_hash': found.exact_hash,
        'changed_during_run': false,
        'row_hashes': 'column' if found.unmatched_rows == 0 else none,
        'shape': local_md5(tojson(types)),
      }}) %}
    {% endfor %}
  {% endfor %}
  {% do return(taken) %}
{% endmacro %}


{# The column types of each dataset. #}
{% macro columns_to_hash(datasets) %}
  {% set found = provenance.typed_columns_of_nodes(datasets) %}
  {% for dataset, types in zip(datasets, found) if not types and provenance.is_read_from_file(dataset) %}
    {% for column in provenance.try_query('describe select * from ' ~ dataset.relation_name).value or [] %}
      {% do types.update({column.column_name: column.column_type}) %}
    {% endfor %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}
