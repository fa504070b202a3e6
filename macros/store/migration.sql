{# Create what a store, as `inspect_store` describes it, lacks. Gives the warehouse's refusal, if any. #}
{% macro migrate(store) %}
  {% set is_atomic = provenance.warehouse()['transactional_ddl'] and provenance.warehouse()['joins_statements'] %}
  {% if store.has_tables and not is_atomic %}
    {% do return(provenance.migrate_in_steps(store)) %}
  {% endif %}
  {% set views = provenance.view_statements().values() | list %}
  {% set error = provenance.try_statements(provenance.table_statements(store) + views + provenance.closing_statements()).error %}
  {% do return(provenance.migrate_in_steps(provenance.inspect_store()) if error and not is_atomic else error) %}
{% endmacro %}


{# A view that the warehouse refuses must not stop the log. It is reported once, and each later run tries it again. #}
{% macro migrate_in_steps(store) %}
  {% set error = none if store.has_tables else provenance.try_statements(provenance.table_statements(store)).error %}
  {% if error %}
    {% do return(error) %}
  {% endif %}
  {% for name, sql in provenance.view_statements().items() if not store.has_tables or name not in store.relations %}
    {% set refusal = provenance.try_statements([sql]).error %}
    {% if refusal and not store.has_tables %}
      {% do provenance.warn('Could not create the view ' ~ provenance.table(name) ~ ': ' ~ provenance.without_secrets(refusal)) %}
    {% endif %}
  {% endfor %}
  {% do return(none if store.has_tables else provenance.try_statements(provenance.closing_statements()).error) %}
{% endmacro %}


{% macro table_statements(store) %}
  {% set types = provenance.column_types() %}
  {% set options = provenance.for_warehouse('table_options')() %}
  {% set schema = provenance.name_as_configured(provenance.setting('schema'), 'schema') %}
  {% set statements = [] if store.exists else [provenance.spelled('create_schema', provenance.store_schema()) | replace('{schema}', schema)] %}
  {% if statements and not provenance.warehouse()['title'] %}
    {# Only its adapter knows whether a schema's name may have the database in it. #}
    {% set database = provenance.store_database() and provenance.name_as_configured(provenance.store_database(), 'database') %}
    {% do adapter.create_schema(api.Relation.create(database, schema).quote(database=false, schema=false)) %}
    {% do statements.pop() %}
  {% endif %}
  {% set definitions = provenance.table_definitions() %}
  {% set stored = provenance.stored_columns(definitions | select('in', store.relations) | list) %}

  {% for name, definition in definitions.items() %}
    {% set present = stored.get(name, []) %}
    {% set additions = [] %}
    {% for column, type in definition.columns.items() if column not in present %}
      {% do additions.append(column ~ ' ' ~ types[type]) %}
    {% endfor %}
    {% if present %}
      {% for addition in additions %}
        {% do statements.append('alter table ' ~ provenance.table(name) ~ ' add column ' ~ addition) %}
      {% endfor %}
    {% else %}
      {% do statements.append('create table if not exists ' ~ provenance.table(name) ~ ' (' ~ additions | join(', ') ~ ')' ~ options) %}
      {% do statements.extend(provenance.for_warehouse('index_statements')(name, definition['indexes'])) %}
    {% endif %}
  {% endfor %}

  {# A view that cannot be replaced is set aside. Dropping it would be refused, or take along the views that users built on it. #}
  {% for name, format in provenance.reshaped_views().items()
      if not provenance.warehouse()['reshapes_views'] and name in store.relations and (store.format_version or 0) < format %}
    {% do statements.append('alter table ' ~ provenance.table(name) ~ ' rename to ' ~ name ~ '_old_' ~ local_md5(provenance.utc())[:8]) %}
  {% endfor %}
  {% do return(statements) %}
{% endmacro %}


{# By the view's name. #}
{% macro view_statements() %}
  {% set statements = {} %}
  {% for name, sql in provenance.view_definitions().items() %}
    {% do statements.update({name: 'create or replace view ' ~ provenance.table(name) ~ ' as ' ~ sql}) %}
  {% endfor %}
  {% do return(statements) %}
{% endmacro %}


{# The format is written last, so a set-up that was cut short is taken up again. #}
{% macro closing_statements() %}
  {% set grants = provenance.setting('grants') or {} %}
  {% set statements = provenance.grant_statements(grants) %}
  {% do return(statements + provenance.inserts('store_format', [{
    'format_version': provenance.store_format_version(),
    'package_version': provenance.version(),
    'grants': tojson(grants, sort_keys=true),
    'applied_at': provenance.utc(),
  }])) %}
{% endmacro %}


{# Each relation by name: `all tables in schema` would also expose whatever else is kept there. #}
{% macro grant_statements(grants) %}
  {% if not provenance.warehouse()['has_grants'] %}
    {% if grants and provenance.warehouse()['has_roles'] %}
      {% do provenance.warn('The grants setting has no effect on ' ~ target.type ~ '. Grant access to the schema there.') %}
    {% endif %}
    {% do return([]) %}
  {% endif %}
  {% set tables = provenance.table_definitions() | list %}
  {% set statements = [] %}
  {% for privilege, roles in grants.items() %}
    {% set relations = [] %}
    {% for name in tables + (provenance.view_names() if privilege == 'select' else []) %}
      {% do relations.append(provenance.table(name)) %}
    {% endfor %}
    {% for role in roles %}
      {% set grantee = 'public' if role | lower == 'public' else provenance.quote(role) %}
      {% do statements.append('grant usage on schema ' ~ provenance.quote(provenance.setting('schema')) ~ ' to ' ~ grantee) %}
      {% do statements.append('grant ' ~ privilege ~ ' on ' ~ relations | join(', ') ~ ' to ' ~ grantee) %}
    {% endfor %}
  {% endfor %}
  {% do return(statements) %}
{% endmacro %}


{# The column names of each of our tables. #}
{% macro stored_columns(names) %}
  {% set is_quoted = not provenance.warehouse()['upper_case_names'] %}
  {% set relations = [] %}
  {% for name in names %}
    {% set relation = api.Relation.create(provenance.store_database(), provenance.setting('schema'), name) %}
    {% do relations.append(relation.quote(schema=true) if is_quoted else relation.quote(identifier=false)) %}
  {% endfor %}
  {% set stored = {} %}
  {% for name, types in zip(names, provenance.typed_columns_of(relations)) %}
    {% do stored.update({name: types | map('lower') | list}) %}
  {% endfor %}
  {% do return(stored) %}
{% endmacro %}
