{# The one place where a value becomes SQL. store/literals.py does the same, and a test holds them equal. #}

{% macro literal(value) %}
  {% do return(provenance.literals([value])[0]) %}
{% endmacro %}


{# Many at once, because a macro call costs more than encoding a value does. Lists and mappings become JSON. #}
{% macro literals(values) %}
  {% set style = adapter.dispatch('text_style', 'provenance')() %}
  {% set is_plain = modules.re.compile('[A-Za-z0-9_ .:/-]*').fullmatch %}
  {% set encoded = [] %}
  {% set add = encoded.append %}
  {% for value in values %}
    {% if value is none %}
      {% do add('null') %}
    {% elif value is string and is_plain(value) %}
      {% do add("'" ~ value ~ "'") %}
    {% elif value is boolean %}
      {% do add('true' if value else 'false') %}
    {% elif value is number %}
      {% do add(value | string if value - value == 0 else 'null') %}
    {% else %}
      {% set text = value if value is string else tojson(value) if value is iterable else provenance.utc(value) %}
      {# No warehouse stores a NUL or half of a surrogate pair in text. #}
      {% set escaped = namespace(text=modules.re.sub('[\\x00\\ud800-\\udfff]', '\ufffd', text)) %}
      {% for character, escape in style.escapes %}
        {% set escaped.text = escaped.text | replace(character, escape) %}
      {% endfor %}
      {% do add(style.prefix ~ "'" ~ escaped.text ~ "'") %}
    {% endif %}
  {% endfor %}
  {% do return(encoded) %}
{% endmacro %}


{# Spark would replace `${env:NAME}` with the variable, even inside quotes. #}
{% macro default__text_style() %}
  {% if target.type in ['bigquery', 'databricks', 'snowflake', 'spark'] %}
    {% do return({'prefix': '', 'escapes': [['\\', '\\\\'], ["'", "\\'"], ['\n', '\\n'], ['\r', '\\r'], ['$', '\\u0024']]}) %}
  {% endif %}
  {% do return({'prefix': '', 'escapes': [["'", "''"]]}) %}
{% endmacro %}


{# `column in (...)`, which is also valid SQL for no values. #}
{% macro is_among(column, values) %}
  {% set list = provenance.literals(values | list) | unique(case_sensitive=true) | join(', ') %}
  {% do return(column ~ ' in (' ~ list ~ ')' if list else '1 = 0') %}
{% endmacro %}


{# Only some adapters' own `quote` escapes a quote inside the name. #}
{% macro quote(identifier) %}
  {% set mark = adapter.quote('x')[-1] %}
  {% do return(adapter.quote('x')[0] ~ identifier | replace(mark, mark ~ mark) ~ mark) %}
{% endmacro %}
