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
    spark:
      type: spark
      method: session
      host: localhost
      schema: "{{ env_var('PROVENANCE_SCHEMA', 'analytics') }}"
      threads: 1
      # Spark starts inside dbt's process, and keeps its tables and their catalog in one folder.
      server_side_parameters:
        spark.master: local[2]
        spark.driver.host: 127.0.0.1
        spark.driver.bindAddress: 127.0.0.1
        spark.ui.enabled: "false"
        spark.ui.showConsoleProgress: "false"
        spark.sql.shuffle.partitions: "2"
        spark.sql.session.timeZone: "{{ env_var('PROVENANCE_SPARK_TIME_ZONE', 'UTC') }}"
        spark.sql.warehouse.dir: "{{ env_var('PROVENANCE_SPARK_PATH', 'spark') }}/tables"
        spark.hadoop.javax.jdo.option.ConnectionURL: "jdbc:derby:{{ env_var('PROVENANCE_SPARK_PATH', 'spark') }}/catalog;create=true"
