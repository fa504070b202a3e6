{# `audit: true` keeps a view named `<model>__audited` beside a model: its rows, with the audit columns. #}

{#
  Before the build, drop the selected nodes' views that this run will not renew, since their stamps would
  turn false, and those that would stop a column from being dropped or changed.
#}
{% macro release_audited_views() %}
  {% set command = invocation_args_dict.which %}
  {% if command not in ['run', 'build', 'seed', 'snapshot', 'clone'] %}
    {% do return(none) %}
  {% endif %}
  {% set is_enabled = provenance.is_enabled() %}
  {% set nodes = provenance.selected_datasets() %}
  {% set audited = provenance.nodes_with('audit', nodes) if not is_enabled or provenance.may_be_on('audit') else [] %}
  {% if is_enabled and audited and not provenance.can_hash_rows() %}
    {% do return(provenance.warn('The audit setting has no effect on ' ~ target.type ~ ', where rows cannot be hashed.')) %}
  {% endif %}
  {# Switched off, we go to the warehouse only for a model that still asks for a view. #}
  {% if (is_enabled or audited) and provenance.may_have_audited_views(nodes) %}
    {% do provenance.drop_outdated_views(nodes, audited if is_enabled and command != 'clone' else []) %}
  {% endif %}
{% endmacro %}


{% macro drop_outdated_views(nodes, audited) %}
  {% set existing = provenance.existing_audited_views(nodes) %}
  {% set renewed = set(audited | map(attribute='unique_id') | list) if existing and audited and provenance.store_is_ready() else [] %}
  {% for node in nodes if node['unique_id'] in existing %}
    {% set view = existing[node['unique_id']] %}
    {% if view.is_ours and (node.unique_id not in renewed or provenance.may_alter_columns(node)) %}
      {% do provenance.attempt(['drop view if exists ' ~ view.name], 'drop ' ~ view.name) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{# Whether the build may drop or retype a column in place, on a warehouse that refuses that while a view reads it. #}
{% macro may_alter_columns(node) %}
  {% set is_kept = provenance.keeps_ledger(node) or node.resource_type == 'seed' %}
  {% set alters = node.config.get('on_schema_change') == 'sync_all_columns' or provenance.hooks_of(node, 'pre') or provenance.hooks_of(node, 'post') %}
  {% do return(provenance.warehouse()['views_hold_columns'] and is_kept and alters) %}
{% endmacro %}


{# After the build. A view with a ledger is true of any rows, so it is put back even if its node failed. #}
{% macro renew_audited_views(builds, run) %}
  {% set audited = [] %}
  {% for build in builds if build['settings']['audit'] and (provenance.has_written(build) or provenance.keeps_ledger(build.node)) %}
    {% do audited.append(build) %}
  {% endfor %}
  {% if not audited or run.build_mode == 'clone' or provenance.run_state().get('is_superseded') or not provenance.can_hash_rows() %}
    {% do return(none) %}
  {% endif %}

  {% set existing = provenance.existing_audited_views(audited | map(attribute='node') | list) %}
  {% set longest = provenance.warehouse()['name_bytes'] %}
  {% for build, types in zip(audited, provenance.typed_columns_of_nodes(audited | map(attribute='node'))) if types %}
    {% set node = build.node %}
    {% set view = existing.get(node.unique_id) %}
    {% set is_stamped = provenance.uses_audit_macro(node) and provenance.has_stamps(types) %}
    {% if provenance.enters_ledger(build) and not is_stamped %}
      {% do provenance.update_ledger(node, types) %}
    {% endif %}
    {% if view and not view.is_ours %}
      {% do provenance.fault('create the audited view of ' ~ node.name, view.name ~ ' exists and is not ours.') %}
    {% elif provenance.bytes_in(node.alias ~ '__audited') > longest %}
      {% do provenance.fault('create the audited view of ' ~ node.name, 'its name would pass the limit of ' ~ longest ~ ' bytes. Set a shorter alias.') %}
    {% elif provenance.has_written(build) or not view %}
      {% do provenance.renew_audited_view(node, types, is_stamped) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{% macro renew_audited_view(node, types, is_stamped) %}
  {% set view = provenance.relation_of_node(node, '__audited') | string %}
  {% set select = 'select * from ' ~ node.relation_name if is_stamped else provenance.audited_select(node, types) %}
  {% set statements = provenance.audited_view_statements(view, select) %}
  {% set readers = (node.config.get('grants') or {}).get('select') if provenance.warehouse()['has_grants'] else none %}
  {% if readers %}
    {% do statements.append('grant select on ' ~ view ~ ' to ' ~ (readers if readers is string else readers | join(', '))) %}
  {% endif %}
  {# Replacing spares the views that users built on it, but some warehouses refuse when the columns have changed. #}
  {% if (provenance.warehouse()['views_hold_columns'] and not provenance.catches_errors()) or provenance.try_statements(statements).error %}
    {% do provenance.attempt(['drop view if exists ' ~ view] + statements, 'create the audited view of ' ~ node.name) %}
  {% endif %}
{% endmacro %}


{% macro audited_view_statements(view, select) %}
  {% set statements = [] %}
  {% for statement in provenance.warehouse()['commented_view'] %}
    {% set commented = statement | replace('{comment}', provenance.literal(provenance.audited_view_comment())) %}
    {% do statements.append(commented.split('{select}') | map('replace', '{view}', view) | join(select)) %}
  {% endfor %}
  {% do return(statements) %}
{% endmacro %}


{# `build_stamps` are as `run_stamps` gives them, for a table that holds the build of another run. #}
{% macro audited_select(node, types, build_stamps=none) %}
  {% set hash = provenance.row_hash('built', provenance.business_columns(types)) %}
  {% set rows = node.relation_name ~ ' as built' %}
  {% if provenance.keeps_ledger(node) %}
    {% set stamps = {} %}
    {% for name in provenance.audit_column_types() %}
      {% do stamps.update({name: 'ledger.' ~ name[1:]}) %}
    {% endfor %}
    {% set rows %}{{ rows }}
left join {{ provenance.table('audit_ledger') }} as ledger
  on ledger.dataset_fqn = {{ provenance.literal(provenance.fqn(node)) }} and ledger.row_hash = {{ hash }}
    {%- endset %}
  {% else %}
    {% set stamps = build_stamps or provenance.run_stamps(node) %}
  {% endif %}
  {% set stamps = provenance.typed_stamps(dict(stamps, _row_hash=hash)) %}

  {# A full set came from a stamped parent through `*`, and gives way. A stray one is the user's own. #}
  {% set is_inherited = provenance.has_stamps(types) %}
  {% set own = provenance.reserved_columns_reaching(node, [''], ask_warehouse=true).own
    if is_inherited and node.get('language') == 'sql' else {} %}
  {% set business = [] %}
  {% for name in types %}
    {% if name | lower in stamps and (name | lower in own or not is_inherited) %}
      {% do stamps.pop(name | lower) %}
      {% do provenance.warn_own_column(node, name, node.name) %}
    {% endif %}
    {% if name | lower not in stamps %}
      {% do business.append('built.' ~ provenance.quote(name)) %}
    {% endif %}
  {% endfor %}
  {% do return(provenance.select_stamped(business, stamps, rows)) %}
{% endmacro %}
