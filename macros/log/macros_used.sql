{#
  The source of each macro that some code reaches, by id, apart from dbt's and ours.
  `depends_on.macros` will not do: dbt adds to it as a node runs, and misses branches under `execute`.
  dbt v2 shows no macro's source, so none is found there.
#}
{% macro macros_used(code, package) %}
  {% set known = provenance.kept_for_run('macro_calls in ' ~ package, {}) %}
  {% set used = {} %}
  {% set pending = provenance.macros_called(code, package, known) %}
  {% for _ in provenance.while_loop() %}
    {% if not pending %}
      {% do return(used) %}
    {% endif %}
    {% set home, name = pending.pop(0) %}
    {% set macro = context[home][name].macro %}
    {% set id = macro.unique_id %}
    {% if id not in used %}
      {% do used.update({id: macro.macro_sql | replace('\r\n', '\n')}) %}
      {% if id not in known %}
        {% do known.update({id: provenance.macros_called(macro.macro_sql, package, known, home)}) %}
      {% endif %}
      {% do pending.extend(known[id]) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{#
  The [package, name] of each macro that code calls or dispatches to, found as dbt would find it.
  Every SQL function looks like a call, so what each name comes to is kept in `known`.
#}
{% macro macros_called(code, package, known, home=none) %}
  {% if adapter.config is not defined %}
    {% do return([]) %}
  {% endif %}
  {% set re = modules['re'] %}
  {% set code = re['sub']('(?s)\\{#.*?#\\}', '', code) if '{#' in code else code %}
  {% set found = [] %}
  {% set calls = set(re['findall']('\\b((?:\\w+\\.)?\\w+)\\s*(?:\\(|-?%\\})', code)) %}
  {% for call in calls if call not in known or known[call] %}
    {% if call not in known %}
      {% do known.update({call: provenance.macros_behind(call, package)}) %}
    {% endif %}
    {% do found.extend(known[call]) %}
  {% endfor %}
  {% do found.extend(provenance.macros_dispatched(code, home or package)) if 'dispatch(' in code %}
  {% do return(found | sort(case_sensitive=true)) %}
{% endmacro %}


{% macro macros_dispatched(code, package) %}
  {% set found = [] %}
  {% for name, namespace in modules.re.findall('dispatch\\(\\s*(?:macro_name\\s*=\\s*)?["\'](\\w+)["\'](?:[^)"\']*["\'](\\w+))?', code) %}
    {% set order = adapter.config.get_macro_search_order(namespace) if namespace %}
    {% do found.extend(provenance.first_macro(order or [project_name, namespace or package], name, dispatched=true)) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{# What `name` or `qualifier.name` calls. The project may override the implementation behind one of dbt's own macros. #}
{% macro macros_behind(call, package) %}
  {% set qualifier, _, name = call.rpartition('.') %}
  {% set is_dbts = qualifier == 'dbt' or (not qualifier and name in dbt) %}
  {% do return(provenance.first_macro([qualifier] if qualifier else [package, project_name], name)
    + (provenance.first_macro([project_name], name, dispatched=true) if is_dbts else [])) %}
{% endmacro %}


{# A list of the first [package, name] that is a macro, or an empty one. #}
{% macro first_macro(packages, name, dispatched=false) %}
  {% set parent = provenance.warehouse()['like'] %}
  {% for package in packages if package not in ['dbt', 'provenance'] and context[package] is mapping %}
    {% for prefix in ([target.type, parent, 'default'] | select if dispatched else ['']) %}
      {% set spelled = prefix ~ '__' ~ name if prefix else name %}
      {% if spelled in context[package] and context[package][spelled].macro is defined %}
        {% do return([[package, spelled]]) %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {% do return([]) %}
{% endmacro %}


{# Whether a node calls a macro of the project or of a package under dbt v2, which shows no macro's source. #}
{% macro calls_unseen_macros(node) %}
  {% for id in ((node.get('depends_on') or {}).get('macros') or [] if adapter.config is not defined else []) %}
    {% if id.split('.')[1] not in ['dbt', 'dbt_' ~ target.type, 'provenance'] %}
      {% do return(true) %}
    {% endif %}
  {% endfor %}
  {% do return(false) %}
{% endmacro %}
