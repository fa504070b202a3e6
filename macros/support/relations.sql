{# By node id, what `list_relations` says of those of the nodes that exist. `suffix` is added to each name. #}
{% macro relations_of(nodes, suffix='') %}
  {% set by_database = {} %}
  {% for node in nodes if not provenance.is_read_from_file(node) %}
    {% do by_database.update({} if (node['database'] or '') in by_database else {node['database'] or '': []}) %}
    {% do by_database[node['database'] or ''].append(node) %}
  {% endfor %}

  {% set home = (target.get('database') or '') | lower %}
  {% set found = {} %}
  {% for database, there in by_database.items() if provenance.warehouse()['other_databases'] or database | lower == home %}
    {% set state = provenance.run_state() %}
    {% set is_listed = not suffix and 'listing' in state.get('answers', {}) and not there | rejectattr('relation_name', 'in', state['listed']) | list %}
    {% set listing = state['answers']['listing'] if is_listed else provenance.for_warehouse('list_relations')(database or none, provenance.names_by_schema(there, suffix)) %}
    {# Of names that differ only by case, the one that is written as in the project counts. #}
    {% set exact, folded = {}, {} %}
    {% for relation in listing or [] %}
      {% set name = relation['schema_name'] ~ '.' ~ relation['relation_name'] %}
      {% do exact.update({name: relation}) %}
      {% do folded.update({name | lower: none if name | lower in folded and folded[name | lower] != relation else relation}) %}
    {% endfor %}
    {% for node in there %}
      {% set name = node['schema'] ~ '.' ~ (node['identifier'] or node['alias']) ~ suffix %}
      {% set is_quoted = adapter.quote(node['identifier'] or node['alias']) in (node['relation_name'] or '') %}
      {% set relation = (exact.get(name) if is_quoted else none) or folded.get(name | lower) %}
      {% do found.update({node['unique_id']: relation} if relation else {}) %}
    {% endfor %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{% macro names_by_schema(nodes, suffix='') %}
  {% set names = {} %}
  {% for node in nodes %}
    {% do names.update({} if node['schema'] in names else {node['schema']: []}) %}
    {% do names[node['schema']].append((node['identifier'] or node['alias']) ~ suffix) %}
  {% endfor %}
  {% do return(names) %}
{% endmacro %}


{# The relation of a node or of its `defer_relation`, quoted as dbt quotes it. #}
{% macro relation_of_node(place, suffix='') %}
  {% set parts = {'database': place['database'], 'schema': place['schema'], 'identifier': place['identifier'] or place['alias']} %}
  {% set quoted = {} %}
  {% for part, name in parts.items() %}
    {% do quoted.update({part: adapter.quote(name or '') in (place['relation_name'] or '')}) %}
  {% endfor %}
  {% do return(api.Relation.create(parts.database, parts.schema, parts.identifier ~ suffix).quote(quoted.database, quoted.schema, quoted.identifier)) %}
{% endmacro %}


{# A source with an `external_location` is read from its files, and no catalog lists those. #}
{% macro is_read_from_file(node) %}
  {% do return(provenance.warehouse()['reads_files'] and modules.re.match("\\s*(?:'|[\\w.]*\\s*\\()", node['relation_name'] or '') is not none) %}
{% endmacro %}
