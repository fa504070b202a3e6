import json
import shutil
import subprocess

import pytest

from dbt_provenance.analysis.diagrams import dot, mermaid
from dbt_provenance.analysis.reach import impact, upstream
from dbt_provenance.cli.render.reach import print_reach
from tests.graph.builders import GraphBuilder, place

AWKWARD = 'a"b\\[/red]<i>&amp;#1;'


@pytest.fixture(scope="module")
def graph():
    return (
        GraphBuilder()
        .source("raw", "id")
        .add("m", {AWKWARD: "upper:raw.id"}, owners=("\x1b[31mana",))
        .add("n", {"x": ""}, rows="where:raw.id")
        .node("unique", "test", parents=("raw",), details={"column": "id"})
        .build()
    )


def test_mermaid_keeps_names_inside_labels(graph):
    assert mermaid(impact(graph, place("raw.id"))).splitlines() == [
        "flowchart LR",
        '  subgraph g0["raw"]',
        '    n0["id"]',
        "  end",
        '  subgraph g1["m"]',
        '    n1["a#34;b#92;#91;#47;red#93;#60;i#62;#38;amp#59;#35;1#59;"]',
        "  end",
        '  n2["n"]',
        '  n0 -->|"transformation"| n1',
        '  n0 -.->|"used in filter"| n2',
        "  style n0 stroke-width:3px",
    ]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_the_names_as_they_are(graph):
    source = dot(impact(graph, place("raw.id")))
    drawn = json.loads(subprocess.run(["dot", "-Tjson"], input=source, capture_output=True, text=True).stdout)
    texts = {one["text"] for shape in drawn["objects"] for one in shape["_ldraw_"] if "text" in one}
    assert (texts, len(drawn["edges"])) == ({"raw", "id", "m", AWKWARD, "n"}, 2)


def test_the_terminal_shows_names_as_text(graph, capsys):
    print_reach(impact(graph, place("raw.id")), "text")
    printed = capsys.readouterr().out
    assert printed.splitlines()[:3] == [
        "raw.id  [source]",
        f"├── m.{AWKWARD}  [transformation]  = upper:raw.id",
        "└── n  [used in filter]",
    ]
    assert "unique" in printed
    assert "[31mana" in printed and "\x1b" not in printed


def test_a_long_tree_is_cut_and_the_table_is_whole(capsys):
    builder = GraphBuilder().source("m0", "x")
    for index in range(1, 400):
        builder.add(f"m{index}", {"x": f"m{index - 1}.x"})
    print_reach(upstream(builder.build(), place("m399")), "text")
    printed = capsys.readouterr().out
    assert "The tree goes on" in printed
    assert sum(line.split()[1:2] == ["model"] for line in printed.splitlines()) == 398


@pytest.mark.parametrize("name", ["raw.id", "n.x"])
def test_json_in_pieces_is_the_whole_answer(graph, name, capsys):
    reach = impact(graph, place(name))
    print_reach(reach, "json")

    assert json.loads(capsys.readouterr().out) == reach.to_dict()


def test_a_steps_json_has_each_of_its_fields(graph):
    step, *_ = impact(graph, place("raw.id")).walk.steps
    assert step.to_dict().keys() == step._asdict().keys()
