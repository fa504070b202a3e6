{# Whether this run can write to the store. The first call creates or migrates it, or says why it cannot. #}
{% macro store_is_ready() %}
  {% set state = provenance.run_state() %}
  {% if 'store_is_ready' not in state %}
    {% do state.update({'store_is_ready': false}) %}
    {% set store = provenance.inspect_store() %}
    {% if not store.problem and not store.is_current %}
      {% set store = provenance.with_lock('provenance: set up', provenance.migrate_store) %}
    {% endif %}
    {% if store.problem %}
      {% do provenance.give_up_on_store(store.problem) %}
    {% endif %}
    {% do state.update({'store_is_ready': not store.problem}) %}
  {% endif %}
  {% do return(state.store_is_ready) %}
{% endmacro %}


{# One warning for the whole run, after which nothing more is tried. #}
{% macro give_up_on_store(problem) %}
  {% do provenance.run_state().update({'store_is_ready': false, 'store_problem': problem}) %}
  {% do provenance.fault("record this run in the schema '" ~ provenance.setting('schema') ~ "'", problem) %}
{% endmacro %}


{# What the lineage schema holds now, and what stands in the way of using it. Changes nothing. #}
{% macro inspect_store() %}
  {% set store = adapter.dispatch('describe_store', 'provenance')(provenance.store_database(), provenance.setting('schema')) %}
  {% do store.update({'format_version': none, 'is_current': false, 'has_tables': false}) %}
  {% if store.problem %}
    {% do return(store) %}
  {% endif %}

  {% set tables = provenance.table_definitions() | list %}
  {% set ours = tables + provenance.view_definitions() | list %}
  {% if 'store_format' not in store.relations %}
    {% set taken = ours | select('in', store.relations) | join(', ') %}
    {% if taken %}
      {% do store.update({'problem': 'it holds tables that are not ours (' ~ taken ~ '). Set vars.provenance.schema to another name.'}) %}
    {% endif %}
    {% do return(store) %}
  {% endif %}

  {% set formats = provenance.try_query(
    'select format_version, package_version, grants from ' ~ provenance.table('store_format')
    ~ ' order by format_version desc, applied_at desc') %}
  {% set latest = formats.value[0] if formats.value else {'format_version': 0} %}
  {% set supported = provenance.store_format_version() %}
  {% do store.update({'format_version': latest.format_version | int}) %}
  {% if formats.error %}
    {% do store.update({'problem': provenance.with_remedy(formats.error, store)}) %}
  {% elif store.format_version > supported %}
    {% do store.update({'problem':
      'a newer dbt-provenance (' ~ latest.package_version ~ ') wrote it, in format ' ~ store.format_version
      ~ '. This one reads format ' ~ supported ~ ' and has changed nothing. Upgrade the package.'}) %}
  {% else %}
    {% set grants = provenance.setting('grants') %}
    {% set is_granted = not grants or not store.may_grant or tojson(grants, sort_keys=true) == latest.grants %}
    {% set missing = ours | reject('in', store.relations) | list %}
    {% set has_tables = store.format_version == supported and is_granted and not missing | select('in', tables) | list %}
    {% do store.update({'has_tables': has_tables, 'is_current': has_tables and not missing}) %}
  {% endif %}
  {% do return(store) %}
{% endmacro %}


{# Another run may have done it while we waited for the lock, so look again first. #}
{% macro migrate_store() %}
  {% set store = provenance.inspect_store() %}
  {% if not store.problem and not store.is_current %}
    {% set error = provenance.migrate(store) %}
    {% do store.update({'problem': provenance.with_remedy(error, store) if error else none}) %}
  {% endif %}
  {% do return(store) %}
{% endmacro %}


{# A refusal, followed by the grant that would lift it. #}
{% macro with_remedy(error, store) %}
  {% if not modules.re.search('(?i)permission denied|privilege|access denied|must be owner', error) %}
    {% do return(provenance.redact_error(error)) %}
  {% endif %}
  {% set role = provenance.quote(target.get('role') or target.get('user') or '<role>') %}
  {% set schema = provenance.quote(provenance.setting('schema')) %}
  {% if not store.exists %}
    {% set remedy = 'grant create on database ' ~ provenance.quote(provenance.store_database() or '') ~ ' to ' ~ role %}
  {% elif 'store_format' not in store.relations %}
    {% set remedy = 'grant usage, create on schema ' ~ schema ~ ' to ' ~ role %}
  {% elif 'must be owner' in error %}
    {% do return(error ~ '. Run dbt once as the role that owns the schema, so that it can be brought up to date.') %}
  {% else %}
    {% set remedy = 'grant usage on schema ' ~ schema ~ ' to ' ~ role
      ~ '; grant select, insert on all tables in schema ' ~ schema ~ ' to ' ~ role %}
  {% endif %}
  {% do return(error ~ '. Ask for: ' ~ remedy ~ ';') %}
{% endmacro %}


{# For `doctor`: the grant that a run would lack, found without writing. `store` is from `inspect_store`. #}
{% macro missing_rights(store) %}
  {% if target.type != 'postgres' %}
    {% do return(none) %}
  {% endif %}
  {% set schema = provenance.setting('schema') %}
  {% set question = "has_database_privilege(current_database(), 'create')" if not store.exists
    else "has_schema_privilege(" ~ provenance.literal(schema) ~ ", 'create')" if 'store_format' not in store.relations
    else "has_table_privilege(" ~ provenance.literal(provenance.table('provenance_log')) ~ ", 'insert')" %}
  {% set answer = provenance.try_query('select ' ~ question ~ ' as is_allowed').value %}
  {% do return(none if answer and answer[0].is_allowed else provenance.with_remedy('permission denied', store)) %}
{% endmacro %}
