{#
  The tables of the lineage schema, as `name (column type, ...) index (column, ...);`. A type is text, integer, number,
  boolean or timestamp. Rows are only ever appended. This is text because every run needs it, and Jinja is slow to compile mappings.
#}
{% macro table_layout() %}
  store_format (
    format_version integer, package_version text, grants text, applied_at timestamp
  );

  provenance_log (
    run_id text, table_name text, row_count integer, transformation_id text, execution_ts timestamp, node_id text,
    dataset_fqn text, status text, environment text, resource_type text, materialization text, build_mode text,
    started_at timestamp, duration_seconds number, rows_affected integer, row_count_is_estimate boolean,
    error_message text, input_builds text, is_in_place boolean
  ) index (run_id) index (dataset_fqn, execution_ts) index (environment, node_id, execution_ts)
    index (environment, dataset_fqn, execution_ts);

  run_events (
    run_id text, environment text, event text, occurred_at timestamp, status text, project text, target text,
    command text, command_line text, build_mode text, actor text, warehouse_user text, git_commit text,
    dbt_version text, package_version text, adapter text, host text, process_id integer, details text,
    orchestrator text, parent_job text, parent_run_id text
  ) index (run_id) index (environment, occurred_at);

  pipeline_audit (
    run_id text, dataset_fqn text, status text, environment text, node_id text, check_id text, check_type text,
    check_name text, column_name text, severity text, failures integer, message text, execution_ts timestamp,
    max_loaded_at timestamp, policy_node_id text, metric text, observed number, row_count integer
  ) index (run_id) index (dataset_fqn, execution_ts);

  source_reads (
    run_id text, environment text, node_id text, dataset_fqn text, row_count integer, row_count_is_estimate boolean,
    execution_ts timestamp
  ) index (run_id) index (dataset_fqn, execution_ts) index (environment, node_id, execution_ts);

  transformation_log (
    transformation_id text, environment text, node_id text, run_id text, recorded_at timestamp, raw_code text,
    compiled_sql text, config text, uses text, variables text
  ) index (transformation_id);

  {#
    The graph is kept as versions. A node has four facets that change on their own: `edges`, which the
    macros write, and `node`, `schema` and `lineage`, which Python writes. A row in graph_versions starts
    a new version of one facet, and the other tables hold its content. The facet `dropped` ends all four.
  #}
  graph_versions (
    version_id text, environment text, node_id text, dataset_fqn text, facet text, digest text, run_id text,
    valid_from timestamp
  ) index (environment, node_id);

  edge_versions (
    version_id text, environment text, node_id text, dataset_fqn text, parent_node_id text, parent_dataset text,
    origin text
  ) index (version_id);

  node_versions (
    version_id text, environment text, node_id text, dataset_fqn text, kind text, name text, package text,
    database_name text, schema_name text, table_name text, quoted_name text, materialization text, code_language text,
    description text, path text, parents text, owners text, tags text, meta text, column_docs text, details text
  ) index (version_id);

  column_versions (
    version_id text, environment text, node_id text, dataset_fqn text, model text, column_name text, data_type text,
    ordinal integer
  ) index (version_id);

  trace_versions (
    version_id text, environment text, node_id text, dataset_fqn text, transformation_id text, status text, reason text,
    row_logic text, details text
  ) index (version_id);

  column_trace_versions (
    version_id text, environment text, node_id text, dataset_fqn text, column_name text, ordinal integer, status text,
    reason text, expression text, logic text
  ) index (version_id);

  step_versions (
    version_id text, environment text, node_id text, dataset_fqn text, kind text, step_sql text, step_name text,
    query_name text, branch integer, phase text, places text
  ) index (version_id);

  column_edge_versions (
    version_id text, environment text, node_id text, dataset_fqn text, column_name text, parent_dataset text,
    parent_column text, type text, subtype text, masking boolean, origin text
  ) index (version_id) index (parent_dataset);

  {# The tags that a version of a node writes on its columns, or (with a `cleared_reason`) clears there. #}
  column_tag_versions (
    version_id text, environment text, node_id text, dataset_fqn text, column_name text, tag_name text,
    cleared_reason text
  ) index (version_id);

  {#
    `measurements` has a row for each dataset that a run sketched or meant to, and `column_profiles` one for each column
    under `measure: columns`. `is_rejected` marks a build that a gate rolled back. Python writes `anomalies`,
    and for the policies that ask, `expected_ranges`.
  #}
  measurements (
    run_id text, environment text, node_id text, dataset_fqn text, row_count integer, coverage text,
    sampled_rows integer, gap text, digest text, sketches text, is_rejected boolean, execution_ts timestamp
  ) index (run_id) index (node_id, execution_ts);

  anomalies (
    run_id text, environment text, node_id text, column_name text, kind text, event text, message text,
    origin_node_id text, execution_ts timestamp
  ) index (run_id) index (node_id);

  expected_ranges (
    run_id text, environment text, node_id text, ranges text, execution_ts timestamp
  ) index (run_id) index (node_id, execution_ts);

  column_profiles (
    run_id text, environment text, node_id text, dataset_fqn text, column_name text, data_type text, ordinal integer,
    row_count integer, null_count integer, distinct_count integer, min_value number, max_value number,
    mean_value number, min_time timestamp, max_time timestamp, mean_time timestamp, is_rejected boolean,
    execution_ts timestamp
  ) index (run_id) index (dataset_fqn, execution_ts);

  {#
    An incident is a spell in which one dataset breaches its policies. Its `event`s are `opened`, `breached`
    (again, in a later run), `acknowledged`, `escalated` and `closed`. Each needs only the first four columns.
    Python adds `alerted` for each channel that it told, with the event that it told of as the `reason`.

    `breaches` is a JSON list of the conditions that failed, each with its `policy_node_id` (where the policy
    is written), `metric`, `condition`, `columns`, `observed`, `row_count`, `action`, `alert_channel` and `message`.
  #}
  incident_events (
    incident_id text, environment text, event text, occurred_at timestamp, run_id text, node_id text, dataset_fqn text,
    action text, alert_channel text, column_name text, reason text, breaches text, actor text
  ) index (incident_id) index (environment, occurred_at);

  {# What people do to the data or the record outside a dbt run: a restore, an accepted change, a prune. #}
  actions (
    action_id text, action text, environment text, node_id text, dataset_fqn text, run_id text, actor text,
    warehouse_user text, occurred_at timestamp, reason text, details text
  ) index (dataset_fqn, occurred_at);

  {#
    Messages wait here until their receiver confirms them. Python writes all three tables.
    A batch is what one run queued for one destination. It gets a second row once nothing in it waits,
    so that finding the backlog does not read every message that was ever sent.
  #}
  outbox_batches (
    environment text, destination text, batch_id text, run_id text, event text, occurred_at timestamp
  ) index (environment, batch_id);

  outbox_messages (
    environment text, destination text, batch_id text, run_id text, message_id text, ordinal integer, job text,
    message_key text, body text, queued_at timestamp
  ) index (batch_id, ordinal) index (run_id);

  outbox_receipts (
    environment text, destination text, message_id text, status text, reason text, settled_at timestamp
  ) index (message_id);

  {# Where the warehouse has no locks, runs take turns to send by claims here. #}
  locks (
    environment text, name text, holder text, event text, occurred_at timestamp
  );

  {# The first run in which each row's content was seen. See audit_columns/ledger.sql. #}
  audit_ledger (
    dataset_fqn text, environment text, row_hash text, key_hash text, run_id text, transformation_id text,
    execution_ts timestamp, source_system text, created_at timestamp, created_by_job text
  ) index (dataset_fqn, row_hash);

  {# A row for each dataset that a run built or read. See docs/audit.md. #}
  fingerprints (
    run_id text, environment text, node_id text, dataset_fqn text, role text, materialization text, taken_at timestamp,
    row_count integer, content_hash text, exact_hash text, changed_during_run boolean, row_hashes text,
    transformation_id text, input_hashes text, recipe_hash text, differs_from_run_id text
  ) index (run_id) index (dataset_fqn, taken_at) index (recipe_hash);

  {# Python writes these two: Jinja has no SHA-256, and must not see the key. See docs/audit.md. #}
  seals (
    environment text, ordinal integer, action text, subject_id text, actor text, occurred_at timestamp,
    sealed_at timestamp, digests text, previous_hash text, seal_hash text, signature text, members text
  ) index (environment, ordinal) index (subject_id);

  seal_contents (
    environment text, subject_id text, table_name text, members text
  ) index (subject_id);

  {# Who asked the server what, and who exported the graph. #}
  access_log (
    access_id text, environment text, occurred_at timestamp, actor text, role text, client text, action text,
    parameters text, status integer
  ) index (environment, occurred_at);

  {# The spooled writes that have arrived, so that none arrives twice. #}
  spool_batches (
    batch_id text, environment text, arrived_at timestamp
  );

  {#
    What other systems report, and people declare. A report is one event, and names datasets. What it says of a
    dataset's lineage and columns is stored once under a digest, since a job says the same on every run.
    Two writers may add the same rows at once, so whatever reads the tables from here on allows for repeats.
  #}
  reports (
    report_id text, environment text, event_id text, shape_id text, origin text, job_namespace text, job_name text,
    run_id text, run_key text, state text, event_time timestamp, received_at timestamp, producer text,
    error_message text, dbt_environment text, node_id text, is_own boolean, is_whole boolean, is_streaming boolean
  ) index (event_id) index (run_key);

  report_datasets (
    report_id text, environment text, role text, dataset_fqn text, namespace text, name text, row_count integer,
    lineage_id text, names_parents boolean, is_complete boolean, description_id text, suite text, assertions text
  ) index (report_id);

  report_edges (
    lineage_id text, environment text, parent_dataset text, parent_column text, column_name text, type text,
    subtype text, masking boolean
  ) index (lineage_id);

  report_descriptions (
    description_id text, environment text, content text
  ) index (description_id);

  report_tags (
    description_id text, environment text, column_name text, tag_name text
  ) index (description_id);

  dataset_reads (
    read_id text, environment text, dataset_fqn text, reader text, read_at timestamp, column_names text
  ) index (read_id);
{% endmacro %}
