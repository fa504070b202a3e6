"""A project with values planted in its data, environment, vars and profile, and a search for them."""

import base64
import gzip
import hashlib
import re
import zlib

import duckdb

ENVIRONMENT = {
    "ENCRYPTION_KEY": "canary-key-7f3k",
    "PII_SALT": "qzv",
    "CRM_PWD": "it's canarypwd",
    "CRM_URL": "postgres://crm:canaryurl@crm.invalid/db",
    "HASH_SALT": "80417733",
    "TENANT_EU": "canarytenant",
    "IN_A_MACRO": "canarymacro",
    "IN_A_VAR": "canarynested",
    "IN_A_HEADER": "canaryheader",
    "IN_YAML": "canaryyaml",
    "DAY": "2024-03-04",
    "PROVENANCE_PG_PASSWORD": "canaryprofile",
    "DBT_ENV_SECRET_KEY": "canarysecret",
    "DBT_CLOUD_RUN_ID": "first-run",
}
VARS = "{pepper: canarypepper, keys: {eu: [canarylist]}, top: 2}"

# Any form of a planted value: cut up, in another case, hashed, or a personal column's range or mean.
_DIGEST = hashlib.md5(ENVIRONMENT["ENCRYPTION_KEY"].encode(), usedforsecurity=False).hexdigest()
_FOUND = re.compile(
    rf"(?i).{{0,60}}(?:canary|yranac|\bqzv|80417733|\b77700[1-9]|{_DIGEST}|\b1971\b).{{0,40}}"
)

FILES = {
    "macros/keyed.sql": """
        {% macro keyed(column) %}md5({{ column }} || '{{ env_var("IN_A_MACRO") }}'){% endmacro %}
    """,
    "models/schema.yml": """
        sources:
          - name: raw
            tables:
              - name: people
                columns:
                  - {name: salary, config: {tags: [pii]}}
                  - {name: born, config: {meta: {contains_pii: true}}}
        models:
          - name: keys
            description: "Sent to {{ env_var('IN_YAML') }}"
            config:
              meta: {address: "{{ env_var('IN_YAML') }}"}
    """,
    "models/keys.sql": """
        {{ config(materialized='table') }}
        {{ config(post_hook="update {{ this }} set peppered = '{{ var('pepper') }}' || id") }}
        -- For the café, with {{ env_var('ENCRYPTION_KEY') }}
        {% set url = env_var('CRM_URL') %}
        select
            id,
            md5(email || '{{ env_var('ENCRYPTION_KEY') }}') as keyed,
            md5(email || '{{ env_var('PII_SALT') }}') as salted,
            id + {{ env_var('HASH_SALT') }} as shifted,
            email || '{{ var('pepper') }}' as peppered,
            '{{ env_var('CRM_PWD') | replace("'", "''") }}' as escaped,
            '{{ url }}' as url,
            '{{ url.split('@')[0].split(':')[2] | upper }}' as cut,
            '{{ env_var('ENCRYPTION_KEY')[::-1] }}' as reversed,
            '{{ local_md5(env_var('ENCRYPTION_KEY')) }}' as hashed,
            '{{ var('keys').eu[0] }}' as listed,
            '{{ var('nested') }}' as nested,
            '{{ env_var('PROVENANCE_PG_PASSWORD') }}' as profile,
            'written by hand' as own,
            cast('{{ env_var('DAY') }}' as date) as day
        from {{ source('raw', 'people') }}
    """,
    "models/indirect.sql": """
        select {{ keyed('email') }} as keyed, '{{ env_var('TENANT_' ~ 'EU') }}' as tenant
        from {{ source('raw', 'people') }}
    """,
    "models/top.sql": """
        {{ config(materialized='table') }}
        -- naïve 日本語 😀
        select id, '{{ var('region') }}' as region, '{{ target.name }}' as target_name
        from {{ source('raw', 'people') }} where id <= {{ var('top', 1) }}
    """,
    "models/moved.sql": """
        {{ config(materialized='table') }}
        select {{ env_var('HASH_SALT') }} as shifted
    """,
    "models/moved_in_steps.sql": """
        {{ config(materialized='table') }}
        with moved as (select 1 + {{ env_var('HASH_SALT') }} as shifted)
        select shifted - 1 as again from moved
    """,
    "models/untaken.sql": """
        select {{ var('scoped') }} as n
        {% if var('scoped') > 5 %}from ({{ var('gone') }}){% endif %}
    """,
    "models/stamped.sql": """
        select '{{ invocation_id }}' as run, '{{ run_started_at }}' as started, '{{ var('run') }}' as also,
            '{{ env_var('DBT_CLOUD_RUN_ID') }}' as job
    """,
    "models/paid.sql": """
        {{ config(materialized='table') }}
        select id, salary pay, born birthday from {{ source('raw', 'people') }}
    """,
    "models/united.sql": """
        {{ config(materialized='table') }}
        select id, id as figure from {{ ref('paid') }} union all select id, pay from {{ ref('paid') }}
    """,
    "models/unparsed.sql": """
        {{ config(materialized='table') }}
        select
        {% if target.type == 'duckdb' %}strptime(email, '%Y'){% else %}cast(email as date){% endif %} as day
        from {{ source('raw', 'people') }}
    """,
    "models/raised.sql": """
        {{ config(materialized='table') }}
        select
        {% if target.type == 'duckdb' %}error('bad ' || name)
        {% else %}raw.refuse('bad ' || name){% endif %} as x
        from {{ source('raw', 'people') }}
    """,
    "models/miscast.sql": """
        {{ config(materialized='table') }}
        select cast('{{ env_var('ENCRYPTION_KEY') | upper }}' as integer) as n
    """,
    "models/angry.sql": """
        {% if execute %}
          {% set found = run_query('select max(email) from ' ~ source('raw', 'people')) %}
          {{ exceptions.raise_compiler_error('No good: ' ~ found.rows[0][0]) }}
        {% endif %}
        select 1 as id from {{ source('raw', 'people') }}
    """,
    "models/fetched.sql": """
        {{ config(materialized='table') }}
        {% set query = "select email, '555-' || salary from " ~ source('raw', 'people') ~ " where id < 3" %}
        select id from {{ source('raw', 'people') }} where email not in (
          {% for row in (run_query(query).rows if execute else []) %}
            '{{ row[0] }}', '{{ row[1] }}',
          {% endfor %}'nobody'
        )
    """,
    "models/named.sql": "select id, name from {{ source('raw', 'people') }}",
    "tests/failing.sql": "select id from {{ ref('named') }} where cast(name as integer) = 1",
}


