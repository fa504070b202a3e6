{# What the lineage schema holds now, and what stands in the way of using it. Changes nothing. #}
{% macro inspect_store() %}
  {% set ours = provenance.store_names() %}
  {% set store = provenance.for_warehouse('describe_store')(provenance.store_database(), provenance.setting('schema'), ours) %}
  {% do store.update({'format_version': none, 'is_current': false, 'has_tables': false}) %}
  {% if store.problem %}
    {% do return(store) %}
  {% elif 'store_format' not in store.relations %}
    {% set taken = ours | select('in', store.relations) | join(', ') %}
    {% if taken %}
      {% do store.update({'problem': 'it holds tables that are not ours (' ~ taken ~ '). Set vars.provenance.schema to another name.'}) %}
    {% endif %}
    {% do return(store) %}
  {% endif %}

  {% set formats = provenance.try_questions({'formats': provenance.formats_question()}) %}
  {% do store.update({'format_version': 0, 'problem': provenance.with_remedy(formats.error, store)} if formats.error
    else provenance.judge_store(store, formats.value['formats'])) %}
  {% do return(store) %}
{% endmacro %}


{% macro store_names() %}
  {% do return(provenance.table_definitions() | list + provenance.view_names()) %}
{% endmacro %}


{% macro formats_question() %}
  {% do return({
    'columns': {'format_version': 'integer', 'package_version': 'text', 'grants': 'text', 'applied_at': 'timestamp'},
    'sql': 'select * from ' ~ provenance.table('store_format'),
  }) %}
{% endmacro %}


{# A store's `format_version`, and either a `problem` or whether it `has_tables` as they should be and `is_current`. #}
{% macro judge_store(store, formats) %}
  {% set version = formats | map(attribute='format_version') | max if formats else 0 %}
  {% set latest = formats | selectattr('format_version', 'eq', version) | sort(attribute='applied_at') | last if formats else {} %}
  {% set supported = provenance.store_format_version() %}
  {% if version > supported %}
    {% do return({'format_version': version, 'problem':
      'a newer dbt-provenance (' ~ latest.package_version ~ ') wrote it, in format ' ~ version
      ~ '. This one reads format ' ~ supported ~ ' and has changed nothing. Upgrade the package.'}) %}
  {% endif %}
  {% set grants = provenance.setting('grants') %}
  {% set is_granted = not grants or not store.may_grant or grants == fromjson(latest.get('grants') or '{}') %}
  {% set missing = provenance.store_names() | reject('in', store.relations) | list %}
  {% set has_tables = version == supported and is_granted and not missing | select('in', provenance.table_definitions()) | list %}
  {% do return({'format_version': version, 'has_tables': has_tables, 'is_current': has_tables and not missing}) %}
{% endmacro %}


{# A refusal, followed by the grant that would lift it. #}
{% macro with_remedy(error, store) %}
  {% if not provenance.warehouse()['has_grants'] or not modules.re.search('(?i)permission denied|must be owner', error) %}
    {% do return(provenance.without_secrets(error)) %}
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


{# The grant that a run would lack, found without writing. `store` is from `inspect_store`. #}
{% macro missing_rights(store) %}
  {% do return(none if provenance.for_warehouse('may_write')(store) else provenance.with_remedy('permission denied', store)) %}
{% endmacro %}
