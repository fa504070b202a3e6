{# What can be measured of a column depends on its type, and how on the warehouse. #}

{# number, time, text or other. #}
{% macro kind_of_type(type) %}
  {% set name = modules.re.sub('\\([0-9, ]*\\)', '', type | lower) %}
  {% for kind, pattern in [
    ['number', 'u?(tiny|small|big|huge)?int(eger|\\d+)?|long|decimal|(big)?numeric|number|real|float\\d*|double( precision)?'],
    ['time', 'date(time)?|timestamp(tz|_\\w+| with(out)? time zone)?'],
    ['text', 'text|string|(var|bp)?char|character( varying)?'],
  ] if modules.re.fullmatch(pattern, name) %}
    {% do return(kind) %}
  {% endfor %}
  {% do return('other') %}
{% endmacro %}


{# A column as SQL whose distinct values can be counted. #}
{% macro comparable(column, type) %}
  {% do return(adapter.dispatch('comparable', 'provenance')(column, type)) %}
{% endmacro %}

{% macro default__comparable(column, type) %}
  {% do return('cast(' ~ column ~ ' as ' ~ provenance.column_types().text ~ ')' if provenance.kind_of_type(type) == 'other' else column) %}
{% endmacro %}

{% macro duckdb__comparable(column, type) %}
  {% do return(column) %}
{% endmacro %}

{# Postgres counts distinct values by sorting, which is several times faster by bytes. json has no order at all. #}
{% macro postgres__comparable(column, type) %}
  {% if target.type == 'redshift' or type in ['boolean', 'uuid'] or provenance.kind_of_type(type) in ['number', 'time'] %}
    {% do return(column) %}
  {% endif %}
  {% do return('cast(' ~ column ~ ' as text) collate "C"') %}
{% endmacro %}


{# Seconds since 1970, as SQL. A time with no zone is taken as UTC. #}
{% macro epoch_seconds(time) %}
  {% do return(adapter.dispatch('epoch_seconds', 'provenance')(time)) %}
{% endmacro %}

{% macro default__epoch_seconds(time) %}
  {% set type = dbt.type_timestamp() %}
  {% do return(dbt.datediff("cast('1970-01-01' as " ~ type ~ ')', 'cast(' ~ time ~ ' as ' ~ type ~ ')', 'second')) %}
{% endmacro %}

{% macro duckdb__epoch_seconds(time) %}
  {% do return('epoch(' ~ time ~ ')') %}
{% endmacro %}

{% macro postgres__epoch_seconds(time) %}
  {% do return("date_part('epoch', " ~ time ~ ')') %}
{% endmacro %}


{# The time as the store holds it, or none for one such as `infinity` that is outside the years 1 to 9999. #}
{% macro time_at(seconds) %}
  {% if not -62135596800 <= seconds < 253402300800 %}
    {% do return(none) %}
  {% endif %}
  {% set time = modules.datetime.datetime(1970, 1, 1) + modules.datetime.timedelta(seconds=seconds) %}
  {% do return(time.isoformat(' ', 'microseconds')) %}
{% endmacro %}
