"""REST and GraphQL on a real server, against what the commands print."""

import re

import graphql
import pytest

from dbt_provenance.web.api import shapes
from integration_tests.explorer.shop import MARKUP
from integration_tests.harness.project import REPOSITORY


def names(nodes):
    return {node["name"] for node in nodes}


def test_a_table_has_the_nodes_that_the_commands_give(shop, server):
    answer = server.get("/lineage/table/stg_people")

    for side, command in [("upstream", "upstream"), ("downstream", "impact")]:
        printed = shop.provenance(command, "stg_people", "--format", "json").json
        assert [one["node"] for one in answer[side]] == [one["node"] for one in printed["nodes"]]
    assert names(answer["upstream"]) == {"raw.people"}
    assert {"revenue", "countries", "board"} <= names(answer["downstream"])


@pytest.mark.parametrize(("route", "key"), [("impact", "nodes"), ("history", "changes"), ("why", "causes")])
def test_an_answer_is_what_its_command_prints(shop, server, route, key):
    name = {"impact": "stg_payments.amount", "history": "revenue", "why": "revenue.total"}[route]
    answer = server.get(f"/lineage/{route}/{name}")

    assert answer[key]
    flags = ["--record-only"] if route == "why" else []
    assert answer[key] == shop.provenance(route, name, *flags, "--format", "json").json[key]


def test_depth_direction_and_kind_narrow_a_table(server):
    assert names(server.get("/lineage/table/revenue", depth=1)["upstream"]) == {"stg_payments", "stg_people"}
    assert server.get("/lineage/table/revenue", direction="downstream")["upstream"] == []
    assert names(server.get("/lineage/table/revenue", kind="exposure")["downstream"]) == {"board"}


def test_as_of_gives_the_graph_of_that_run(shop, server):
    then = server.get("/lineage/table/stg_people", depth=1, kind="model", as_of=shop.runs[0])
    now = server.get("/lineage/table/stg_people", depth=1, kind="model", as_of="2999-01-01")

    assert names(then["downstream"]) == {"revenue", "leftover"}
    assert names(now["downstream"]) == {"revenue", "countries"}
    assert "sales" not in server.get("/lineage/sql/revenue", as_of=shop.runs[0])["sql"]
    assert "sales" in server.get("/lineage/sql/revenue")["sql"]


def test_an_earlier_graph_has_the_columns_that_the_command_finds(shop, server):
    printed = shop.provenance("impact", "raw.people", "--as-of", shop.runs[0], "--format", "json").json

    assert server.get("/lineage/impact/raw.people", as_of=shop.runs[0])["nodes"] == printed["nodes"]
    assert server.get("/lineage/impact/raw.people")["nodes"] != printed["nodes"]


def test_a_column_leads_to_columns_with_their_expressions(server):
    answer = server.get("/lineage/column/stg_payments.amount")

    assert [(one["name"], one["columns"]) for one in answer["upstream"]] == [("raw.payments", ["cents"])]
    assert answer["downstream"][0]["steps"][0]["expression"] == "sum(payments.amount)"
    total = server.get("/lineage/columns/revenue")["columns"][1]
    query = '{ column(name: "revenue.total") { steps { kind } } }'
    for steps in (total["steps"], server.graphql(query)["data"]["column"]["steps"]):
        assert sorted(step["kind"] for step in steps) == ["filter", "group", "join", "value"]


def test_pages_add_up_to_the_whole(server):
    whole, found, offset = server.get("/lineage/search", q="o")["results"], [], 0
    while offset is not None:
        page = server.get("/lineage/search", q="o", limit=4, offset=offset)
        found, offset = found + page["results"], page["page"]["next_offset"]

    assert len(whole) > 8
    assert found == whole


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("REVENUE", ("dataset", "model.shop.revenue", None)),
        ("revenue.tot", ("column", "model.shop.revenue", "total")),
        ("pii", ("tag", "model.shop.stg_people", "contact")),
    ],
)
def test_search_puts_the_best_match_first(server, text, first):
    hit = server.get("/lineage/search", q=text)["results"][0]

    assert (hit["category"], hit["node"], hit["column"]) == first


def test_incidents_are_listed_by_status(server):
    [incident] = server.get("/lineage/incidents")["incidents"]

    assert (incident["node"], incident["status"]) == ("model.shop.stg_payments", "open")
    assert server.get("/lineage/incidents?status=closed")["incidents"] == []


def test_every_route_answers_in_the_shape_that_openapi_gives(server):
    paths = server.get("/openapi.json")["paths"]
    routes = [path for path in paths if path.startswith("/lineage/")]
    for path in routes:
        content = paths[path]["get"]["responses"]["200"]["content"]["application/json"]
        shape = getattr(shapes, content["schema"]["$ref"].rpartition("/")[2])
        name = "revenue.total" if "/column/" in path else "revenue"
        shape.model_validate(server.get(path.replace("{name}", name), q="total"))

    documented = re.findall(r"`GET (/lineage/\S+)`", (REPOSITORY / "docs/api.md").read_text())
    assert {path.replace("{name}", "NAME") for path in routes} == set(documented)


def test_markup_in_a_description_is_json_and_cannot_be_sniffed(server):
    response = server.client.get("/lineage/table/revenue")

    assert response.json()["description"] == MARKUP
    assert response.headers["content-type"] == "application/json"
    assert response.headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize(("name", "near"), [("table/revenu", "revenue"), ("column/revenue.totl", "total")])