def plant(project, **settings):
    project.env.update(ENVIRONMENT)
    project.write(FILES)
    project.configure(
        vars={
            "region": "emea",
            "nested": "{{ env_var('IN_A_VAR') }}",
            "run": "{{ invocation_id }}",
            "gone": "{{ ref('gone') }}",
            "scoped": 1,
            "shop": {"scoped": 2},
        },
        models={"shop": {"indirect": {"+sql_header": "select '{{ env_var('IN_A_HEADER') }}';"}}},
    )
    project.settings(measure="columns", **settings)
    if project.warehouse.name == "duckdb":
        # dbt v2 has an older DuckDB than ours.
        duckdb.connect(
            str(project.warehouse.path), config={"storage_compatibility_version": "v1.4.0"}
        ).close()
    project.warehouse.query("""
        create schema raw;
        create table raw.people (id integer, name text, email text, salary integer, born date);
        insert into raw.people values
            (1, 'Table Canary of the Value', 'one@canary.example', 777001, '1971-02-03'),
            (2, 'Table Canary of the Value', 'two@canary.example', 777003, '1971-02-05'),
            (3, null, null, null, null)
    """)
    if project.warehouse.name == "postgres":
        project.warehouse.query("""
            create function raw.refuse(why text) returns integer language plpgsql
            as 'begin raise exception using message = why; end'
        """)
    return project


def leaks_in(text):
    return [found[0] for found in _FOUND.finditer(text)]


def text_of(file):
    """With what is compressed in it, whole or as a page's packs."""
    content = file.read_bytes()
    parts = [content]
    for packed in re.findall(rb"H4sI[A-Za-z0-9+/=]{20,}", content):
        parts.append(gzip.decompress(base64.b64decode(packed)))
    for start in re.finditer(rb"\x78[\x01\x5e\x9c\xda]|\x1f\x8b\x08", content):
        try:
            parts.append(zlib.decompressobj(wbits=47).decompress(content[start.start() :]))
        except zlib.error:
            continue
    return b"\n".join(parts).decode(errors="replace")
