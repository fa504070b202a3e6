{% macro select_stamped(business, stamps, rows) -%}
select
  {%- for column in business %}
  {{ column }},
  {%- endfor %}
  {%- for name, value in stamps.items() %}
  {{ value }} as {{ name }}{{ ',' if not loop.last }}
  {%- endfor %}
from {{ rows }}
{%- endmacro %}


{% macro default__select_restamped(alias, rows, stamps, previous, copies) %}
  {% do exceptions.raise_compiler_error(
    'provenance.with_audit_columns in ' ~ model.name ~ ": a parent's audit columns may reach " ~ alias
    ~ ', and ' ~ adapter.type() ~ ' cannot leave them out. Name the business columns with columns=[...].'
  ) %}
{% endmacro %}


{% macro duckdb__select_restamped(alias, rows, stamps, previous, copies) %}
  {% set dropped = stamps | list + copies + previous.columns %}
  {% do return(provenance.select_stamped([provenance.duckdb_columns_without(dropped)], stamps, rows ~ previous.join)) %}
{% endmacro %}


{% macro duckdb_columns_without(names) -%}
  columns(lambda name: lower(name) not in ({{ provenance.literals(names) | join(', ') }}))
{%- endmacro %}


{#
  Postgres cannot leave a column out of `*`. The natural join adds whichever stamps the row lacks, and
  `jsonb_populate_record` overwrites them. The empty side of the union tells Postgres the record's shape.
#}
{% macro postgres__select_restamped(alias, rows, stamps, previous, copies) -%}
{%- if target.type == 'redshift' %}
  {%- do provenance.default__select_restamped(alias, rows, stamps, previous, copies) %}
{%- endif -%}
select (restamped.fields).*
from (
  select * from {{ rows }} natural left join (
    select
    {%- for name in stamps %}
      cast(null as {{ provenance.reserved_column_types()[name] }}) as {{ name }}{{ ',' if not loop.last }}
    {%- endfor %}
    where false
  ) as missing
) as {{ alias }}{{ previous.join }}
cross join lateral (
  select shape as fields from (select {{ alias }}.*) as shape where false
  union all
  select jsonb_populate_record({{ alias }}.*, jsonb_build_object(
    {%- for name, value in stamps.items() %}
    '{{ name }}', {{ value }}{{ ',' if not loop.last }}
    {%- endfor %}
  ))
) as restamped
{%- endmacro %}
