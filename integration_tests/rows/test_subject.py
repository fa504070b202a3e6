import pytest

from integration_tests.log.shop import everything_stored
from integration_tests.rows.shop import answer, load, run

pytestmark = pytest.mark.slow

TABLE = "{{ config(materialized='table') }} "
KEPT_TABLE = "{{ config(materialized='table', meta={'provenance': {'keep': 1}}) }} "
MODELS = {
    "paid": TABLE
    + """with p as (select * from {{ source('raw', 'payments') }})
         select p.id as payment_id, cents from p join {{ ref('orders') }} using (order_id)""",
    "audience": TABLE + "select md5('salt' || email) as token from {{ ref('stg_customers') }}",
    "domains": KEPT_TABLE
    + "select '***@' || split_part(email, '@', 2) as masked from {{ ref('stg_customers') }}",
    "daily": TABLE + "select day, sum(amount) as revenue from {{ ref('orders') }} group by day",
    "located": """select c.customer_id, k.name from {{ ref('stg_customers') }} as c
                  join {{ source('raw', 'countries') }} as k on k.code = c.country""",
    "referrals": """select b.customer_id from {{ ref('stg_customers') }} as a
                    join {{ ref('stg_customers') }} as b on b.referred_by = a.customer_id""",
    "parties": """select id as party_id from {{ source('raw', 'customers') }}
                  union all select id from {{ source('raw', 'suppliers') }}""",
    "numbered": TABLE
    + "select 100 + row_number() over (order by id) as person_key, id from {{ source('raw', 'customers') }}",
    "names": TABLE
    + """with a as (select upper(name) as big from {{ source('raw', 'customers') }})
         select trim(big) as who from a""",
    "stamped": TABLE
    + """with final as (select customer_id from {{ ref('stg_customers') }})
         {{ provenance.with_audit_columns('final') }}""",
    "numbers": TABLE + "select person_key from {{ ref('numbered') }}",
}
EXPOSURE = """
    exposures:
      - {name: board, type: dashboard, owner: {name: Finance}, depends_on: ["ref('daily')"]}
"""
EMAIL = "ada@example.com"


@pytest.fixture(scope="module")
def shop(make_project):
    project = make_project("duckdb")
    load(project)
    project.write(
        {f"models/{name}.sql": sql for name, sql in MODELS.items()} | {"models/board.yml": EXPOSURE}
    )
    project.dbt("build")
    return project


@pytest.fixture(scope="module")
def found(shop):
    return answer(shop, "subject", "raw.customers.email", EMAIL)


def by_name(entries, field):
    return {entry["name"].partition(" by run")[0]: entry[field] for entry in entries}


def test_rows_are_found_under_other_names_through_joins_and_in_hashes_and_copies(found):
    assert by_name(found["datasets"], "row_count") == {
        **dict.fromkeys(["raw.customers", "stg_customers", "customers", "customers as built", "located"], 1),
        **dict.fromkeys(["customer_history", "versions", "audience", "numbered", "numbers"], 1),
        **dict.fromkeys(["names", "stamped"], 1),
        **dict.fromkeys(["raw.orders", "orders", "raw.payments", "paid"], 2),
    }
    assert [one["name"] for one in found["datasets"] if not one["is_certain"]] == ["names"]
    assert [row["id"] for row in by_name(found["datasets"], "rows")["raw.payments"]] == [2, 3]


def test_it_says_where_it_cannot_follow(found):
    reasons = by_name(found["cannot_follow"], "reason")
    assert "no key" in reasons["daily"]
    assert "no key" in reasons["domains"]
    assert "no key" in reasons["domains as built"]
    assert "mixes" in reasons["parties"]
    assert "not known to be a key" in reasons["raw.countries"]
    assert "other people's rows" in reasons["stg_customers"]
    assert "outside the warehouse" in reasons["board"]
    assert not {"orders", "stamped", "customer_history", "audience"} & set(reasons)


def test_the_value_is_in_no_statement_no_file_and_no_table_of_ours(shop, found):
    assert EMAIL not in str(found["plan"]).lower()
    output = run(shop, "subject", "raw.customers.email", "--limit", "0", stdin=f"\ufeff{EMAIL}\r\n")
    assert "raw.payments (source): 2 rows" in output
    assert EMAIL not in output.lower()
    files = [
        path for folder in ("logs", "target") for path in (shop.folder / folder).rglob("*") if path.is_file()
    ]
    assert shop.folder / "logs/dbt.log" in files
    assert not [path for path in files if EMAIL.encode() in path.read_bytes().lower()]
    assert EMAIL not in everything_stored(shop).lower()
    assert shop.warehouse.value("select count(*) from lineage.actions") == 0


