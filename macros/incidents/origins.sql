{# A fault that flows downstream breaches more policies on its way, and is still one incident. #}

{# The furthest upstream dataset in breach, if such datasets account for all of this one's breaches. #}
{% macro origin_of_breaches(dataset, in_breach) %}
  {% set others = in_breach | rejectattr('fqn', 'eq', dataset.fqn) | list %}
  {% set lineage = provenance.ancestors_first(provenance.find_node(dataset.node_id), []) if others else [] %}
  {% set upstream = [] %}
  {% for node in lineage %}
    {% do upstream.extend(others | selectattr('node_id', 'eq', node['unique_id'])) %}
  {% endfor %}

  {% set origins = [] %}
  {% for breach in dataset.new_breaches %}
    {% set causes = [] %}
    {% for other in upstream if not causes and provenance.accounts_for(other, breach, lineage) %}
      {% do causes.append(other) %}
    {% else %}
      {% do return(none) %}
    {% endfor %}
    {% do origins.extend(causes) %}
  {% endfor %}
  {% do return(origins[0]) %}
{% endmacro %}


{% macro accounts_for(upstream, breach, lineage) %}
  {% set volume = ['row_count', 'row_count_change'] %}
  {% set effects = {
    'null_rate': ['null_rate'], 'freshness': ['freshness'],
    'row_count': volume, 'row_count_change': volume, 'duplicate_rate': volume + ['duplicate_rate'],
  } %}
  {% set null_columns = [] %}
  {% for cause in upstream.breaches %}
    {# Rows that were held back reach nothing downstream, which can only go stale. #}
    {% set is_held_back = cause.action == 'block' and cause.policy_node_id == upstream.node_id %}
    {% if breach.metric in (['freshness'] if is_held_back else effects[cause.metric]) %}
      {% if breach.metric != 'null_rate' %}
        {% do return(true) %}
      {% endif %}
      {% do null_columns.extend(cause.columns | map('lower')) %}
    {% endif %}
  {% endfor %}
  {% set reached = provenance.names_downstream(null_columns, upstream.node_id, lineage) if null_columns else [] %}
  {% do return(breach.columns and not breach.columns | map('lower') | reject('in', reached) | list) %}
{% endmacro %}


{# What a node's columns may be called by the last node of a lineage, which lists parents first. #}
{% macro names_downstream(names, node_id, lineage) %}
  {% set known = {node_id: names} %}
  {% for node in lineage if node['unique_id'] != node_id %}
    {% do known.update({node['unique_id']: provenance.names_inherited(node, known)}) %}
  {% endfor %}
  {% do return(known[lineage[-1]['unique_id']]) %}
{% endmacro %}
