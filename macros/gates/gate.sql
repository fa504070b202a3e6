{#
  The hooks that stop a build. Raising an error fails the model and rolls its transaction back, along with
  anything that we wrote in it. So verdicts wait in the run's state until the log is written.
#}

{# Before a node builds: are its sources, and the datasets that it watches, fit to read? #}
{% macro gate_inputs() %}
  {% set policies = provenance.run_state().get('policies') %}
  {% for key in (policies.guards.get(model.unique_id, []) if policies else []) if key in provenance.blocking_watches() %}
    {% set watch = policies.watches[key] %}
    {% set known = provenance.run_state().setdefault('verdicts', {}) %}
    {% do provenance.block_if_failed(watch, known[key] if key in known else known.setdefault(key, provenance.judge(watch))) %}
  {% endfor %}
  {% do return('') %}
{% endmacro %}


{# After a node has built, and before it commits. #}
{% macro gate() %}
  {% set watch = provenance.own_watch() %}
  {% if watch %}
    {% set verdicts = provenance.judge(watch) %}
    {% do provenance.run_state().setdefault('verdicts', {}).update({watch.key: verdicts}) %}
    {% do provenance.block_if_failed(watch, verdicts) %}
  {% endif %}
  {% do return('') %}
{% endmacro %}


{% macro own_watch() %}
  {% do return(provenance.run_state().get('policies', {}).get('watches', {}).get(model.unique_id)) %}
{% endmacro %}


{% macro block_if_failed(watch, verdicts) %}
  {% set failed = verdicts | selectattr('status', 'eq', 'fail') | list %}
  {% if not failed %}
    {% do return(none) %}
  {% endif %}

  {% set watched = provenance.find_node(watch.node_id) %}
  {% set name = provenance.name_of(watched) %}
  {% set is_own = watch.node_id == model.unique_id %}
  {% set block = {
    'reason': 'Blocked by a lineage_policy. In ' ~ name ~ ', ' ~ failed | map(attribute='message') | join('; ') ~ '.',
    'row_count': failed[0].row_count if is_own else none,
  } %}
  {% if is_own and not provenance.can_roll_back() %}
    {% do block.update({'reason': block.reason ~ ' On ' ~ target.type ~ ' a build cannot be rolled back, so ' ~ name ~ ' now holds these rows.'}) %}
  {% endif %}
  {% do provenance.run_state().setdefault('blocks', {}).update({model.unique_id: block}) %}
  {% if is_own and provenance.setting('measure', watched) == 'columns' %}
    {% set relation = provenance.relation_of_node(watched) %}
    {% set types = provenance.typed_columns(relation) %}
    {% set found = provenance.try_query(provenance.profile_query(watched, relation, types)).value %}
    {% do block.update({'profile': dict(found[0], row_count=found[0].row_count | int), 'types': types} if found else {}) %}
  {% endif %}
  {% do exceptions.raise_compiler_error('provenance: ' ~ block.reason ~ '\n' ~ provenance.how_to_accept(name)) %}
{% endmacro %}


{% macro how_to_accept(name) %}
  {% set command = 'dbt-provenance accept ' ~ name ~ ' --reason "..."' if provenance.python_hook()
    else "dbt run-operation provenance.accept --args '{name: " ~ name ~ ", reason: ...}'" %}
  {% do return('If the change is intended: ' ~ command) %}
{% endmacro %}
