# Targets for the integration tests and benchmarks. Environment variables choose everything.
provenance_tests:
  target: "{{ env_var('PROVENANCE_WAREHOUSE', 'duckdb') }}"
  outputs:
    duckdb:
      type: duckdb
      path: "{{ env_var('PROVENANCE_DUCKDB_PATH', 'shop.duckdb') }}"
      schema: "{{ env_var('PROVENANCE_SCHEMA', 'analytics') }}"
      threads: 4
    postgres:
      type: postgres
      host: "{{ env_var('PROVENANCE_PG_HOST', '127.0.0.1') }}"
      port: "{{ env_var('PROVENANCE_PG_PORT', '5432') | int }}"
      user: "{{ env_var('PROVENANCE_PG_USER', 'postgres') }}"
      password: "{{ env_var('PROVENANCE_PG_PASSWORD', '') }}"
      dbname: "{{ env_var('PROVENANCE_PG_DATABASE', 'postgres') }}"
      schema: "{{ env_var('PROVENANCE_SCHEMA', 'analytics') }}"
      threads: 4
