{# Warn about each selected node in which a parent's audit columns change the result or break the build. #}
{% macro warn_of_stamps_downstream() %}
  {% if invocation_args_dict.which not in ['run', 'build', 'snapshot'] %}
    {% do return(none) %}
  {% endif %}
  {# Reading a model's code is the costly part, so most are ruled out first. #}
  {% set takes_whole_rows = modules.re.compile([
    '(?i)\\b(distinct\\s*(\\w+\\.)?\\*|union\\s+(?!\\s|all\\b)|intersect\\b|except\\b|natural\\b)',
    '\\.\\*\\s*,\\s*\\w+\\.\\*',
    '\\*\\s+from\\s+(\\{\\{[^}]*\\}\\}|\\w+)\\s+(\\w+\\s+){0,4}join\\b',
  ] | join('|')) %}
  {% set suspects = [] %}
  {% for id in selected_resources if id.startswith(('model.', 'snapshot.')) %}
    {% set node = provenance.find_node(id) %}
    {% if node and (takes_whole_rows.search(node['raw_code'] or '') or node['config']['check_cols'] == 'all' or (node['config']['contract'] or {}).get('enforced')) %}
      {% do suspects.append(node) %}
    {% endif %}
  {% endfor %}

  {% do provenance.warn_of_stamps_in(suspects) if suspects %}
{% endmacro %}


{% macro warn_of_stamps_in(nodes) %}
  {% set has_stamps = 'with_audit_columns' in provenance.every_node().values() | map(attribute='raw_code') | select | join %}
  {% for node in nodes if node.language == 'sql' and has_stamps %}
    {% if node.config.get('check_cols') == 'all' and provenance.uses_audit_macro(node) %}
      {% do provenance.warn_about_stamps(
        node.name ~ ": its audit columns reach " ~ provenance.whole_row_config(node) ~ ". Set check_cols=['_row_hash']."
      ) %}
    {% endif %}
    {% for construct, stamped in provenance.constructs_reached_by_stamps(node).items() %}
      {% do provenance.warn_about_stamps(
        node.name ~ ': the audit columns of ' ~ stamped | unique | join(' and ') ~ ' reach ' ~ construct
        ~ ". Name the columns, or select from ({{ provenance.without_audit_columns(ref('" ~ stamped[0] ~ "')) }})."
      ) %}
    {% endfor %}
  {% endfor %}
{% endmacro %}


{# The part of a node's config, if any, that is about all of its columns, in words. #}
{% macro whole_row_config(node) %}
  {% if node.config.get('check_cols') == 'all' %}
    {% do return("check_cols='all', so every row will look changed in every run") %}
  {% elif (node.config.get('contract') or {}).get('enforced') and not provenance.has_stamps(node.columns)
    and not provenance.uses_audit_macro(node) %}
    {% do return('a contract that does not list them') %}
  {% endif %}
  {% do return(none) %}
{% endmacro %}


{# Each construct of a node that stamps reach, in words, with the stamped models that they come from. #}
{% macro constructs_reached_by_stamps(node) %}
  {% set re = modules.re %}
  {% set found = {} %}
  {% set config_construct = provenance.whole_row_config(node) %}
  {% set suspects = [(config_construct, [''], 1)] if config_construct else [] %}
  {% for text in provenance.node_outline(node).values() %}
    {% set selects = provenance.selects_of(text) %}
    {% set starred = provenance.flattened(selects | map(attribute='starred')) %}
    {% set operation = re.search('\\b(union(?! all\\b)|intersect|except)\\b', text) %}
    {% if operation %}
      {% do suspects.append(('`' ~ operation.group() ~ '`, where rows that differ only in their stamps no longer match', starred, 1)) %}
    {% endif %}
    {% for select in selects %}
      {% if select.distinct %}
        {% do suspects.append(('`select distinct *`, where rows that differ only in their stamps are all kept', select.starred, 1)) %}
      {% endif %}
      {% if select.natural %}
        {% do suspects.append(('`natural join`, which will join on them too', select.inputs, 2)) %}
      {% elif not (provenance.warehouse()['all_columns_but'] and provenance.uses_audit_macro(node)) %}
        {% do suspects.append(('one `*`, which repeats their names', select.starred, 2)) %}
      {% endif %}
    {% endfor %}
  {% endfor %}

  {% for construct, queries, least in suspects if queries | length >= least %}
    {% set sides = [] %}
    {% for query in queries if query != '?' %}
      {% do sides.append(provenance.reserved_columns_reaching(node, [query]).stamped) %}
    {% endfor %}
    {% if sides | select | list | length >= least %}
      {% do found.update({construct: found.get(construct, []) + provenance.flattened(sides)}) %}
    {% endif %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}