def test_a_value_that_nobody_has_gives_no_plan(shop):
    found = answer(shop, "subject", "raw.customers.id", "1' or '1' = '1")
    assert (found["datasets"], found["plan"]) == ([], [])
    assert found["is_clear"]


def test_a_whole_dataset_is_refused(shop):
    assert "Name a column" in run(shop, "subject", "raw.customers", "1", code=2)


def test_following_the_plan_erases_the_person_and_nobody_else(shop, found):
    order = list(by_name(found["plan"], "action"))
    assert order[:3] == ["raw.payments", "raw.orders", "raw.customers"]
    assert order.index("orders") < order.index("customers") < order.index("customers as built")
    commands = [step["command"] for step in found["plan"] if step["command"]]
    for sql in (command for command in commands if not command.startswith("dbt")):
        shop.warehouse.query(sql)
    shop.dbt("run", "--select", *(command.split()[-1] for command in commands if command.startswith("dbt")))
    after = answer(shop, "subject", "raw.customers.id", "1")
    # A supplier has the same id.
    assert (after["datasets"], set(by_name(after["cannot_follow"], "reason"))) == ([], {"parties"})
    assert answer(shop, "subject", "raw.customers.email", EMAIL)["is_clear"]
    assert shop.warehouse.rows("select payment_id from analytics.paid") == [(1,)]
    assert shop.warehouse.rows("select id from analytics.customer_history order by id") == [(2,), (3,)]
    assert shop.warehouse.value("select count(*) from analytics.audience") == 2


@pytest.fixture(scope="module")
def from_files(make_project):
    project = make_project("duckdb")
    file = project.folder / "people.csv"
    file.write_text(f"id,email\n1,{EMAIL}\n2,alan@example.com\n")
    project.warehouse.query(
        f"create schema raw; create table raw.members as from '{file}';"
        "create table raw.visits as select 1 as visitor"
    )
    members, people, guests, visits = (
        f"{{{{ source('raw', '{name}') }}}}" for name in ("members", "people", "guests", "visits")
    )
    hashed = "select md5('salt' || {}) as token from {}"
    project.write(
        {
            "models/sources.yml": f"""
                sources:
                  - name: raw
                    tables:
                      - name: members
                      - name: visits
                      - name: people
                        config: {{meta: {{external_location: "{file}"}}}}
                        columns: [{{name: email, config: {{tags: [pii]}}}}]
                      - name: guests
                        config: {{meta: {{external_location: "read_csv('{file}')"}}}}
            """,
            "models/of_members.sql": hashed.format(f"{members}.email", members),
            "models/of_people.sql": hashed.format("email", people),
            "models/of_guests.sql": hashed.format("email", guests),
            "models/visited.sql": f"select count(*) as n from {people} p join {visits} v on v.visitor = p.id",
        }
    )
    project.dbt("run")
    return project


@pytest.mark.parametrize("name", ["members", "people", "guests"])
def test_a_hash_is_found_however_its_model_names_the_source(from_files, name):
    found = answer(from_files, "subject", f"raw.{name}.email", EMAIL)
    assert by_name(found["datasets"], "row_count")[f"of_{name}"] == 1


def test_a_file_is_followed_by_its_own_key_and_the_plan_has_no_sql_for_it(from_files):
    found = answer(from_files, "subject", "raw.people.email", EMAIL)
    rows = by_name(found["datasets"], "rows")
    assert (rows["raw.people"], rows["raw.visits"]) == ([{"id": 1, "email": EMAIL}], [{"visitor": 1}])
    commands = by_name(found["plan"], "command")
    assert (commands["raw.people"], commands["raw.visits"][:6]) == (None, "DELETE")


def test_a_masked_view_of_a_file_reads_the_file(from_files):
    from_files.warehouse.query(run(from_files, "tagged", "pii", "--format", "views"))
    assert from_files.warehouse.rows("select id, email from raw_masked.people") == [(1, None), (2, None)]
