{#
  An id for a node's logic: its code, the settings that decide its rows, the macros and ephemeral
  models that it uses, and the variables that these read. It is read from source text and never from compiled SQL, which
  varies with the time, the run and `is_incremental()`.
#}
{% macro transformation_id(node) %}
  {% do return(provenance.logic_of(node).id if execute else '') %}
{% endmacro %}


{% macro logic_of(node) %}
  {% set known = provenance.kept_for_run('logic', {}) %}
  {% set node_id = node['unique_id'] %}
  {% if node_id not in known %}
    {# dbt changes `model` as it runs, but not the node in `graph`. #}
    {% set node = provenance.find_node(node_id) or node %}
    {% set code = (node.get('raw_code') or '') | replace('\r\n', '\n') | trim %}
    {% set config = provenance.logic_config(node, code) %}
    {% set uses = provenance.macros_used(code ~ ' ' ~ config.values() | join(' '), node['package_name']) %}
    {% set parents = provenance.parents_of(node) %}
    {% for ephemeral in parents['ephemerals'] %}
      {% set inlined = ephemeral.raw_code | replace('\r\n', '\n') | trim %}
      {% do uses.update({ephemeral.unique_id: inlined}) %}
      {% do uses.update(provenance.macros_used(inlined, ephemeral.package_name)) %}
    {% endfor %}
    {% set logic = {'code': code, 'config': config, 'uses': uses} %}
    {% set written = [provenance.source_text(logic), node.get('test_metadata')] %}
    {% for key in config %}
      {% do written.append((node.get('unrendered_config') or {}).get(key)) %}
    {% endfor %}
    {% for parent in parents['inputs'] if parent['resource_type'] == 'source' %}
      {% do written.extend([parent.get('unrendered_database'), parent.get('unrendered_schema')]) %}
    {% endfor %}
    {% set may_read = adapter.config is not defined or modules.re.search('var\\s*[(.]|target[.\\[]', written[0] ~ written[1:]) %}
    {% do logic.update(provenance.variables_of(node, logic, written) if may_read else {'names': [], 'variables': {}, 'marks': {}}) %}
    {% set seed = node.checksum.checksum if node['resource_type'] == 'seed' else none %}
    {% set parts = [node_id, code, seed, logic.config, uses] + ([logic.marks] if logic.marks else []) %}
    {% do known.update({node_id: dict(logic, id=local_md5(provenance.ascii_json(parts) if provenance.is_dbt_v2() else tojson(parts, sort_keys=true)))}) %}
  {% endif %}
  {% do return(known[node_id]) %}
{% endmacro %}


{# What people wrote. The rest of the config is rendered already. #}
{% macro source_text(logic) %}
  {% set hooks = [] %}
  {% for hook in logic.config.get('pre-hook', []) + logic.config.get('post-hook', []) if '{' in hook %}
    {% do hooks.append(hook) %}
  {% endfor %}
  {% do return(([logic.code] + logic.uses.values() | list + hooks) | join('\n')) %}
{% endmacro %}


{#
  From all that is `written` for a node: the `names` that it reads, the `variables` that are set as they may be stored, and its `config` likewise.
  In `marks`, for the id, all text is a mark: what is known to be safe differs between versions of dbt.
#}
{% macro variables_of(node, logic, written) %}
  {% set source, package = written[0], node['package_name'] %}
  {% set names = provenance.variables_read(provenance.texts_in(written) | join('\n'), package) %}
  {% for key in (provenance.command_line_vars() if provenance.calls_unseen_macros(node) else []) if key != 'provenance' %}
    {% do names.extend(['var:' ~ key] | reject('in', names) | list) %}
  {% endfor %}

  {% set found = {'names': names, 'variables': {}, 'marks': {}} %}
  {% set hidden = provenance.texts_to_hide(names, package, provenance.public_text(node, source)) if names else {} %}
  {% for name in names if not provenance.is_run_id(name) %}
    {% set value = provenance.variable_value(name, package) %}
    {% set shown, marks = {}, {} %}
    {% for text in provenance.texts_in(value) if not provenance.is_plain(name, text) %}
      {% do shown.update({text: provenance.placeholder(name, text) if text in hidden or provenance.is_secret_name(name) else text}) %}
      {% do marks.update({text: provenance.mark_of(text)}) %}
    {% endfor %}
    {% if value is not none %}
      {% do found.variables.update({name: provenance.with_texts_replaced(value, shown)}) %}
      {% do found.marks.update({name: provenance.with_texts_replaced(value, marks)}) %}
    {% endif %}
  {% endfor %}
  {% do found.update({'config': provenance.config_with_placeholders(logic.config, hidden)} if hidden else {}) %}
  {% do return(found) %}
{% endmacro %}


{% macro config_with_placeholders(config, hidden) %}
  {% set replacements = {} %}
  {% for text in provenance.texts_in(config) if provenance.with_placeholders(text, hidden) != text %}
    {% do replacements.update({text: provenance.with_placeholders(text, hidden)}) %}
  {% endfor %}
  {% do return(provenance.with_texts_replaced(config, replacements)) %}
{% endmacro %}


{# JSON as dbt 1.x writes it. v2 leaves characters outside ASCII as they are, and has no `ord`. #}
{% macro ascii_json(value) %}
  {% set json = namespace(text=tojson(value, sort_keys=true)) %}
  {% set digits = '0123456789abcdef' %}
  {% for character in modules.re.findall('[^ -~]', json.text) | unique(case_sensitive=true) if character != '\u007f' %}
    {% set bytes = (character | urlencode | lower).split('%')[1:] %}
    {% set code = namespace(point=0) %}
    {% for byte in bytes %}
      {% set number = digits.find(byte[0]) * 16 + digits.find(byte[1]) %}
      {% set code.point = code.point * 64 + number % (2 ** (7 - bytes | length) if loop.first else 64) %}
    {% endfor %}
    {% set escaped = [] %}
    {% for unit in ([code.point] if code.point < 65536 else [55232 + code.point // 1024, 56320 + code.point % 1024]) %}
      {% do escaped.append('\\' ~ 'u' ~ digits[unit // 4096] ~ digits[unit // 256 % 16] ~ digits[unit // 16 % 16] ~ digits[unit % 16]) %}
    {% endfor %}
    {% set json.text = json.text | replace(character, escaped | join) %}
  {% endfor %}
  {% do return(json.text) %}
{% endmacro %}


{# A setting made in the file itself is part of the code already, and its rendered value may hold a time. #}
{% macro logic_config(node, code) %}
  {% set keys = [
    'materialized', 'incremental_strategy', 'unique_key', 'incremental_predicates', 'merge_update_columns',
    'merge_exclude_columns', 'event_time', 'batch_size', 'strategy', 'updated_at', 'check_cols', 'hard_deletes',
    'invalidate_hard_deletes', 'dbt_valid_to_current', 'column_types', 'sql_header', 'pre-hook', 'post-hook',
  ] %}
  {% set settings = node['config'] %}
  {% set config = {} %}
  {% for key in keys if settings[key] or (key[-4:] == 'hook' and settings[key | replace('-', '_')]) %}
    {% set in_file = modules.re.search(key | replace('-', '[-_]') ~ '["\']?\\s*[=:(]', code) %}
    {% if key.endswith('hook') %}
      {% set hooks = provenance.hooks_in_logic(node, key.split('-')[0], in_file) %}
      {% do config.update({key: hooks} if hooks else {}) %}
    {% elif not in_file %}
      {% do config.update({key: settings[key]}) %}
    {% endif %}
  {% endfor %}
  {% do return(config) %}
{% endmacro %}


{# Hooks add up, so those from the file may stand beside others. Rendered ones are not in the code as written. #}
{% macro hooks_in_logic(node, when, in_file) %}
  {% set hooks = [] %}
  {% for hook in provenance.hooks_of(node, when) %}
    {% set sql = hook if hook is string else hook['sql'] %}
    {% do hooks.append(sql) if 'provenance.' not in sql and (not in_file or '{{' in sql) %}
  {% endfor %}
  {% do return(hooks) %}
{% endmacro %}
