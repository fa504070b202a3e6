{#
  The lower-case names of a node's columns that may hold personal data, with '*' for all of them.
  Column lineage is not known yet when a build is measured, so a tag is followed downstream by name:
  through a column that keeps its name, and into any `... as name` that mentions it. That errs towards hiding.
#}
{% macro personal_columns(node) %}
  {% set known = provenance.run_state().setdefault('personal_columns', {}) %}
  {% for ancestor in provenance.ancestors_first(node, known) %}
    {% set inherited = [] %}
    {% for parent_id in ancestor.get('depends_on', {}).get('nodes') or [] %}
      {% do inherited.extend(known.get(parent_id, [])) %}
    {% endfor %}
    {% set names = provenance.tagged_personal(ancestor) + provenance.renamed(inherited, ancestor.get('raw_code') or '') %}
    {% do known.update({ancestor['unique_id']: names | unique | list}) %}
  {% endfor %}
  {% do return(known[node['unique_id']] + (['*'] if provenance.has_personal_tag(node) else [])) %}
{% endmacro %}


{% macro tagged_personal(node) %}
  {% set names = [] %}
  {% for name, column in (node.get('columns') or {}).items() if provenance.has_personal_tag(column) %}
    {% do names.append(name | lower | trim('"`')) %}
  {% endfor %}
  {% do return(names) %}
{% endmacro %}


{% macro has_personal_tag(described) %}
  {% set is_personal = modules.re.compile(
    '(?i)(?<!non.)(?<!not.)(?<!no.)(?<![a-z])(pii|pci|phi|personal|sensitive|gdpr)(?![a-z])').search %}
  {% for place in [described, described.get('config') or {}] %}
    {% set tags = [place['tags']] if place['tags'] is string else place['tags'] or [] %}
    {% set flags = (place['meta'] or {}).items() | selectattr(1) | map('first') | list %}
    {% for word in tags + flags if is_personal(word | string) %}
      {% do return(true) %}
    {% endfor %}
  {% endfor %}
  {% do return(false) %}
{% endmacro %}


{# The names, and each alias in the code whose expression mentions one of them. #}
{% macro renamed(names, code) %}
  {% set found = names | unique | list %}
  {% for alias in (modules.re.finditer('\\bas\\s+["`]?(\\w+)', code | lower) if found else []) %}
    {% set expression = provenance.last_select_item(alias.string[:alias.start()]) %}
    {% if modules.re.findall('\\w+', expression) | select('in', found) | list %}
      {% do found.append(alias.group(1)) %}
    {% endif %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{# The text after the last comma or `select` that is outside brackets. Nothing if one is still open, as in a cast. #}
{% macro last_select_item(text) %}
  {% set brackets = namespace(depth=0) %}
  {% for match in modules.re.finditer('[(),]|\\bselect\\b', text) | list | reverse %}
    {% set brackets.depth = brackets.depth + {')': 1, '(': -1}.get(match.group(), 0) %}
    {% if brackets.depth < 0 %}
      {% do return('') %}
    {% elif brackets.depth == 0 and match.group() in [',', 'select'] %}
      {% do return(text[match.end():]) %}
    {% endif %}
  {% endfor %}
  {% do return(text) %}
{% endmacro %}


{# A node and its ancestors, each after its parents, leaving out those whose ids are `known`. #}
{% macro ancestors_first(node, known) %}
  {% set ordered = {} %}
  {% set stack = [node['unique_id']] if node['unique_id'] not in known else [] %}
  {# Jinja has no `while`, and a deep project would overflow recursion, so `turns` grows as the loop runs. #}
  {% set turns = stack | list %}
  {% for _ in turns %}
    {% set top = provenance.find_node(stack[-1]) or {} %}
    {% set waiting = (top.get('depends_on', {}).get('nodes') or []) | reject('in', known) | reject('in', ordered) | list %}
    {% do stack.append(waiting[0]) if waiting else ordered.update({stack.pop(): top}) %}
    {% do turns.extend(stack[-1:]) %}
  {% endfor %}
  {% do return(ordered.values() | select | list) %}
{% endmacro %}
