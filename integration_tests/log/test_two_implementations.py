"""Where Python repeats a macro for speed, the two agree."""

import random
import re
from datetime import datetime, timezone
from pathlib import Path
from unittest.mock import patch

import pytest

from dbt_provenance.graph.error_text import without_values
from dbt_provenance.graph.placeholders import is_plain, placeholder, with_placeholders, words_of
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.tags import is_personal
from dbt_provenance.settings import DEFINITIONS, Settings
from dbt_provenance.store.store import FORMAT_VERSION
from dbt_provenance.tracing.project.compiled import is_read_from_file
from dbt_provenance.warehouses import known_engines
from integration_tests.harness.project import REPOSITORY
from tests.graph.test_error_text import NAMES, random_errors

WRITTEN = [
    True,
    " No",
    "y",
    "+3",
    2.5,
    0,
    7,
    "1_000",
    2.0,
    -1,
    "",
    "rows",
    "Column",
    "gzip",
    ["a"],
    [1],
    {"select": "bi"},
    {"drop": []},
]


def test_literals_are_equal_and_read_back_as_written(session):
    generator = random.Random(1)
    pieces = ["'", '"', "\\", "%", "%s", "{{", "$$", "\n", "\r", "é", "日", "😀", "a", " ", ";", "--", "?"]
    texts = ["".join(generator.choices(pieces, k=generator.randrange(8))) for _ in range(200)]
    values = [*texts, None, True, 3, 0.5, float("nan"), "a\x00b", {"k": ["it's"]}]
    warehouse = session.warehouse
    assert warehouse.call_macro("literals", values=values) == [
        warehouse.engine.literal(value) for value in values
    ]
    [row] = warehouse.stream(
        "select " + ", ".join(f"{warehouse.engine.literal(text)} as c{n}" for n, text in enumerate(texts))
    )
    assert list(row) == texts


@pytest.mark.parametrize("year", [1, 50, 9999])
def test_a_time_of_any_year_reads_back_as_written(session, year):
    """Such times stand for "none" in many sources, and become the range of a column's profile."""
    warehouse, time = session.warehouse, datetime(year, 1, 1)
    assert warehouse.query(warehouse.engine.sql("select :moment as moment", moment=time)) == [
        {"moment": time}
    ]
    assert warehouse.call_macro("time_literal", time=time) == warehouse.engine.literal(time)


@pytest.mark.parametrize("engine", known_engines(), ids=lambda engine: engine.name)
def test_every_warehouse_is_declared_and_spelled_alike(session, engine):
    call = session.warehouse.call_macro
    assert call(engine.name + "__declaration").items() <= engine.declared.items()
    values = ["it's", "a\\'b", "~b ${x}\r\n", "é😀\x00", {"k": ["\\"]}, 0.5, None]
    time = datetime(2025, 1, 2, 3, 4, 5, 6, timezone.utc)
    with patch.dict(call("run_state"), warehouse=engine.declared):
        assert call("literals", values=values) == list(map(engine.literal, values))
        assert call("time_literal", time=time) == engine.literal(time)


def test_settings_are_defined_alike(session):
    in_python = {
        name: {"default": one.default, "kind": one.metadata["kind"], "per_node": one.metadata["per_node"]}
        for name, one in DEFINITIONS.items()
    }
    in_macros = {
        name: {
            "per_node": False,
            **one,
            "kind": one["kind"] if isinstance(one["kind"], str) else tuple(one["kind"]),
        }
        for name, one in session.warehouse.call_macro("setting_definitions").items()
    }
    assert in_python == in_macros


def test_settings_are_read_alike(session):
    def without_suggestions(problems):
        return [re.sub(r" Did you mean '[\w-]+'\?", "", problem) for problem in problems]

    for value in WRITTEN:
        written = dict.fromkeys([*DEFINITIONS, "mesure"], value)
        in_macros = session.warehouse.call_macro("read_settings", written=written, place="vars.provenance")
        in_python = Settings.from_vars([{"provenance": written}])
        assert in_python == Settings(**in_macros["valid"], problems=in_python.problems)
        assert without_suggestions(in_python.problems) == without_suggestions(in_macros["problems"])
        assert in_python.problems[-1] == in_macros["problems"][-1]


@pytest.mark.parametrize(
    ("written", "is_file"),
    [
        ("'data/visits.csv'", True),
        ("read_csv('visits.csv', header = true)", True),
        ("read_csv('visits.csv') as visits", True),
        (" (select 1 as id) one", True),
        ("shop.raw.visits", False),
        ('"shop"."raw"."sales (2024)"', False),
        ('shop.raw."o\'brien"', False),
    ],
)
def test_a_file_is_told_from_a_table_alike(session, warehouse_name, written, is_file):
    assert is_read_from_file(Node("source.shop.raw.visits", "source", "visits", quoted=written)) == is_file
    in_macros = session.warehouse.call_macro("is_read_from_file", node={"relation_name": written})
    assert in_macros == (is_file and warehouse_name == "duckdb")


def test_the_store_is_named_and_numbered_alike(session):
    call, store = session.warehouse.call_macro, session.unchecked_store
    assert (call("environment"), call("table", name="runs")) == (
        store.environment,
        store.sql(store.relation("runs")),
    )
    assert call("store_format_version") == FORMAT_VERSION


def test_every_setting_is_in_the_manual():
    listed = re.findall(r"(?m)^\| `([a-z_]+)` \|", Path(REPOSITORY, "docs/settings.md").read_text())
    assert sorted(listed) == sorted(DEFINITIONS)


def test_errors_are_redacted_alike(session):
    call = session.warehouse.call_macro
    for error in random_errors(60):
        names = words_of(f"{' '.join(NAMES)} {session.unchecked_store.environment}")
        assert call("redact_error", message=error, sql=" ".join(NAMES)) == without_values(
            error.strip(), names
        )


def test_placeholders_are_made_alike(session):
    call = session.warehouse.call_macro
    texts = ["4", "-0.5", "1" * 14, "2024-03-04", "2024-03-04T05:06:07Z", "True", "", "a b", "é", "1; drop"]
    for name in ("var:top", "env_var:PII_SALT", "env_var:DBT_CLOUD_RUN_ID"):
        for text in texts:
            assert call("is_plain", name=name, text=text) == is_plain(name, text), (name, text)
            assert call("placeholder", name=name, text=text) == placeholder(name, text)
    hidden = {"eu": "<var:a>", "var": "<var:b>", "long enough": "<var:c>", "long enough too": "<var:d>"}
    text = "revenue_eu neutral 'xlong enough toox' var long enough"
    expected = "revenue_<var:a> neutral 'x<var:d>x' <var:b> <var:c>"
    assert call("with_placeholders", text=text, hidden=hidden) == with_placeholders(text, hidden) == expected


def test_personal_tags_are_alike(session):
    for tag in ("pii", "PII_high", "non_pii", "not-personal", "gdpr", "graphic", "sensitive data", "daily"):
        assert session.warehouse.call_macro("has_personal_tag", described={"tags": [tag]}) == is_personal(tag)
