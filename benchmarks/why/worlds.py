"""Projects of random shape, whose sources grow with random noise, trend and season. All is made by a seed."""

import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from math import exp

START = datetime(2025, 1, 6, 4, tzinfo=timezone.utc)
_WORDS = [
    "alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine", "rowan", "spruce",
    "teak", "willow", "yew",
]  # fmt: skip


@dataclass
class Model:
    """In `sql`, `{name}` is a dataset or a variable. An incremental adds the rows that came later."""

    name: str
    materialization: str
    sql: str
    parents: tuple[str, ...]


@dataclass
class Fact:
    """A source that gets a load every day."""

    name: str
    lookup: str
    rows: float
    noise: float
    weekend: float
    growth: float
    categories: dict[str, dict[str, float]]
    amount: str
    missing: float
    rewritten: float = 0
    """The share of the last five days' rows to which each load gives another status or amount."""
    is_rolling: bool = False
    """Each load drops the oldest day."""
    next_id: int = 1


@dataclass
class World:
    seed: int
    facts: list[Fact] = field(default_factory=list)
    lookups: dict[str, int] = field(default_factory=dict)
    """The keys of each, which facts refer to."""
    growing: list[str] = field(default_factory=list)
    models: dict[str, Model] = field(default_factory=dict)
    variables: dict[str, float] = field(default_factory=dict)
    marts: list[str] = field(default_factory=list)

    @property
    def backlog(self) -> int:
        """The days that are loaded before the first run."""
        return random.Random(self.seed).choice([1, 5, 15])

    def creation(self) -> list[str]:
        statements = [
            f"create table {name} as {self._lookup_rows(name, 1, keys)}"
            for name, keys in self.lookups.items()
        ]
        backlog = self.backlog
        for fact in self.facts:
            statements.append(f"create table {fact.name} as {self.load(fact, -backlog)}")
            statements += [f"insert into {fact.name} {self.load(fact, day)}" for day in range(1 - backlog, 0)]
        return statements

    def additions(self, day: int) -> list[str]:
        """New keys of the lookups, which no fact refers to yet."""
        chance = random.Random(f"{self.seed} {day}")
        statements = []
        for name in self.growing:
            first = self.lookups[name] + 1 + 100 * day
            last = first + chance.randint(-1, self.lookups[name] // 50 + 1)
            statements.append(f"insert into {name} {self._lookup_rows(name, first, last)}")
        return statements

    def rewrites(self, fact: Fact, day: int) -> list[str]:
        """What a day's load does to the older rows."""
        chance, date = random.Random(f"{self.seed} {fact.name} rewrites {day}"), self._date(day)
        if fact.is_rolling:
            return [f"delete from {fact.name} where loaded_at < '{date - timedelta(self.backlog - 1):%F}'"]
        if not fact.rewritten:
            return []
        share = (
            fact.rewritten * (fact.weekend if date.weekday() >= 5 else 1) * exp(chance.gauss(0, fact.noise))
        )
        statuses = list(fact.categories["status"])
        update = f"""
            update {fact.name} set synced_at = timestamp '{date:%F} 23:59:59',
              status = coalesce({statuses}[list_position({statuses}, status) + 1], status),
              amount = round(amount * (0.8 + 0.4 * {self._uniform(f"edit {day}")}), 2)
            where loaded_at >= '{date - timedelta(5):%F}' and {self._uniform(f"pick {day}")} < {share}"""
        return [update]

    def load(self, fact: Fact, day: int) -> str:
        """A query for one day's rows. Their number, mix and level all vary from day to day."""
        chance = random.Random(f"{self.seed} {fact.name} {day}")
        date = self._date(day)
        season = fact.weekend if date.weekday() >= 5 else 1
        mean = fact.rows * season * (1 + fact.growth) ** day * exp(chance.gauss(0, fact.noise))
        rows = max(round(chance.gauss(mean, mean**0.5)), 1)
        first, fact.next_id = fact.next_id, fact.next_id + rows
        picks = []
        for column, weights in fact.categories.items():
            today = {
                value: weight * exp(chance.gauss(0, fact.noise / 2)) for value, weight in weights.items()
            }
            bound, arms = 0.0, []
            for value, weight in today.items():
                bound += weight / sum(today.values())
                arms.append(f"when {self._uniform(column)} <= {bound + 1e-9} then '{value}'")
            picks.append(f"case {' '.join(arms)} end as {column}")
        amount = fact.amount.format(u=self._uniform("u"), v=self._uniform("v"))
        return f"""
            select id, 1 + floor({self.lookups[fact.lookup]} * {self._uniform("k")} ** 2)::int as lookup_id,
              {", ".join(picks)}, 1 + floor(4 * {self._uniform("q")} ** 2)::int as quantity,
              case when {self._uniform("n")} >= {fact.missing} then
                round({amount} * (1 + length(channel) / 10) * {exp(chance.gauss(0, fact.noise / 4))}, 2)
              end::double as amount,
              timestamp '{date:%Y-%m-%d}' + to_seconds(((id - {first}) * 86399 / {rows})::int) as loaded_at
              {f", timestamp '{date:%F} 23:59:59' as synced_at" if fact.rewritten else ""}
            from range({first}, {first + rows}) as ids (id)"""

    def _date(self, day: int) -> datetime:
        return START + timedelta(days=day - 1 + self.seed % 7)

    def _lookup_rows(self, name: str, first: int, last: int) -> str:
        return f"""
            select id::int as id, {_WORDS[:5]}[1 + floor(5 * {self._uniform(name)})::int] as family,
              round(5 + 40 * {self._uniform("c")}, 2)::double as cost
            from range({first}, {last + 1}) as ids (id)"""

    def _uniform(self, salt: str) -> str:
        offset = random.Random(f"{self.seed}{salt}").getrandbits(40)
        return f"((hash(id * 7919 + {offset}) % 1000000 + 0.5) / 1e6)"


def make_world(seed: int) -> World:
    chance, world = random.Random(seed), World(seed)
    world.lookups = {f"lookup_{n}": chance.choice([12, 60, 400]) for n in range(chance.randint(1, 2))}
    world.growing = [name for name in world.lookups if chance.random() < 0.5]
    for name in world.lookups:
        add_model(
            world, f"stg_{name}", chance.choice(["view", "table"]), f"select id, family, cost from {{{name}}}"
        )
    for number in range(chance.randint(1, 3)):
        world.facts.append(fact := _fact(chance, f"events_{number}", chance.choice(list(world.lookups))))
        _add_models(world, chance, fact)
        loader = random.Random(f"{seed} loader {number}")
        fact.is_rolling = world.backlog > 1 and loader.random() < 0.2
        fact.rewritten = 0 if fact.is_rolling else loader.choice([0, 0, 0, 0.05, 0.3])
    if len(world.facts) > 1:
        a, b = (f"{{lines_{one.name}}}" for one in chance.sample(world.facts, 2))
        sql = chance.choice(
            [
                f"select day, sum(net) as net, count(*) as events "
                f"from (select * from {a} union all select * from {b}) as both_ group by day",
                f"select a.lookup_id, sum(a.net) as net, max(b.net) as other_net from {a} as a left join "
                f"(select lookup_id, sum(net) as net from {b} group by lookup_id) as b "
                "on b.lookup_id = a.lookup_id group by a.lookup_id",
            ]
        )
        world.marts.append(add_model(world, "overview", chance.choice(["table", "view"]), sql))
    return world


def _fact(chance: random.Random, name: str, lookup: str) -> Fact:
    sizes = {"channel": chance.randint(2, 6), "status": chance.randint(3, 4), "region": chance.randint(2, 12)}
    skew = chance.uniform(0, 1.3)
    normal = "sqrt(-2 * ln({u})) * cos(2 * pi() * {v})"
    amounts = [
        f"exp(7 + {chance.uniform(0.3, 1.3)} * {normal})",
        "100 + 5000 * {u}",
        "-3000 * ln({u})",
        "[499, 999, 2499][1 + floor(3 * {u})::int]",
    ]
    return Fact(
        name,
        lookup,
        rows=exp(chance.uniform(3.7, 6.4)),
        noise=chance.choice([0.02, 0.05, 0.1, 0.2]),
        weekend=chance.choice([1, 1, 0.7, 0.35, 1.4]),
        growth=chance.choice([0, 0, 0.005, 0.02]),
        categories={
            column: {value: (1 + n) ** -skew for n, value in enumerate(chance.sample(_WORDS, size))}
            for column, size in sizes.items()
        },
        amount=chance.choice(amounts),
        missing=chance.choice([0, 0, 0.01, 0.08]),
    )


def _add_models(world: World, chance: random.Random, fact: Fact) -> None:
    name, statuses = fact.name, list(fact.categories["status"])
    world.variables[f"fee_{name}"] = 0.1
    staged = add_model(
        world,
        f"stg_{name}",
        chance.choice(["view", "view", "table"]),
        "select id, lookup_id, channel, status, region, quantity, amount / 100 as price, loaded_at "
        f"from {{{name}}}",
    )
    for depth in range(chance.randint(0, 2)):
        staged = add_model(
            world, f"int{depth}_{name}", chance.choice(["view", "table"]), f"select * from {{{staged}}}"
        )
    arms = " ".join(f"when '{value}' then {1 - n / 20}" for n, value in enumerate(fact.categories["channel"]))
    kept = chance.choice(
        [f"e.status <> '{statuses[-1]}'", f"e.status in {tuple(statuses[:-1])}", "e.quantity > 0"]
    )
    lines = add_model(
        world,
        f"lines_{name}",
        chance.choice(["table", "table", "incremental", "view"]),
        f"""select e.id, e.lookup_id, e.region, l.family, e.loaded_at, cast(e.loaded_at as date) as day,
          {chance.choice(["e.price", "coalesce(e.price, 0)"])} * e.quantity * (1 - {{fee_{name}}}) as net,
          e.price * case e.channel {arms} {chance.choice(["", "else 0"])} end as takings,
          l.cost * e.quantity as cost
        from {{{staged}}} as e {chance.choice(["join", "left join"])}
          {{stg_{fact.lookup}}} as l on l.id = e.lookup_id
        where {kept}""",
    )
    sums = "sum(net) as net, sum(takings) as takings, sum(cost) as cost, count(*) as events"
    for key in chance.sample(["day", "family", "day, region", "lookup_id"], chance.randint(1, 2)):
        sql = f"select {key}, {sums} from {{{lines}}} group by {key}"
        world.marts.append(
            add_model(world, f"by_{key[-3:]}_{name}", chance.choice(["table", "table", "view"]), sql)
        )


def add_model(world: World, name: str, materialization: str, sql: str) -> str:
    datasets = [*world.lookups, *(one.name for one in world.facts), *world.models]
    world.models[name] = Model(
        name, materialization, sql, tuple(one for one in datasets if f"{{{one}}}" in sql)
    )
    return name
