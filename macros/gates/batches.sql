{#
  Each batch of a microbatch model commits on its own, and only the last runs post-hooks. Every batch calls
  `apply_grants` before it commits, so for this run we put ours ahead of the project's and dbt's.
#}
{% macro intercept_batches() %}
  {% set order = (adapter.config.get_macro_search_order('dbt') or [project_name, 'dbt']) | reject('eq', 'provenance') | list %}
  {% if not adapter.config.get_macro_search_order('behind_provenance') %}
    {% do adapter.config.dispatch.insert(0, {'macro_namespace': 'dbt', 'search_order': ['provenance'] + order}) %}
    {% do adapter.config.dispatch.append({'macro_namespace': 'behind_provenance', 'search_order': order}) %}
  {% endif %}
{% endmacro %}


{% macro default__apply_grants(relation, grant_config, should_revoke=true) %}
  {% if model.get('batch') and model.unique_id in provenance.blocking_watches() %}
    {% do provenance.gate_batch(provenance.own_watch()) %}
  {% endif %}
  {% do return(adapter.dispatch('apply_grants', 'behind_provenance')(relation, grant_config, should_revoke)) %}
{% endmacro %}


{# Rates are taken over the batch, so that a bad day does not hide among good ones. The last batch also meets `gate`. #}
{% macro gate_batch(watch) %}
  {% set state = provenance.run_state() %}
  {% if model.unique_id in state.get('blocks', {}) %}
    {% do exceptions.raise_compiler_error('provenance: an earlier batch of ' ~ model.name ~ ' was blocked.') %}
  {% endif %}

  {% set time = model.config.event_time %}
  {% set start, end = provenance.literals([model.batch.event_time_start | string, model.batch.event_time_end | string]) %}
  {% set blocking = watch.conditions | selectattr('action', 'eq', 'block') | list %}
  {% set rates = blocking | selectattr('metric', 'in', ['null_rate', 'duplicate_rate']) | list %}
  {% set counts = provenance.counts_to_hold(watch, blocking) if model.unique_id in state.get('adding_batches', []) %}
  {% set verdicts = (provenance.judge(watch, rates, time ~ ' >= ' ~ start ~ ' and ' ~ time ~ ' < ' ~ end) if rates else [])
    + (provenance.judge(watch, counts) if counts else []) %}

  {% set failed = verdicts | selectattr('status', 'eq', 'fail') | list %}
  {% for verdict in failed %}
    {% do verdict.update({'message': verdict.message ~ ' in the batch of ' ~ provenance.utc(model.batch.event_time_start)[:16]}) %}
    {% do state.setdefault('verdicts', {}).update({watch.key: failed}) %}
  {% endfor %}
  {% do provenance.block_if_failed(watch, failed) %}
{% endmacro %}


{# The conditions on the count that the table met before this run, and so must meet after each batch. #}
{% macro counts_to_hold(watch, conditions) %}
  {% set before = provenance.policy_history().get(watch.key, {}).get('row_count') %}
  {% set counts = [] %}
  {% for condition in conditions if before is not none and condition.metric.startswith('row_count') %}
    {% do counts.extend([] if provenance.condition_holds(condition, before if condition.metric == 'row_count' else 0) else [condition]) %}
  {% endfor %}
  {% do return(counts) %}
{% endmacro %}


{# A pre-hook, which only the first batch runs. In a full refresh that batch replaces the table, so keep a copy. #}
{% macro before_batches() %}
  {% set state = provenance.run_state() %}
  {% set existing = load_cached_relation(this) if provenance.own_watch() %}
  {% if not existing or not existing.is_table %}
    {% do return('') %}
  {% elif not should_full_refresh() %}
    {% do state.setdefault('adding_batches', []).append(model.unique_id) %}
    {% do return('') %}
  {% elif not provenance.can_roll_back() %}
    {% do return('') %}
  {% endif %}
  {% do state.setdefault('refreshing_batches', []).append(model.unique_id) %}
  {% set copy = provenance.last_good_copy(existing) %}
  drop table if exists {{ copy }};
  create table {{ copy }} as select * from {{ existing }}
{% endmacro %}


{% macro last_good_copy(relation) %}
  {% set name = relation.identifier[:30] ~ '__last_good_' ~ local_md5(relation.identifier)[:8] %}
  {% do return(relation.incorporate(path={'identifier': name}, type='table')) %}
{% endmacro %}


{# After the run, put back each table whose full refresh was blocked part of the way through. #}
{% macro settle_batch_refreshes() %}
  {% set state = provenance.run_state() %}
  {% for node_id in state.pop('refreshing_batches', []) %}
    {% set table = provenance.relation_of_node(graph.nodes[node_id]) %}
    {% set copy = provenance.last_good_copy(table) %}
    {% set columns, old_columns = provenance.typed_columns_of([table, copy]) %}
    {% if not old_columns or node_id not in state.get('blocks', {}) %}
      {% set statements = ['drop table if exists ' ~ copy] %}
    {% elif columns.items() | list == old_columns.items() | list %}
      {# This keeps the indexes and grants. #}
      {% set statements = ['delete from ' ~ table, 'insert into ' ~ table ~ ' select * from ' ~ copy, 'drop table ' ~ copy] %}
    {% else %}
      {% set statements = ['drop table ' ~ table, 'alter table ' ~ copy ~ ' rename to ' ~ table.include(database=false, schema=false)] %}
    {% endif %}
    {% do provenance.attempt(statements, 'put back or drop ' ~ copy) %}
  {% endfor %}
{% endmacro %}
