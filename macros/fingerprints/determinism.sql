{#
  A build's `input_hashes`, and its `recipe_hash`: one hash of all that should decide its output.
  `own` is the table as it was, if the build added to it. There is no recipe if an input is unknown.
#}
{% macro recipe_of(build, inputs, read, own) %}
  {% set logic = provenance.logic_of(build.node) %}
  {# A parent's stamps are new in each run, and count as input only for code that names them. #}
  {% set names_stamps = modules.re.search(
    '(?i)\\b(' ~ provenance.reserved_column_names() | join('|') ~ ')\\b', [logic.code, logic.uses.values() | join(' ')] | join(' ')) %}

  {% set fingerprints = {own.dataset_fqn: own} if own else {} %}
  {% for input in inputs %}
    {% do fingerprints.update({input.fqn: read.get(input.fqn)}) %}
  {% endfor %}
  {% set hashes, ingredients = {}, {} %}
  {% for fqn, input in fingerprints.items() %}
    {% set is_known = input and not input.changed_during_run %}
    {% do hashes.update({fqn: input.content_hash if is_known else none}) %}
    {% do ingredients.update({fqn: [input.exact_hash if names_stamps else input.content_hash, input.shape]} if is_known else {}) %}
  {% endfor %}

  {# Snapshots and microbatch models follow the clock by design, and dbt keeps no checksum of a large seed. #}
  {% set should_repeat = build.row.resource_type == 'model' and build.node.config.get('incremental_strategy') != 'microbatch' %}
  {% set is_repeatable = should_repeat and none not in hashes.values() %}
  {% do return({
    'input_hashes': tojson(hashes, sort_keys=true),
    'recipe_hash': local_md5(tojson([logic.id, provenance.sql_of_any_run(build), ingredients], sort_keys=true)) if is_repeatable else none,
  }) %}
{% endmacro %}


{# The compiled SQL shows what variables and the target did to the logic. The run's own id, time and job are taken out. #}
{% macro sql_of_any_run(build) %}
  {% set start = run_started_at.strftime('%Y-%m-%d.%H:%M:%S') ~ '(\\.\\d+)?' %}
  {% set job = provenance.literal(provenance.job_name(build.node)) %}
  {% do return(modules.re.sub(start, '', provenance.storable_sql(build.node, build.sql) or '') | replace(invocation_id, '') | replace(job, '')) %}
{% endmacro %}


{# Warn of each build whose output is not that of the last build with the same recipe, and note that run in its row. #}
{% macro report_non_determinism(built) %}
  {% set comparable = built | selectattr('recipe_hash') | list %}
  {% if not comparable %}
    {% do return(none) %}
  {% endif %}
  {% set sql %}
    select recipe_hash, run_id, content_hash
    from (
      select recipe_hash, run_id, content_hash, row_number() over (partition by recipe_hash order by taken_at desc) as age
      from {{ provenance.table('fingerprints') }}
      where {{ provenance.is_among('recipe_hash', comparable | map(attribute='recipe_hash')) }}
    ) as earlier
    where age = 1
  {% endset %}
  {% set found = provenance.fetch(sql, 'look up earlier fingerprints') or [] %}
  {% set earlier = dict(zip(found | map(attribute='recipe_hash'), found)) %}
  {% for row in comparable if row.recipe_hash in earlier and earlier[row.recipe_hash].content_hash != row.content_hash %}
    {% do row.update({'differs_from_run_id': earlier[row.recipe_hash].run_id}) %}
    {% do provenance.warn(
      graph.nodes[row.node_id].name ~ ' is non-deterministic: the same inputs and logic gave different rows in run '
      ~ row.differs_from_run_id ~ '. Look for the clock, random values, ties in an order, or a table read without ref or source.') %}
  {% endfor %}
{% endmacro %}
