{#
  Those relations that exist in one database, of the names that `wanted` lists for each schema. None if the warehouse
  refuses. Each has its `schema_name`, `relation_name`, `row_count` if that is free, and `kind`: `table` for one that
  the warehouse stores itself and we may read, `external` for one whose files are elsewhere, `view`, or `other`.
#}
{% macro default__list_relations(database, wanted) %}
  {% if provenance.warehouse()['catalog'] %}
    {% do return(provenance.fetch(provenance.catalog_query(database, wanted), 'list the tables of ' ~ wanted | join(', '))) %}
  {% endif %}
  {% do return(provenance.cached_relations(database, wanted)) %}
{% endmacro %}


{# A catalog is quick to search only by a schema's exact name, so we ask for each case that it may have. #}
{% macro catalog_query(database, wanted) %}
  {% set schemas, names = [], [] %}
  {% for schema, in_schema in wanted.items() %}
    {% do schemas.extend([schema, schema | lower, schema | upper]) %}
    {% do names.extend(in_schema | map('lower') | list) %}
  {% endfor %}
  select * from ({{ provenance.spelled('catalog', provenance.name_as_configured(database or '', 'database')) }}) as listed
  where {{ provenance.is_among('schema_name', schemas) }} and {{ provenance.narrowed_to('lower(relation_name)', names) }}
  {%- if database %} and lower(database_name) = {{ provenance.literal(database | lower) }}{% endif %}
{% endmacro %}


{# dbt raises an error over a name that differs from the one asked for only by case. #}
{% macro cached_relations(database, wanted) %}
  {% set found = [] %}
  {% for schema, names in wanted.items() %}
    {% for name in names %}
      {% set relation = provenance.try_macro(provenance.cached_relation, [database, schema, name]).value %}
      {% if relation %}
        {% do found.append({
          'schema_name': schema, 'relation_name': relation.identifier, 'row_count': none, 'relation': relation,
          'kind': 'table' if relation.is_table else 'view' if relation.is_view else 'other',
        }) %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{% macro cached_relation(database, schema, name) %}
  {% do return(adapter.get_relation(database, schema, name)) %}
{% endmacro %}


{# By node id, for those of the nodes that are tables which we may read: the `name` as SQL, and an `estimate` of the rows. #}
{% macro default__describe_tables(nodes) %}
  {% set tables = {} %}
  {% set relations = provenance.relations_of(nodes) %}
  {% for node in nodes if node['unique_id'] in relations %}
    {% set relation = relations[node['unique_id']] %}
    {# What dbt builds is the project's own, wherever its files are. #}
    {% if relation['kind'] == 'table' or (relation['kind'] == 'external' and not node['unique_id'].startswith('source.')) %}
      {% do tables.update({node['unique_id']: {'name': node['relation_name'], 'estimate': relation['row_count'], 'bytes': (relation.get('bytes') or 0) | int}}) %}
    {% endif %}
  {% endfor %}
  {% do return(tables) %}
{% endmacro %}


{# A question whose answer spares `relations_of` its own, for those of the nodes that are in the target's database. #}
{% macro default__listing_question(nodes) %}
  {% set database = target.get('database') or '' %}
  {% set here = [] %}
  {% for node in nodes if (node['database'] or '') | lower == database | lower %}
    {% do here.append(node) %}
  {% endfor %}
  {% if not here or not provenance.warehouse()['catalog'] %}
    {% do return({}) %}
  {% endif %}
  {% do provenance.run_state().update({'listed': dict(zip(here | map(attribute='relation_name'), here | map(attribute='unique_id')))}) %}
  {% do return({'listing': {
    'columns': {'schema_name': 'text', 'relation_name': 'text', 'kind': 'text', 'row_count': 'integer'},
    'sql': provenance.catalog_query(database, provenance.names_by_schema(here)),
  }}) %}
{% endmacro %}


{# An estimate for a table that has none and may be too large to count. #}
{% macro default__sample_row_count(table) %}
  {% do return(none) %}
{% endmacro %}


{% macro default__typed_columns_of(relations) %}
  {% set found = [] %}
  {% for relation in relations %}
    {% set columns = adapter.get_columns_in_relation(relation) %}
    {% do found.append(dict(zip(columns | map(attribute='name'), columns | map(attribute='dtype')))) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}
