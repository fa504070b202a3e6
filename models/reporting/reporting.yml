version: 2

models:
  - name: provenance_latest_builds
    description: >
      One row for each dataset of this environment: its last build that was not skipped, and the state
      that its last successful build left.
    config: &unrecorded_view
      materialized: view
      meta: {provenance: {enabled: false}}
    columns:
      - {name: status, description: "`success`, `error` or `blocked`."}
      - {name: execution_ts, description: "When the last build ended, in UTC."}
      - {name: actor, description: Who ran it.}
      - {name: last_success_ts, description: When the last successful build ended.}
      - {name: row_count, description: The rows after the last successful build. Null for a view.}

  - name: provenance_success_rates
    description: One row for each dataset of this environment, over all the builds that the log still holds.
    config: *unrecorded_view
    columns:
      - {name: builds, description: The builds that were tried. A skipped one is not counted.}
      - {name: blocks, description: The builds that a gate stopped.}
      - {name: success_rate, description: "Successes over builds, from 0 to 1."}
      - {name: mean_duration_seconds, description: Of the successful builds.}

  - name: provenance_row_count_trends
    description: >
      One row for each time that a table was built, or a source read, and counted. Builds under
      `--empty` or `--sample`, and clones, are left out.
    config: *unrecorded_view
    columns:
      - {name: row_count_change, description: The rows gained since the count before.}
      - {name: relative_change, description: "That change over the count before: 0.1 is a tenth more."}

  - name: provenance_freshness
    description: One row for each dataset that was built, and for each source that `dbt source freshness` checked.
    config: *unrecorded_view
    columns:
      - {name: refreshed_at, description: "The last successful full build, or a source's newest row, in UTC."}
      - {name: age_hours, description: The hours since then.}
      - {name: freshness_status, description: "A source's last result: `pass`, `warn`, `fail` or `error`."}
