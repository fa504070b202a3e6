{#
  Lineage says which columns are personal (graph/personal_values.py), and it is not known yet when a build is measured.
  So the macros hand doubtful figures to Python. Where they cannot, any column below a personal tag may be personal.
#}

{# The lower-case names of a node's columns that may be personal for all that the macros know, with '*' for all.
   '?' says that lineage may lead further than dbt's graph: it is declared, or a source is a model's own table. #}
{% macro personal_columns(node) %}
  {% set known = provenance.kept_for_run('personal_columns', {}) %}
  {% set built = known.get('') or provenance.every_node().values() | map(attribute='relation_name') | select | map('lower') | list %}
  {% do known.update({'': built}) %}
  {% for ancestor in provenance.ancestors_first(node, known) %}
    {% set found = [] %}
    {% for parent_id in provenance.parent_ids(ancestor) %}
      {% do found.extend(known.get(parent_id, [])) %}
    {% endfor %}
    {# Most nodes have nothing in the places that `has_personal_tag` reads. #}
    {% set config = ancestor.get('config') or {} %}
    {% set is_labelled = ancestor.get('tags') or ancestor.get('meta') or ancestor.get('source_meta') or config.get('tags') or config.get('meta') %}
    {% set may_read_variables = 'var' in (ancestor.get('raw_code') or '') or (ancestor.get('depends_on') or {}).get('macros') or provenance.hooks_of(ancestor, 'post') %}
    {% set is_all = found | reject('eq', '?') | list or (is_labelled and provenance.has_personal_tag(ancestor))
      or (may_read_variables and provenance.reads_secret_number(ancestor)) %}
    {% set metas = ([ancestor] + (ancestor.get('columns') or {}).values() | list) | map(attribute='meta') | select %}
    {% set goes_further = found or metas | map(attribute='lineage') | select | list
      or (ancestor['resource_type'] == 'source' and (ancestor['relation_name'] or '') | lower in built) %}
    {% do known.update({ancestor['unique_id']: ['*'] if is_all else provenance.tagged_personal(ancestor) + (['?'] if goes_further else [])}) %}
  {% endfor %}
  {% do return(known[node['unique_id']]) %}
{% endmacro %}


{# The range of `id + salt` gives the salt away, also where a macro or a hook adds it. #}
{% macro reads_secret_number(node) %}
  {% set package = node['package_name'] %}
  {% set own = provenance.texts_in([node.get('raw_code'), provenance.hooks_of(node, 'post')]) | join('\n') %}
  {% set code = ([own] + provenance.macros_used(own, package).values() | list) | join('\n') %}
  {% for name in (provenance.variables_read(code, package) if 'var' in code else []) if provenance.is_secret_name(name) %}
    {% if modules.re.match('[-\\d.]+$', provenance.variable_value(name, package) | string) %}
      {% do return(true) %}
    {% endif %}
  {% endfor %}
  {% do return(false) %}
{% endmacro %}


{# The columns of which only nulls and distinct values are counted. #}
{% macro columns_without_values(node) %}
  {% do return(provenance.tagged_personal(node) if provenance.python_follows() else provenance.personal_columns(node)) %}
{% endmacro %}


{# Take out of the log's entries, for Python to write, the figures that only lineage can show to be harmless. #}
{% macro hand_over_figures(entries, answers) %}
  {% if not provenance.python_follows() %}
    {% do return(none) %}
  {% endif %}
  {% set tags = answers.get('reported_tags', []) | map(attribute='tag_name') | list %}
  {% set is_reported = tags and provenance.has_personal_tag({'tags': tags}) %}
  {% set ours, theirs = [], [] %}
  {% for row in entries['measurements'] %}
    {% set doubts = provenance.personal_columns(provenance.find_node(row['node_id'])) if row['sketches'] else none %}
    {% do (theirs if doubts is not none and (is_reported or '*' in doubts or '?' in doubts) else ours).append(row) %}
  {% endfor %}
  {% do provenance.run_state().update({'figures': {'measurements': theirs, 'column_profiles': entries['column_profiles']} }) %}
  {% do entries.update({'measurements': ours, 'column_profiles': []}) %}
{% endmacro %}


{# Whether Python records this run from inside dbt's process. Only then is the host known. #}
{% macro python_follows() %}
  {% do return(provenance.current_run().host is not none) %}
{% endmacro %}


{% macro tagged_personal(node) %}
  {% set names = [] %}
  {% for name, column in (node.get('columns') or {}).items() if provenance.has_personal_tag(column) %}
    {% do names.append(name | lower | replace('"', '') | replace('`', '')) %}
  {% endfor %}
  {% do return(names) %}
{% endmacro %}


{# The words are those of `is_personal` in graph/tags.py, and a test holds the two equal. #}
{% macro has_personal_tag(described) %}
  {% set personal = '(?i)(?<!non.)(?<!not.)(?<!no.)(?<![a-z])(pii|pci|phi|personal|sensitive|gdpr)(?![a-z])' %}
  {% for place in [described, described.get('config') or {}] %}
    {% set words = provenance.texts_in(place.get('tags')) %}
    {% for key, value in (place.get('source_meta') or {}).items() | list + (place.get('meta') or {}).items() | list if value %}
      {% do words.extend(provenance.texts_in(value) if key in ['business_term', 'business_terms'] else [key | string]) %}
      {% do words.extend(provenance.texts_in(value.get('terms')) if key == 'provenance' and value is mapping else []) %}
    {% endfor %}
    {% if words and modules.re.search(personal, words | join('\n\n')) %}
      {% do return(true) %}
    {% endif %}
  {% endfor %}
  {% do return(false) %}
{% endmacro %}