def test_an_unknown_name_is_404_with_suggestions(server, name, near):
    assert near in server.get(f"/lineage/{name}", 404)["suggestions"]


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("/lineage/table/revenue?depth=0", 422, "depth"),
        ("/lineage/table/revenue?depth=deep", 422, "depth"),
        ("/lineage/table/revenue?limit=999999", 422, "limit"),
        ("/lineage/table/revenue?as_of=2025-13-45", 400, "not a valid time"),
        ("/lineage/table/revenue?as_of=x'%20or%20'1'='1", 400, "is not a date"),
        ("/lineage/table/revenue?as_of=1999-01-01", 400, "Nothing had been recorded"),
        ("/lineage/table/revenue.total", 400, "is a column"),
        ("/lineage/column/revenue", 400, "is a dataset"),
        ("/lineage/history/x';%20drop%20table%20raw.people;%00--", 404, "No dataset"),
        ("/lineage/search", 422, "q"),
        pytest.param("/lineage/table/" + "x" * 9000, 414, "at most", id="long"),
    ],
)
def test_a_bad_request_gets_a_clear_refusal(server, address, status, said):
    response = server.client.get(address)

    assert (response.status_code, said in response.json()["detail"]) == (status, True), response.text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "127.0.0.1.other.example"}, 400),
        ({"Host": "other.example@localhost"}, 400),
        ({"Origin": "https://other.example"}, 403),
    ],
)
def test_only_requests_meant_for_this_server_are_answered(server, headers, status):
    assert server.client.get("/lineage/table/revenue", headers=headers).status_code == status


def test_graphql_walks_the_same_graph(shop, server):
    query = """query ($run: String) {
      now: dataset(name: "revenue") {
        upstream { node } builds(limit: 1) { runId rowCount } changes { kind } why { node kind } sql
        columns(offset: 1, limit: 1) { upstream(depth: 1) { columns steps { subtype } dataset { stage } } }
      }
      then: dataset(name: "leftover", asOf: $run) { name }
      earlier: dataset(name: "revenue", asOf: $run) { builds { runId } }
      column(name: "stg_people.contact") { tags inputs { parentColumn } }
      incidents { node }
      search(text: "board") { node }
    }"""
    data = server.graphql(query, run=shop.runs[0])["data"]

    rest = server.get("/lineage/table/revenue")
    assert data["now"]["upstream"] == [{"node": one["node"]} for one in rest["upstream"]]
    assert data["now"]["builds"] == [{"runId": shop.runs[2], "rowCount": 3}]
    assert data["now"]["why"][0] == {"node": "source.shop.raw.payments", "kind": "nulls"}
    assert data["now"]["columns"][0]["upstream"] == [
        {"columns": ["amount"], "steps": [{"subtype": "AGGREGATION"}], "dataset": {"stage": "staging"}}
    ]
    assert data["now"]["sql"] == server.get("/lineage/sql/revenue")["sql"]
    assert {"sql", "schema"} <= {one["kind"] for one in data["now"]["changes"]}
    assert data["search"][0] == {"node": "exposure.shop.board"}
    assert data["then"] == {"name": "leftover"}
    assert data["earlier"] == {"builds": [{"runId": shop.runs[0]}]}
    assert data["column"] == {"tags": ["pii"], "inputs": [{"parentColumn": "email"}]}
    assert data["incidents"] == [{"node": "model.shop.stg_payments"}]


def test_graphql_also_answers_get_and_refuses_an_unknown_operation(server):
    assert server.get("/graphql", query="{ __typename }") == {"data": {"__typename": "Query"}}
    sent = {"query": "query a { __typename }", "operationName": "b"}
    assert server.client.post("/graphql", json=sent).status_code == 400


def test_graphql_can_be_introspected(server):
    schema = graphql.build_client_schema(server.graphql(graphql.get_introspection_query())["data"])

    assert {"dataset", "column", "datasets", "search", "incidents"} <= set(schema.query_type.fields)


def nested(levels):
    return "{ datasets { " + "columns { dataset { " * levels + "name" + " } }" * levels + " } }"


DOUBLING = "".join(f"fragment f{n} on Query {{ ...f{n + 1} ...f{n + 1} }} " for n in range(60))
WIDE = "{ datasets { " + " ".join(f"a{n}: builds {{ runId }}" for n in range(20)) + " } }"


@pytest.mark.parametrize(
    ("query", "status", "said"),
    [
        pytest.param(nested(6), 400, "levels deep", id="deep"),
        pytest.param("{a" * 900 + "}" * 900, 400, "nested too deeply", id="deeper than the stack"),
        pytest.param(
            f"{{ ...f0 }} {DOUBLING} fragment f60 on Query {{ __typename }}", 400, "fields", id="doubling"
        ),
        pytest.param("{ ...f } fragment f on Query { ...f }", 400, "within itself", id="cycle"),
        pytest.param(WIDE, 400, "reaches too much", id="wide"),
        ("{ datasets(limit: -1) { name } }", 400, "limit"),
        ("{ rows }", 400, "Cannot query"),
        ("mutation { drop }", 400, "no mutations"),
        ('{ dataset(name: "revenu") { name } }', 404, "Did you mean revenue"),
    ],
)
def test_a_bad_graphql_query_is_refused(server, query, status, said):
    assert said in server.graphql(query, status)["errors"][0]["message"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"x" * 100_000, 413),
        (iter([b"x" * 40_000] * 3), 413),
        (b"\xff{", 400),
        (b"[" * 60_000, 400),
        (b"[]", 400),
    ],
    ids=["large", "chunked", "not text", "nested", "not an object"],
)
def test_a_bad_body_is_refused(server, body, status):
    assert server.client.post("/graphql", content=body).status_code == status
