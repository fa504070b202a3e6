"""Whatever was recorded, `why` answers, and each cause has a path to what was asked about."""

import json
import random

import pytest

from dbt_provenance.graph.figures import Profile
from tests.why.stories import Story

COUNTS = [None, 0, 1, 2, 90, 100, 100, 100, 110, 1000]
BOUNDS = [None, 0.0, -5.0, 1e-9, 3.0, 3.0, 250.0, 1e9, float("inf"), float("nan")]


def profile(chance, turn, rows):
    nulls = chance.choice([0, 0, rows // 3, rows])
    distinct = chance.choice([rows - nulls, (rows - nulls + 1) // 2])
    low, high = chance.choices(BOUNDS, k=2)
    if None in (low, high) or nulls == rows:
        return Profile(turn, rows, nulls, distinct)
    is_time = abs(low) + abs(high) < 1e10 and chance.random() < 0.3
    return Profile(turn, rows, nulls, distinct, min(low, high), max(low, high), (low + high) / 2, is_time)


@pytest.mark.parametrize("seed", range(10))
def test_it_answers(seed):
    chance, causes = random.Random(seed), 0
    for _ in range(20):
        story, runs = Story(), chance.randint(2, 7)
        story.rows(**{name: [*chance.choices(COUNTS, k=runs - 1), 100] for name in story.builder.nodes})
        for name, schema in story.builder.schemas.items():
            for column in chance.sample(list(schema), chance.randint(0, len(schema))):
                story.profiles[name][column] = [
                    profile(chance, one.turn, one.rows) for one in story.readings[name]
                ]
        if chance.random() < 0.3:
            story.fail("lines", chance.choice(["error", "blocked", "skipped"]))
        if chance.random() < 0.3:
            story.test("lines.id", chance.choice(["unique", "not_null", "mine"]), "pass", "fail")
        answer = story.why(chance.choice(["totals", "lines.stars", "items"]), chance.choice([-1, -1, 0]))
        written = json.loads(json.dumps(answer.to_dict(), allow_nan=False))
        assert len(written["causes"]) == len(answer.causes)
        assert all((one.path[0], one.path[-1]) == (one.node, answer.place.node) for one in answer.causes)
        causes += len(answer.causes)
    assert causes > 0
