{# Create what a store, as `inspect_store` describes it, lacks. Gives the warehouse's refusal, if any. #}
{% macro migrate(store) %}
  {% if target.type not in ['duckdb', 'postgres'] %}
    {% do return(provenance.migrate_in_steps(store)) %}
  {% endif %}
  {% set views = provenance.view_statements().values() | list %}
  {% do return(provenance.try_statements(provenance.table_statements(store) + views + provenance.closing_statements()).error) %}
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
      {% do provenance.warn('Could not create the view ' ~ provenance.table(name) ~ ': ' ~ provenance.redact_error(refusal)) %}
    {% endif %}
  {% endfor %}
  {% do return(none if store.has_tables else provenance.try_statements(provenance.closing_statements()).error) %}
{% endmacro %}


{% macro table_statements(store) %}
  {% set types = provenance.column_types() %}
  {% set options = adapter.dispatch('table_options', 'provenance')() %}
  {% set statements = [] if store.exists else [adapter.dispatch('create_store_schema', 'provenance')()] %}

  {% for name, definition in provenance.table_definitions().items() %}
    {% set present = provenance.stored_columns(name) if name in store.relations else [] %}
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
      {% do statements.extend(adapter.dispatch('index_statements', 'provenance')(name, definition.get('indexes', []))) %}
    {% endif %}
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
  {% set statements = adapter.dispatch('grant_statements', 'provenance')(grants) %}
  {% do return(statements + provenance.inserts('store_format', [{
    'format_version': provenance.store_format_version(),
    'package_version': provenance.version(),
    'grants': tojson(grants, sort_keys=true),
    'applied_at': provenance.utc(),
  }])) %}
{% endmacro %}


{% macro stored_columns(name) %}
  {% set relation = api.Relation.create(provenance.store_database(), provenance.setting('schema'), name) %}
  {% do return(adapter.get_columns_in_relation(relation) | map(attribute='name') | map('lower') | list) %}
{% endmacro %}
