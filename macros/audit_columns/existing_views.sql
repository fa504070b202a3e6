{# We replace or drop only views that carry this comment. #}
{% macro audited_view_comment() %}
  {% do return('Audit columns, kept by dbt-provenance.') %}
{% endmacro %}


{# For `dbt run-operation`, before removing the package: drop this project's audited views in the current target. #}
{% macro drop_audited_views() %}
  {% set nodes = graph.nodes.values() | selectattr('resource_type', 'in', ['model', 'seed', 'snapshot']) | list %}
  {% for view in provenance.existing_audited_views(nodes).values() if view.is_ours %}
    {% if provenance.attempt(['drop view if exists ' ~ view.name], 'drop ' ~ view.name) %}
      {% do log('Dropped ' ~ view.name, info=true) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{#
  By node id, each relation that has the name of its audited view: that `name` as SQL, and whether it `is_ours`.
  Where the listing shows no comments, ours is a view that has the audit columns and that dbt did not build.
#}
{% macro existing_audited_views(nodes) %}
  {% set relations = provenance.relations_of(nodes, '__audited') if provenance.can_hash_rows() else {} %}
  {% set found = {} %}
  {% for node in nodes if node['unique_id'] in relations %}
    {% set listed = relations[node['unique_id']] %}
    {% set view = provenance.relation_of_node(node, '__audited') %}
    {% set is_ours = listed['kind'] == 'view' and (listed['comment'] == provenance.audited_view_comment() if 'comment' in listed
      else not provenance.every_node().values() | selectattr('alias', 'eq', view.identifier) | list and provenance.has_stamps(provenance.typed_columns(view))) %}
    {% do found.update({node['unique_id']: {'name': view | string, 'is_ours': is_ours}}) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{# dbt has listed these schemas already. Asking it is free for a few nodes, and slower than the warehouse for many. #}
{% macro may_have_audited_views(nodes) %}
  {% if nodes | length > 20 %}
    {% do return(true) %}
  {% endif %}
  {% for node in nodes if provenance.cached_relations(node['database'], {node['schema']: [node['alias'] ~ '__audited']}) %}
    {% do return(true) %}
  {% endfor %}
  {% do return(false) %}
{% endmacro %}
