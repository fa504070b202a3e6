{# Copy each good build of this run that asks for it with `keep`, and drop the copies that it displaces. #}
{% macro keep_builds() %}
  {% set state = provenance.run_state() %}
  {% if not state.get('is_logged') or state.get('is_superseded') or provenance.current_run().build_mode != 'full' %}
    {% do return(none) %}
  {% endif %}

  {% set failed = state.log.pipeline_audit | selectattr('status', 'in', ['fail', 'error']) | map(attribute='node_id') | list %}
  {% set everywhere = provenance.setting('keep') %}
  {% for row in state.log.provenance_log if row['status'] == 'success' and row['node_id'] not in failed %}
    {% set node = graph['nodes'][row['node_id']] %}
    {% set has_settings = 'provenance' in (node['config']['meta'] or {}) or 'provenance' in (node['meta'] or {}) %}
    {% set own = provenance.node_settings(node).valid.get('keep') if has_settings else none %}
    {% if own is not none or everywhere %}
      {% set obstacle = provenance.keep_obstacle(node) %}
      {% if not obstacle %}
        {% do provenance.keep_build(node, row, everywhere if own is none else own) %}
      {% elif own %}
        {% do provenance.warn('No build of ' ~ node.name ~ ' is kept: ' ~ obstacle ~ '.') %}
      {% endif %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{% macro keep_obstacle(node) %}
  {% if not provenance.can_keep_builds() %}
    {% do return("'keep' works on DuckDB and Postgres only") %}
  {% endif %}
  {% set relation = adapter.get_relation(node.database, node.schema, node.alias) %}
  {% do return(none if relation and relation.is_table else "'keep' needs a table, and this is not one") %}
{% endmacro %}


{# Older copies go only once the new one exists. #}
{% macro keep_build(node, row, count) %}
  {% set schema = provenance.kept_schema(node.database, node.schema) %}
  {% set tables = provenance.kept_tables().setdefault((node.database | lower, schema.name), []) %}
  {% set name = provenance.kept_name(row) %}
  {% if count and name not in tables %}
    {% set copy = schema.sql ~ '.' ~ provenance.quote(name) %}
    {% set statements = [] if tables else adapter.dispatch('create_kept_schema', 'provenance')(schema.sql) %}
    {% do statements.append('create table ' ~ copy ~ ' as select * from ' ~ node.relation_name) %}
    {% do statements.extend(adapter.dispatch('make_private', 'provenance')(copy)) %}
    {% if not provenance.attempt(statements, 'keep this build of ' ~ node.name ~ ' in the schema ' ~ schema.name) %}
      {% do return(none) %}
    {% endif %}
    {% do tables.append(name) %}
  {% endif %}

  {% set pattern = modules.re.compile(provenance.plain_name(row.table_name, 31) ~ '__[0-9]{17}_[0-9a-f]{12}') %}
  {% for old in tables | sort(reverse=true) if pattern.fullmatch(old) %}
    {% if loop.index > count %}
      {% do provenance.attempt(['drop table if exists ' ~ schema.sql ~ '.' ~ provenance.quote(old)], 'drop the kept build ' ~ old) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{# The names in each kept schema, by database and schema. They are read once a run. #}
{% macro kept_tables() %}
  {% set state = provenance.run_state() %}
  {% if 'kept_tables' not in state %}
    {% set found = state.setdefault('kept_tables', {}) %}
    {% for row in provenance.fetch(provenance.kept_tables_query(), 'list kept builds') or [] %}
      {% do found.setdefault((row.kept_database | lower, row.kept_schema), []).append(row.kept_table) %}
    {% endfor %}
  {% endif %}
  {% do return(state.kept_tables) %}
{% endmacro %}


{% macro default__create_kept_schema(schema) %}
  {% do return(['create schema if not exists ' ~ schema]) %}
{% endmacro %}

{# Two runs that create one schema at once would collide, even with `if not exists`. #}
{% macro postgres__create_kept_schema(schema) %}
  {% do return([
    'select pg_advisory_xact_lock(hashtext(' ~ provenance.literal(schema) ~ '))',
    'create schema if not exists ' ~ schema,
  ]) %}
{% endmacro %}


{% macro default__make_private(table) %}
  {% do return([]) %}
{% endmacro %}

{# Default privileges may hand a new table to roles that cannot read the model. Only its owner keeps any. #}
{% macro postgres__make_private(table) %}
  {% set block %}
    declare
      copy regclass := {{ provenance.literal(table) }};
      role text;
    begin
      for role in
        select distinct case when acl.grantee = 0 then 'public' else acl.grantee::regrole::text end
        from pg_catalog.pg_class, aclexplode(relacl) as acl
        where oid = copy and acl.grantee <> relowner
      loop
        execute format('revoke all on %s from %s', copy, role);
      end loop;
    end
  {% endset %}
  {% do return(['do ' ~ provenance.dollar_quoted(block)]) %}
{% endmacro %}
