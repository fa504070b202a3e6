"""Moves are told where they began, and a project of healthy steps is quiet."""

import random
from datetime import datetime, timedelta, timezone

import pytest

from dbt_provenance.analysis.drift.notices import summary
from dbt_provenance.analysis.drift.volumes import Volumes, counted_inputs, worth_a_look
from dbt_provenance.graph.project import Node, Project
from dbt_provenance.store.count_history import Counted
from tests.drift.series import healthy

MONDAY = datetime(2024, 1, 1, tzinfo=timezone.utc)


def notices(steps):
    """`steps` holds each name's parents and daily counts. One with no parents is a source."""
    ids = {name: f"{'model' if parents else 'source'}.shop.{name}" for name, (parents, _) in steps.items()}
    nodes, histories = {}, {}
    for name, (parents, counts) in steps.items():
        nodes[ids[name]] = Node(
            ids[name],
            "model" if parents else "source",
            name,
            materialization="table" if counts else "view",
            parents=tuple(ids[parent] for parent in parents),
        )
        if counts:
            histories[ids[name]] = [
                Counted(f"run {day}", MONDAY + timedelta(days=day, seconds=0 if parents else 1), round(rows))
                for day, rows in enumerate(counts)
            ]
    project = Project("shop", "duckdb", nodes, {})
    inputs = {node_id: counted_inputs(project, node_id, histories) for node_id in histories}
    wanted = worth_a_look(inputs, {node_id: counts[-2:] for node_id, counts in histories.items()})
    last_run = max(histories.values(), key=len)[-1].run_id
    return Volumes(project, last_run, inputs, {one: histories[one] for one in wanted}).notices()


def test_a_loss_at_the_source_is_one_notice():
    counts = [1000, 1000, 1000, 600]
    [notice] = notices(
        {"raw": ([], counts), "view": (["raw"], None), "a": (["view"], counts), "b": (["a"], counts)}
    )
    assert str(notice) == "raw: row count fell from 1,000 to 600 (-40%); a and b followed"


def test_a_ratio_shifts_though_both_counts_vary_too_much_to_tell():
    rows = [10_000, 13_000, 8_000, 12_000, 9_000, 11_000]
    [notice] = notices({"raw": ([], [*rows, 12_000]), "joined": (["raw"], [*rows, 10_800])})
    assert str(notice).startswith("joined: the ratio of rows out to rows in went from 100% to 90%")


def test_a_union_follows_the_sum_of_its_inputs():
    found = notices(
        {
            "large": ([], [1000] * 4),
            "small": ([], [500, 500, 500, 900]),
            "both": (["large", "small"], [1500, 1500, 1500, 1900]),
        }
    )
    assert [(notice.name, notice.followers) for notice in found] == [("small", ["both"])]


def test_a_copy_that_ignores_its_inputs_jump_is_told_and_an_aggregate_is_not():
    steps = {"raw": ([], [1000, 1000, 1500]), "stuck": (["raw"], [1000] * 3), "by_kind": (["raw"], [200] * 3)}
    assert [notice.name for notice in notices(steps)] == ["raw", "stuck"]


def test_the_summary_stays_short():
    found = notices({f"raw{number}": ([], [1000, 1000, 10 * number]) for number in range(50)})
    lines = summary(found).splitlines()
    assert len(lines) == 7
    assert lines[0].startswith("50 unusual changes") and lines[1].startswith("  raw0:")


def healthy_project(seed, days):
    chance, steps = random.Random(seed), {}
    for number in range(250):
        size, growth = 10 ** chance.uniform(1, 6), chance.choice([1, 1.01, 1.06])
        noise, weekend = chance.choice([0, 0.01, 0.06]), chance.choice([1, 1, 0.4])
        raw = [
            round(size * growth**day * (weekend if day % 7 > 4 else 1) * chance.gauss(1, noise))
            for day in range(days)
        ]
        steps[f"raw{number}"] = ([], raw)
        steps[f"copy{number}"] = ([f"raw{number}"], raw)
        steps[f"kept{number}"] = (
            [f"raw{number}"],
            [abs(chance.gauss(rows / 2, rows**0.5 / 2)) for rows in raw],
        )
        steps[f"by_day{number}"] = ([f"kept{number}"], [100 + day for day in range(days)])
        steps[f"by_kind{number}"] = ([f"copy{number}"], [300] * days)
    return steps


def test_a_thousand_healthy_models_are_quiet():
    assert [str(notice) for days in (29, 31, 34) for notice in notices(healthy_project(3, days))] == []


def sources(*series):
    return {f"raw{number}": ([], counts) for number, counts in enumerate(series)}


@pytest.mark.parametrize("seed", [5, 6])
def test_a_thousand_healthy_sources_are_quiet_from_their_second_run(seed):
    chance = random.Random(seed)
    series = [list(healthy(chance, 9)) for _ in range(1000)]
    alarms = [len(notices(sources(*(counts[:days] for counts in series)))) for days in range(2, 10)]
    assert max(alarms) <= 4 and sum(alarms) <= 12


SCATTERED = [[1000, rows] for rows in (850, 860, 870, 1130, 1140, 1150)]
WEEKDAYS = [1000] * 5


@pytest.mark.parametrize(
    ("series", "told"),
    [
        pytest.param([[1000, 800], *SCATTERED], 0, id="others vary as much"),
        pytest.param([[1000, 600], *SCATTERED], 1, id="others vary less"),
        pytest.param(
            [[1000, 1000, 800], *([1000, *counts] for counts in SCATTERED)], 7, id="none varied before"
        ),
        pytest.param([[1000, 800]] * 4, 4, id="all fall"),
        pytest.param([[1000, 800], *[[1000, 1200]] * 3], 1, id="others grow"),
        pytest.param([[*WEEKDAYS, 300]] * 3, 0, id="a first weekend"),
        pytest.param([[*WEEKDAYS, 300], [*WEEKDAYS, 1000]], 1, id="alone on a first weekend"),
        pytest.param([[*WEEKDAYS, 0], *[[*WEEKDAYS, 100]] * 3], 1, id="emptied on a first weekend"),
        pytest.param([[*WEEKDAYS[:4], 300]] * 3, 3, id="a friday"),
        pytest.param([[1000] * 12 + [300]] * 3, 3, id="a second weekend unlike the first"),
    ],
)
def test_a_new_dataset_is_judged_with_the_other_new_ones(series, told):
    assert len(notices(sources(*series))) == told


def test_copies_of_one_source_do_not_vouch_for_it():
    counts = [*WEEKDAYS, 300]
    [notice] = notices({"raw": ([], counts)} | {f"copy{number}": (["raw"], counts) for number in range(5)})
    assert (notice.name, len(notice.followers)) == ("raw", 5)
