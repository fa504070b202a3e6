{#
  Text from the environment, the command line or a query is stored as a placeholder, such as <env_var:PII_SALT#3fa2>,
  unless it is known to be safe. graph/placeholders.py has the same rules, and a test holds the two equal.
#}

{# Sixteen bits show a change, and are too few to confirm a guess at any but the weakest secret. #}
{% macro mark_of(text) %}
  {% do return(local_md5(text)[:4]) %}
{% endmacro %}


{% macro placeholder(name, text) %}
  {% do return('<' ~ name ~ ('' if provenance.is_run_id(name) else '#' ~ provenance.mark_of(text)) ~ '>') %}
{% endmacro %}


{# A number, a date, a time, a truth value or nothing, unless its name says that it is a secret. #}
{% macro is_plain(name, text) %}
  {% set plain = '(?i)\\s*(-?\\d{1,13}(\\.\\d+)?|\\d{4}-\\d\\d(-\\d\\d([ T]\\d\\d:[\\d:.]+ ?(Z|UTC|[-+][\\d:]+)?)?)?)\\s*$' %}
  {% set is_empty = text | trim | lower in ['', 'true', 'false'] %}
  {% do return(is_empty or (not provenance.is_secret_name(name) and not not modules.re.match(plain, text))) %}
{% endmacro %}


{% macro is_secret_name(name) %}
  {% set words = '(?i)passw|pwd|secret|token|credential|salt|pepper|(?<![a-z])pin$|(api|private|access|encryption).?key' %}
  {% do return(not not modules.re.search(words, name)) %}
{% endmacro %}


{# Each single value inside a value, as text. #}
{% macro texts_in(value) %}
  {% if value is string or not (value is mapping or value is sequence) %}
    {% do return([] if value is none else [value | string]) %}
  {% endif %}
  {% set texts = [] %}
  {% for item in (value.values() if value is mapping else value) %}
    {% do texts.extend(provenance.texts_in(item)) %}
  {% endfor %}
  {% do return(texts) %}
{% endmacro %}


{# A value in which each single one that is a key of `replacements`, as text, is replaced. #}
{% macro with_texts_replaced(value, replacements) %}
  {% if value is mapping %}
    {% do return(dict(zip(value.keys() | map('string'), provenance.with_texts_replaced(value.values() | list, replacements)))) %}
  {% elif value is sequence and value is not string %}
    {% set items = [] %}
    {% for item in value %}
      {% do items.append(provenance.with_texts_replaced(item, replacements)) %}
    {% endfor %}
    {% do return(items) %}
  {% endif %}
  {% do return(value if value is none else replacements.get(value | string, value if value is number or value is boolean else value | string)) %}
{% endmacro %}


{#
  The placeholder for each text of these variables that may not be stored. One that stands in `public`, the code
  and the names that are stored anyway, is left alone: hiding it there would give it away.
#}
{% macro texts_to_hide(names, package, public, shortest=1) %}
  {% set hidden = {} %}
  {% for name in names if provenance.is_from_outside(name) or provenance.is_secret_name(name) %}
    {% for text in provenance.texts_in(provenance.variable_value(name, package)) if text | length >= shortest %}
      {% if text not in hidden and not provenance.is_plain(name, text) and not (text in public and modules.re.search(provenance.as_word(text), public)) %}
        {% do hidden.update({text: provenance.placeholder(name, text)}) %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {% do return(hidden) %}
{% endmacro %}


{% macro as_word(text) %}
  {% do return('(?<![^\\W_])' ~ modules.re.escape(text) ~ '(?![^\\W_])') %}
{% endmacro %}


{# In one pass, so that no placeholder is itself replaced. A short text counts only as a word of its own. #}
{% macro with_placeholders(text, hidden) %}
  {% set found = [] %}
  {% for value in hidden if value in text %}
    {% do found.append([value | length, provenance.as_word(value) if value | length < 8 else modules.re.escape(value)]) %}
  {% endfor %}
  {% if not found %}
    {% do return(text) %}
  {% endif %}
  {% set pieces = [] %}
  {% for piece in modules.re.split('(' ~ found | sort(reverse=true) | map('last') | join('|') ~ ')', text) %}
    {% do pieces.append(hidden[piece] if loop.index is even else piece) %}
  {% endfor %}
  {% do return(pieces | join) %}
{% endmacro %}


{# A node's code and the names of the relations in its SQL. An address with a password or a query is no mere name. #}
{% macro public_text(node, code) %}
  {% set texts = [code, target.name, target.schema, target.get('database')] %}
  {% for one in [node] + provenance.inputs_of(node) %}
    {% set spelled = one.get('relation_name') or '' %}
    {% do texts.extend([one['unique_id'], provenance.fqn(one)]) %}
    {% do texts.extend([] if modules.re.search('(?i)://\\S*[@?]|passw|pwd|secret|token|key\\W*=', spelled) else [spelled]) %}
  {% endfor %}
  {% do return(texts | select | join('\n')) %}
{% endmacro %}


{#
  What to hide in a node's texts: `all` has its own variables, and those that anything else in the project read,
  which may reach it by way of a config or a source. `doubtful` names the variables that it may have changed first.
#}
{% macro hidden_in(node) %}
  {% set logic = provenance.logic_of(node) %}
  {% set code = provenance.source_text(logic) %}
  {% set public = provenance.public_text(node, code) %}
  {% set own = provenance.texts_to_hide(logic.names, node['package_name'], public) %}
  {% set others = [] %}
  {% for kind, keys in [['env_var', provenance.environment_read()], ['var', provenance.command_line_vars()]] %}
    {% for key in keys if key != 'provenance' %}
      {% do others.append(kind ~ ':' ~ key) %}
    {% endfor %}
  {% endfor %}
  {% set all = provenance.texts_to_hide(others, node['package_name'], public, shortest=8) %}
  {% do all.update(own) %}
  {% set doubtful = modules.re.findall('<([^#>]+)', own.values() | join) | list %}
  {% set queries = '\\b(?:run_query|load_result|execute|get_column_values|get_single_value|get_query_results_as_dict)\\s*\\(' %}
  {% do doubtful.extend(['query:result'] if '{' in code and modules.re.search(queries, code) else []) %}
  {# `record` may have another environment than the run had. #}
  {% set is_later = provenance.python_hook() and not provenance.python_follows() %}
  {% for name in logic.names if name == 'env_var:?' or (is_later and name.startswith('env_var:')) %}
    {% do doubtful.append(name) %}
  {% endfor %}
  {% do return({'all': all, 'public': public, 'doubtful': doubtful | unique(case_sensitive=true) | sort(case_sensitive=true) | list}) %}
{% endmacro %}


{# A node's compiled SQL as it may be stored. #}
{% macro storable_sql(node, sql) %}
  {% if not sql %}
    {% do return(sql) %}
  {% endif %}
  {% set hidden = provenance.hidden_in(node) %}
  {% set sql = provenance.with_placeholders(sql, hidden.all) %}
  {% do return(provenance.without_secrets(provenance.without_derived_text(sql, node, hidden) if hidden.doubtful else sql)) %}
{% endmacro %}


{#
  Jinja may cut a value up or encode it. So a string or a comment stays only if each of its words is accounted for.
  Those of a pivot are the names of columns. A number is no word, unless a query may have given it.
#}
{% macro without_derived_text(sql, node, hidden) %}
  {% set re = modules.re %}
  {% set pieces = re.split('(?s)(' ~ provenance.warehouse()['text_pattern'] ~ '|--[^\\n]*|/\\*.*?\\*/)', sql) | list %}
  {% set logic = provenance.logic_of(node) %}
  {% set known = provenance.words_of([
    hidden.public, pieces[::2] | join(' '), logic.variables | string, logic.id, invocation_id, provenance.job_name(node),
    re.findall('(?i)\\bfor\\s+\\S+\\s+in\\s*\\(([^)]*)\\)', sql) | join(' '),
  ] | join(' ')) %}
  {% set time, number = '\\d{4}-\\d\\d-\\d\\d(?:[ T][-\\d:.+Z]+)?', '(?<![^\\W_])\\d{1,13}(?:T\\d+|Z)?(?![^\\W_])' %}
  {% set no_word = '<(?:env_var|var|target|query):[^<>]*>|' ~ (time if 'query:result' in hidden.doubtful else number) %}
  {% set kept = [] %}
  {% for piece in pieces %}
    {% set plain = re.sub(no_word, ' ', piece) if loop.index is even else '' %}
    {% set unknown = provenance.words_of(plain) | reject('in', known) | list if plain else [] %}
    {% if unknown and unknown | reject('in', provenance.words_of_macros()) | list %}
      {% set opening, closing = {'--': ['-- ', ''], '/*': ['/* ', ' */'], '$$': ['$$', '$$']}.get(piece[:2], [piece[0], piece[0]]) %}
      {% set text = piece[opening | trim | length:piece | length - closing | trim | length] %}
      {% do kept.append(opening ~ provenance.placeholder(hidden.doubtful | join(','), text) ~ closing) %}
    {% else %}
      {% do kept.append(piece) %}
    {% endif %}
  {% endfor %}
  {% do return(kept | join) %}
{% endmacro %}


{# In lower case, as the keys of a mapping. #}
{% macro words_of(text) %}
  {% set words = modules.re.findall('[^\\W_]+', text | lower) | list %}
  {% do return(dict(zip(words, words))) %}
{% endmacro %}


{# dbt's macros and ours write strings of their own into SQL. #}
{% macro words_of_macros() %}
  {% set words = provenance.kept_for_run('words_of_macros', {}) %}
  {% if not words and ref.manifest is defined %}
    {% do words.update(provenance.words_of(ref.manifest.macros.values() | map(attribute='macro_sql') | join(' '))) %}
  {% endif %}
  {% do return(words) %}
{% endmacro %}
