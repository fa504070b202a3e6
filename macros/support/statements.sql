{#
  Running SQL from on-run-start and on-run-end so that a refusal does not fail the user's run.
  `attempt` commits, so none of these belong inside a model's transaction.
#}

{# Run statements in one transaction. Gives true, or reports "Could not <what>" and gives false. #}
{% macro attempt(statements, what) %}
  {% set error = provenance.try_statements(statements).error %}
  {% if error %}
    {% do provenance.fault(what, provenance.redact_error(error)) %}
  {% endif %}
  {% do return(not error) %}
{% endmacro %}


{# A query's rows as mappings, or none after reporting a refusal. Select times as text. #}
{% macro fetch(sql, what) %}
  {% set outcome = provenance.try_query(sql) %}
  {% if outcome.error %}
    {% do provenance.fault(what, provenance.redact_error(outcome.error)) %}
  {% endif %}
  {% do return(outcome.value) %}
{% endmacro %}


{# The `try_` macros report nothing. They give {'value': ..., 'error': ...}. #}
{% macro try_statements(statements) %}
  {% do return(adapter.dispatch('try_statements', 'provenance')(statements)) %}
{% endmacro %}

{% macro default__try_statements(statements) %}
  {% do return(provenance.try_macro(provenance.run_statements, [statements])) %}
{% endmacro %}


{% macro try_query(sql) %}
  {% do return(adapter.dispatch('try_query', 'provenance')(sql)) %}
{% endmacro %}

{% macro default__try_query(sql) %}
  {% do return(provenance.try_macro(provenance.query_rows, [sql])) %}
{% endmacro %}


{% macro try_macro(macro, arguments) %}
  {% set python = provenance.python_hook() %}
  {% do return(python.catch(macro, arguments) if python else {'value': macro(*arguments), 'error': none}) %}
{% endmacro %}


{# dbt-postgres leaves `begin` to psycopg2, which sends it only for a connection's first transaction. #}
{% macro run_statements(statements) %}
  {% for sql in (['begin'] + statements + ['commit'] if statements and target.type == 'postgres' else statements) %}
    {% do adapter.execute(sql, auto_begin=true) %}
  {% endfor %}
  {% if statements %}
    {% do adapter.commit() %}
  {% endif %}
  {% do return(none) %}
{% endmacro %}


{# A result of one column may list every node, so its rows avoid `dict` and `zip`: calls are slow in Jinja's sandbox. #}
{% macro query_rows(sql) %}
  {% set table = adapter.execute(sql, fetch=true)[1] %}
  {% set names = table.column_names | map('lower') | list %}
  {% set rows = [] %}
  {% set add = rows.append %}
  {% for row in table.rows %}
    {% do add({names[0]: row[0]} if names | length == 1 else dict(zip(names, row))) %}
  {% endfor %}
  {% do return(rows) %}
{% endmacro %}


{# Call a macro while no other run holds the lock of this name. The macro's first `attempt` releases it. #}
{% macro with_lock(name, macro, arguments=[]) %}
  {% do return(adapter.dispatch('with_lock', 'provenance')(name, macro, arguments)) %}
{% endmacro %}

{% macro default__with_lock(name, macro, arguments) %}
  {% do return(macro(*arguments)) %}
{% endmacro %}


{# Whether dbt builds a model in a transaction that an error undoes. #}
{% macro can_roll_back() %}
  {% do return(target.type in ['duckdb', 'postgres', 'redshift']) %}
{% endmacro %}
