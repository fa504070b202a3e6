{# `exceptions.warn` would fail the user's run under --warn-error. #}
{% macro warn(message) %}
  {% do log('[WARNING] provenance: ' ~ message, info=true) %}
{% endmacro %}


{# Something could not be recorded: a warning, or under `strict` an error. #}
{% macro fault(what, cause) %}
  {% set message = 'Could not ' ~ what ~ ': ' ~ provenance.without_secrets(cause) %}
  {% if provenance.setting('strict') %}
    {% do exceptions.raise_compiler_error('provenance: ' ~ message) %}
  {% endif %}
  {% do provenance.warn(message) %}
{% endmacro %}


{# Call a macro. Jinja cannot catch an error, so Python does where it is installed. #}
{% macro guarded(what, macro, arguments=[]) %}
  {% set python = provenance.python_hook() %}
  {% if not python or provenance.setting('strict') %}
    {% do return(macro(*arguments)) %}
  {% endif %}
  {% set outcome = python.catch(macro, arguments) %}
  {% if outcome.error %}
    {% do provenance.fault(what, outcome.error) %}
  {% endif %}
  {% do return(outcome.value) %}
{% endmacro %}
