{#
  A verdict is a condition with what was `observed`, a `message`, and a `status` as in pipeline_audit:
  `pass`, `warn`, or `fail` for a breach that blocks.
#}

{#
  The verdicts of a watch's conditions, or of those given, on its dataset or on the rows of it that `filter` keeps.
  If the dataset cannot be read, a gate fails its model. After the run that is only a warning.
#}
{% macro judge(watch, conditions=none, filter=none, after_run=false) %}
  {% set node = provenance.find_node(watch.node_id) %}
  {% set dataset, types = provenance.dataset_to_judge(node if watch.dataset_fqn == provenance.fqn(node) else node.defer_relation) %}
  {% if not types %}
    {% do return([]) %}
  {% endif %}
  {% set dataset = '(select * from ' ~ dataset ~ ' where ' ~ filter ~ ') as batch' if filter else dataset %}
  {% set history = provenance.policy_history().get(watch.key, {}) %}
  {% set verdicts = [] %}
  {% for measured in provenance.measure_conditions(conditions or watch.conditions, node, dataset, types, after_run) %}
    {% do verdicts.append(provenance.verdict_on(measured, history)) %}
  {% endfor %}
  {% do return(verdicts) %}
{% endmacro %}


{# A node's data as SQL, and its columns. There are none if it does not exist, which its readers will report. #}
{% macro dataset_to_judge(node) %}
  {% set relation = provenance.relation_of_node(node) %}
  {% set types = provenance.typed_columns(relation) %}
  {% if types or not provenance.is_read_from_file(node) %}
    {% do return([relation | string, types]) %}
  {% endif %}
  {% set described = provenance.query_rows('describe select * from ' ~ node.relation_name) %}
  {% do return([node.relation_name, dict(zip(described | map(attribute='column_name'), described | map(attribute='column_type')))]) %}
{% endmacro %}


{% macro verdict_on(measured, history) %}
  {% set acceptance = history.get('acceptance') %}
  {% set is_accepted = acceptance and (acceptance.checks is none or measured.check_id in acceptance.checks) %}
  {# What was accepted is the row count of the rejected build, and not whatever comes next. #}
  {% set is_rebased = is_accepted and measured.metric == 'row_count_change' and acceptance.row_count is not none %}
  {% set observations = provenance.observe(measured, acceptance.row_count if is_rebased else history.get('row_count')) %}

  {% set breaches = [] %}
  {% for one in observations if one.get('is_breach') or (one.observed is not none and provenance.condition_holds(measured, one.observed)) %}
    {% do breaches.append(one) %}
  {% endfor %}
  {% set shown = (breaches or observations)[0] %}
  {% set others = breaches[1:] | map(attribute='column') | list %}
  {% set message = shown.message ~ (', and likewise ' ~ others | join(', ') | truncate(200) if others else '') %}
  {% set is_waived = is_accepted and not is_rebased %}

  {% do return({
    'check_id': measured.check_id, 'policy_node_id': measured.policy_node_id, 'metric': measured.metric,
    'condition': measured.condition, 'action': measured.action, 'alert_channel': measured.alert_channel,
    'status': 'pass' if is_waived or not breaches else 'fail' if measured.action == 'block' else 'warn',
    'column': shown.get('column') or none,
    'columns': breaches | map(attribute='column') | select | list,
    'observed': shown.observed,
    'failures': shown.get('failures'),
    'row_count': measured.row_count,
    'accepted_by': acceptance.actor or 'a user' if is_accepted and (breaches or is_rebased) else none,
    'message': message ~ ', which breaches ' ~ measured.condition if breaches else message,
    'checked_at': provenance.utc(),
  }) %}
{% endmacro %}


{# What a condition's metric comes to, for each column that it covers, the greatest first. #}
{% macro observe(measured, baseline) %}
  {% set rows = measured.row_count %}
  {% set count = '{:,}'.format %}
  {% if measured.problem %}
    {% do return([{'observed': none, 'is_breach': true, 'message': measured.problem}]) %}
  {% elif measured.metric == 'freshness' %}
    {% do return(provenance.observe_freshness(measured.figures)) %}
  {% elif measured.metric == 'row_count' %}
    {% do return([{'observed': rows, 'message': 'row_count is ' ~ count(rows)}]) %}
  {% elif measured.metric == 'row_count_change' and baseline is none %}
    {% do return([{'observed': none, 'message': 'row_count is ' ~ count(rows) ~ ', with no earlier count to compare'}]) %}
  {% elif measured.metric == 'row_count_change' %}
    {% set change = (rows - baseline) / [baseline, 1] | max %}
    {% do return([{'observed': change, 'message':
      'row_count went from ' ~ count(baseline) ~ ' to ' ~ count(rows) ~ ' (' ~ '{:+.1%}'.format(change) ~ ')'}]) %}
  {% endif %}

  {% set observations = [] %}
  {% for column, bad in measured.figures | dictsort(by='value', reverse=true) %}
    {% set rate = bad / rows if rows else 0 %}
    {% do observations.append({
      'column': column, 'observed': rate if rows else none, 'failures': bad | int,
      'message': measured.metric ~ (' of ' ~ column if column else '') ~ ' is ' ~ '{:.3g}%'.format(rate * 100)
        ~ ' (' ~ count(bad | int) ~ ' of ' ~ count(rows) ~ ' rows)',
    }) %}
  {% endfor %}
  {% do return(observations) %}
{% endmacro %}


{# The age of the newest time in any of the columns, in seconds. #}
{% macro observe_freshness(figures) %}
  {% set known = figures.items() | rejectattr(1, 'none') | list %}
  {% if not known %}
    {% set column = figures | first %}
    {% do return([{'column': column, 'observed': none, 'is_breach': true, 'message': column ~ ' holds no time at all'}]) %}
  {% endif %}
  {% set column, newest = known | max(attribute=1) %}
  {% set age = [0, modules.datetime.datetime.now(modules.pytz.utc).timestamp() - newest] | max | round %}
  {% set unit, seconds = ['days', 86400] if age >= 172800 else ['hours', 3600] if age >= 7200 else ['minutes', 60] %}
  {% do return([{'column': column, 'observed': age, 'message':
    'the newest ' ~ column ~ ' is ' ~ '{:,.1f}'.format(age / seconds) ~ ' ' ~ unit ~ ' old'}]) %}
{% endmacro %}
