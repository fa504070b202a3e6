{#
  The two entry points. dbt also compiles hooks for `compile` and `docs generate`, where they do nothing.
  Compiling a macro, which dbt does at its first call, costs several times what running it does. So the caller asks
  whether a feature is in use, and what few runs need has a macro of its own.
#}

{% macro on_run_start() %}
  {% if provenance.is_recording() %}
    {# Not guarded: a run must not go on without the gates that the user wrote. #}
    {% set policies = provenance.run_policies() %}
    {% do provenance.arm_gates() if policies.watches or policies.problems %}
    {% do provenance.guarded('record the start of the run', provenance.start_run) %}
    {% do provenance.guarded('follow audit columns downstream', provenance.warn_of_stamps_downstream) %}
    {% do provenance.guarded('fingerprint the inputs', provenance.start_fingerprints) if provenance.guarded('read the settings', provenance.may_be_on, ['fingerprint']) %}
  {% endif %}
  {% if execute %}
    {% do provenance.guarded('drop outdated audited views', provenance.release_audited_views) %}
  {% endif %}
  {% do return('') %}
{% endmacro %}


{% macro on_run_end(results) %}
  {% if provenance.is_recording() %}
    {% do provenance.guarded('write the log', provenance.finish_run, [results]) %}
    {% do provenance.guarded('keep copies of the builds', provenance.keep_builds) if provenance.guarded('read the settings', provenance.may_be_on, ['keep']) %}
    {% if provenance.is_dbt_v2() and provenance.run_state().get('is_logged') %}
      {% do log('provenance: the run is logged. Run `dbt-provenance record --target ' ~ target.name ~ '` to add column lineage, events and the seal.', info=true) %}
    {% endif %}
    {# If dbt skips our start hook, or a materialization runs no hooks, a gate is judged too late to stop anything. The run must not pass. #}
    {% set missed = provenance.run_state().get('ungated') %}
    {% do exceptions.raise_compiler_error('provenance: dbt did not run the gate of a block policy, so bad rows were built. ' ~ missed | join(' ')) if missed %}
  {% endif %}
  {% do return('') %}
{% endmacro %}


{% macro is_recording() %}
  {% set commands = ['run', 'build', 'seed', 'snapshot', 'test', 'freshness', 'clone'] %}
  {% do return(execute and invocation_args_dict.which in commands and provenance.is_enabled()) %}
{% endmacro %}
