"""Gross faults and edits in chains of random SQL. Each is seen, so a miss lies in following it down.

python -m benchmarks.why.shapes [--first SEED] [--projects N]
"""

import argparse
import random
import re
from collections.abc import Iterator

from benchmarks.why.accuracy import Trial, plant, total
from benchmarks.why.faults import Fault
from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import Fact, World, add_model
from dbt_provenance.analysis.why import explain
from dbt_provenance.graph.graph import Place

_ALL = "a.id, a.k, a.cat, a.day"
_BY_KEY = "(select k, {} as m from <b> group by k) as b"
_STEPS = [
    "select * from <a> where cat <> 'till'",
    "select * from <a> where m > 120",
    "select distinct k as id, k, cat, day, 1 as m from <a>",
    *(
        f"select min(id) as id, k, cat, day, {summed} as m from <a> group by k, cat, day"
        for summed in ("sum(m)", "count(*)", "count(distinct id)", "avg(m)", "sum(if(cat = 'web', m, 0))")
    ),
    *(
        f"select k as id, k, 'web' as cat, max(day) as day, {summed} as m from <a> group by k {kept}"
        for summed in ("sum(m)", "count(*)")
        for kept in ("", "", "having count(*) > 60")
    ),
    f"select {_ALL}, sum(m) over (partition by k) as m from <a> as a",
    f"select {_ALL}, row_number() over (partition by k order by id) as m from <a> as a",
    f"select {_ALL}, m from <a> as a qualify row_number() over (partition by k, day order by id desc) < 9",
    *(
        f"select {_ALL}, {value} as m from <a> as a {join} {{lookup}} as b on b.id = a.k"
        for join in ("join", "left join")
        for value in ("a.m", "a.m * b.cost", "coalesce(b.cost, 0)", "if(b.id is null, 0, a.m)")
    ),
    *(
        f"select {_ALL}, {value} as m from <a> as a {join} {_BY_KEY.format(summed)} on b.k = a.k"
        for join, value, summed in [
            ("join", "a.m + b.m", "sum(m)"),
            ("left join", "a.m + b.m", "count(*)"),
            ("full join", "coalesce(b.m, a.m)", "sum(m)"),
        ]
    ),
    *(
        f"select {_ALL}, {value} as m from <a> as a left join <b> as b on b.id = a.id"
        for value in ("a.m", "b.m", "a.m + coalesce(b.m, 0)")
    ),
    *["select l.id, l.id as k, 'web' as cat, a.day, a.m from {lookup} as l left join <a> as a on a.k = l.id"]
    * 5,
    "select l.id, l.id as k, 'web' as cat, max(a.day) as day, count(a.id) as m "
    "from <a> as a right join {lookup} as l on a.k = l.id group by l.id",
    "select * from <a> union all select * from <b>",
    "select * from <a> union select * from <b>",
    "select * from <a> where id in (select id from <b> where cat = 'web')",
    "select * from <a> as a where not exists (select 1 from <b> as b where b.id = a.id and b.cat = 'app')",
    f"select {_ALL}, a.m * (select count(*) from <b>) as m from <a> as a",
    f"select {_ALL}, a.m * b.m as m from <a> as a cross join (select sum(m) as m from <b>) as b",
]
_STAGED = "select id, lookup_id as k, channel as cat, cast(loaded_at as date) as day, amount as m from {{{}}}"
_FAULTS = [
    *(
        Fault(name, origin, load)
        for origin in ("orders", "refunds")
        for name, load in {
            "twice": "select * from loaded union all select * from loaded",
            "nothing": "select * from loaded where false",
            "lost rows": "select * from loaded where channel <> 'web'",
            "null amounts": "select * replace (if(id % 2 = 0, null, amount) as amount) from loaded",
            "cents": "select * replace (amount * 100 as amount) from loaded",
            "null keys": "select * replace (if(id % 2 = 0, null, lookup_id) as lookup_id) from loaded",
            "renamed": "select * replace (upper(channel) as channel) from loaded",
        }.items()
    ),
    Fault("repeated keys", "lookup", once="insert into lookup select * from lookup where id < 9"),
    Fault("lost keys", "lookup", once="delete from lookup where id < 9"),
    Fault("cents", "lookup", once="update lookup set cost = cost * 100"),
]


_EDITS = [
    ("left join", "join"),
    (" join", " left join"),
    ("union all", "union"),
    ("sum(m)", "max(m)"),
    ("count(*)", "count(distinct cat)"),
    ("group by k", "group by id, k"),
    ("partition by k", "partition by cat"),
    ("b.k = a.k", "b.k = a.k + 1"),
    ("b.id = a.id", "b.k = a.k and b.id < 50"),
    ("'web'", "'app'"),
    ("select id,", "select distinct lookup_id as id,"),
    ("amount as m", "round(amount, -2) as m"),
    ("from {refunds}", "from {refunds} where id % 9 > 0"),
]


def chain(seed: int) -> World:
    """Each step gives the same five columns, as a model or as a CTE of the next."""
    chance, channels = random.Random(seed), {"channel": {"web": 2.0, "app": 1, "till": 1}}
    facts = [
        Fact(name, "lookup", 250, 0, 1, 0, channels, "100 + 50 * {u}", 0) for name in ("orders", "refunds")
    ]
    world = World(seed, facts, {"lookup": 24})
    last, other = (
        f"{{{add_model(world, f'stg_{one.name}', 'view', _STAGED.format(one.name))}}}" for one in facts
    )
    ctes: list[str] = []
    for left in reversed(range(chance.randint(2, 4))):
        a, b = chance.choices([(last, other), (other, last)], [2, 1])[0]
        step = chance.choice(_STEPS)
        sql = step.replace("<a>", a if "<b>" in step else last).replace("<b>", b)
        if left and chance.random() < 0.3:
            last = f"step_{left}"
            ctes.append(f"{last} as ({sql})")
        else:
            sql = f"with {', '.join(ctes)} {sql}" if ctes else sql
            last, ctes = f"{{{add_model(world, f'model_{left}', chance.choice(['view', 'table']), sql)}}}", []
    return world


def trials(seed: int) -> Iterator[Trial]:
    healthy, place = Simulation(chain(seed)), Place("model_0", "m")
    for _ in range(5):
        healthy.load()
        healthy.run()
    twin = healthy.branch()
    plant(twin, Fault("", ""), days=1)
    right = total(twin, place)
    healthy.database.rollback()
    edits = [
        Fault(" to ".join(edit), model.name, edit=edit)
        for model in healthy.world.models.values()
        for edit in _EDITS
        if edit[0] in model.sql
        and not re.search(r"(left|right|full|cross) left", model.sql.replace(*edit, 1))
    ]
    for fault in (*_FAULTS, *edits):
        plant(faulty := healthy.branch(), fault, days=1)
        if abs(total(faulty, place) - right) > 1e-6 * abs(right):
            yield Trial(seed, 5, fault, explain(faulty.graph(), faulty.past(), place, faulty))
        healthy.database.rollback()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--projects", type=int, default=100)
    options = parser.parse_args()
    done = [one for seed in range(options.first, options.first + options.projects) for one in trials(seed)]
    for one in done:
        if one.fault and not one.is_right:
            print(one.seed, one.fault.origin, one.fault.name, one.answer.summary)
    print(f"The true origin is first in {sum(one.is_right for one in done):,} of {len(done):,}.")


if __name__ == "__main__":
    main()
