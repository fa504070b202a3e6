"""Random models, on tables with null keys and repeated rows, give the same rows from the inputs found."""

import random

import pytest

VALUES = [None, 0, 1, 2, 3]


class Models:
    """Writes queries with the columns k and v.

    It keeps to where the check holds for any correct tracing: each table is read once, and no outer join
    reads a window. Otherwise a row that was needed for one purpose can make an extra row by another path.
    """

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tables = []
        self.ctes = []
        self.windows = 0

    def model(self):
        body = self.query(3)
        return f"with {', '.join(self.ctes)} {body}" if self.ctes else body

    def source(self, depth):
        if depth == 0 or self.random.random() < 0.2:
            self.tables.append(f"t{len(self.tables)}")
            return f"mart.{self.tables[-1]}"
        query = self.query(depth)
        if self.random.random() < 0.5:
            return f"({query})"
        self.ctes.append(f"cte{len(self.ctes)} as ({query})")
        return f"cte{len(self.ctes) - 1}"

    def query(self, depth):
        pick = self.random.choice
        windows_before = self.windows
        a = f"{self.source(depth - 1)} as a"
        shape = pick(["join", "join", "using", "union", "group", "distinct", "window", "filter"])
        if shape in ("join", "using", "union"):
            b = f"{self.source(depth - 1)} as b"
            join = pick(["inner", "left", "right", "full"]) if self.windows == windows_before else "inner"
            return {
                "join": f"select {pick('ab')}.k, {pick(['a.v', 'b.v', 'a.v + b.v'])} as v "
                f"from {a} {join} join {b} on a.k = b.{pick('kv')}",
                "using": f"select * from {a} {join} join {b} using (k, v)",
                "union": f"select * from {a} union {pick(['', 'all'])} select v, k from {b}",
            }[shape]
        self.windows += shape == "window"
        aggregate = pick(["sum(v)", "count(*)", "max(v)", "count(distinct v)"])
        window = pick(["rank()", "sum(v)", "count(*)"])
        return {
            "group": f"select k, cast({aggregate} as int) as v from {a} group by k "
            + pick(["", "having count(*) > 1"]),
            "distinct": f"select distinct k, v % 2 as v from {a}",
            "window": f"select k, cast({window} over ({pick(['', 'partition by k'])} order by v) as int) "
            f"as v from {a}",
            "filter": f"select a.* from {a} where v {pick(['is null', '> 0', '<> 2'])}",
        }[shape]


@pytest.mark.parametrize(
    "seeds", [range(25), pytest.param(range(25, 400), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_the_model_run_on_only_the_rows_found_gives_the_same_output(bench, seeds):
    narrowed = 0
    for seed in seeds:
        models = Models(seed)
        sql, pick = models.model(), models.random.choice
        for table in models.tables:
            bench.source(table, "k int, v int", [(pick(VALUES), pick(VALUES)) for _ in range(8)])
        k, v = pick(sorted(bench.rows(sql), key=repr) or [(0, 0)])
        where = " and ".join(f"{n} is null" if x is None else f"{n} = {x}" for n, x in [("k", k), ("v", v)])
        trace = bench.check(sql, where)
        narrowed += any(each.total < each.size for each in trace.inputs)
    # Returning every input row would pass the check above.
    assert narrowed > 0.7 * len(seeds)
