{# What the views in models/reporting share. #}

{% macro builds_reporting_views() %}
  {% do return(provenance.setting('reporting_views') and provenance.is_enabled()) %}
{% endmacro %}


{# The hours from one of the store's times, which are UTC, until now, in any session time zone. #}
{% macro hours_since(time) %}
  {% do return(adapter.dispatch('hours_since', 'provenance')(time)) %}
{% endmacro %}

{% macro default__hours_since(time) %}
  {% if target.type in ['duckdb', 'postgres'] %}
    {% do return('((extract(epoch from now()) - extract(epoch from ' ~ time ~ ')) / 3600.0)') %}
  {% endif %}
  {% do return('(' ~ dbt.datediff(time, dbt.current_timestamp(), 'second') ~ ' / 3600.0)') %}
{% endmacro %}
