{#
  Statements that append rows to one of our tables. A row is a mapping; a column that it lacks is null.
  A statement holds at most 1,000 rows and, unless one row is larger, 250,000 characters.
#}
{% macro inserts(table, rows) %}
  {% if not rows %}
    {% do return([]) %}
  {% endif %}
  {% set state = provenance.run_state() %}
  {% set types = (state.get('tables') or state.setdefault('tables', provenance.table_definitions()))[table].columns %}
  {% set times = types.items() | selectattr(1, 'eq', 'timestamp') | map('first') | list %}
  {% set time_type = provenance.column_types().timestamp %}

  {% set columns = [] %}
  {% for name in types %}
    {% set values = rows | map(attribute=name) | map('default', none) | list %}
    {# Most columns hold one value throughout a run. #}
    {% set is_constant = values.count(values[0]) == values | length %}
    {% set encoded = provenance.literals(values[:1]) * values | length if is_constant else provenance.literals(values) %}
    {% if name in times %}
      {% set encoded = encoded | map('replace', "'", time_type ~ " '", 1) | list %}
    {% endif %}
    {% set encoded = provenance.within_redshift_limit(encoded) if target.type == 'redshift' else encoded %}
    {% do columns.append(encoded) %}
  {% endfor %}

  {% set batches = [[]] %}
  {% set size = namespace(characters=0) %}
  {% for values in zip(*columns) | map('join', ', ') %}
    {% if batches[-1] and (batches[-1] | length == 1000 or size.characters + values | length > 250000) %}
      {% do batches.append([]) %}
      {% set size.characters = 0 %}
    {% endif %}
    {% do batches[-1].append(values) %}
    {% set size.characters = size.characters + values | length %}
  {% endfor %}

  {% set head = 'insert into ' ~ provenance.table(table) ~ ' (' ~ types | join(', ') ~ ') values\n(' %}
  {% set statements = [] %}
  {% for batch in batches %}
    {% do statements.append(head ~ batch | join('),\n(') ~ ')') %}
  {% endfor %}
  {% do return(statements) %}
{% endmacro %}


{# Redshift refuses a text of more than 65,535 bytes, and with it the whole log. #}
{% macro within_redshift_limit(literals) %}
  {% set kept = [] %}
  {% for literal in literals %}
    {% do kept.append(literal if literal.encode('utf-8') | length <= 65535 else 'null') %}
  {% endfor %}
  {% do return(kept) %}
{% endmacro %}
