"""Makes up valid DuckDB queries. Few names are used, so that they often hide and repeat each other."""

import random

_TABLES = {"t": ["k", "a", "b", "c"], "u": ["k", "x", "y"], "v": ["z", "k", "a"]}
_NAMES = ["k", "a", "b", "c", "x", "y", "z", "p", "q"]


class QueryMaker:
    def __init__(self, seed):
        self._draw = random.Random(seed)
        self._relations = dict(_TABLES)

    def statement(self):
        ctes = []
        for name in self._draw.sample(["one", "two", "u"], self._draw.randint(0, 3)):
            sql, self._relations[name] = self._query(depth=1)
            ctes.append(f"{name} as ({sql})")
        return (f"with {', '.join(ctes)} " if ctes else "") + self._query(depth=1)[0]

    def _query(self, depth):
        sql, names = self._select(depth)
        if self._draw.random() > 0.2:
            return sql, names
        if self._draw.random() < 0.4:
            other, added = self._select(0)
            return f"{sql} union all by name {other}", list(dict.fromkeys(names + added))
        source, columns, _ = self._from(0)
        operator = self._draw.choice(["union all", "union all", "union", "except", "intersect"])
        return (
            f"{sql} {operator} select {', '.join(self._value(columns) for _ in names)} from {source}",
            names,
        )

    def _table(self, depth):
        if depth and self._draw.random() < 0.3:
            sql, names = self._query(depth - 1)
            return f"({sql})", names
        name = self._draw.choice(list(self._relations)[-4:])
        return name, self._relations[name]

    def _from(self, depth):
        """The clause, the ways to name its columns, and the columns of its first table, `l`."""
        left, names = self._table(depth)
        if self._draw.random() < 0.6:
            return f"{left} l", [*names, *(f"l.{name}" for name in names)], names
        right, others = self._table(0)
        columns = [*(f"l.{name}" for name in names), *(f"r.{name}" for name in others)]
        columns += sorted(set(names) ^ set(others))
        kind = self._draw.choice(["", "left", "right", "full"])
        if (common := sorted(set(names) & set(others))) and self._draw.random() < 0.6:
            key = self._draw.choice(common)
            return f"{left} l {kind} join {right} r using ({key})", [*columns, key], names
        condition = f"l.{self._draw.choice(names)} = r.{self._draw.choice(others)}"
        return f"{left} l {kind} join {right} r on {condition}", columns, names

    def _select(self, depth):
        source, columns, first = self._from(depth)
        names = self._draw.sample(_NAMES, self._draw.randint(2, 4))
        where = f" where {self._condition(columns)}" if self._draw.random() < 0.25 else ""
        style = self._draw.random()
        if style < 0.25:
            star, names = self._star(first, columns)
            return f"select {star} from {source}{where}", names
        if style < 0.4:
            measures = ", ".join(f"{self._aggregate(columns)} as {name}" for name in names[1:])
            group = self._draw.choice(["1", "all"])
            key = self._draw.choice(columns)
            return f"select {key} as {names[0]}, {measures} from {source}{where} group by {group}", names
        items = []
        for name in names:
            items.append(f"{self._item(columns)} as {name}")
            is_free = not any(column.rpartition(".")[2] == name for column in columns)
            if is_free and not any(word in items[-1] for word in ("over", "select")):
                columns = [*columns, name]
        return f"select {', '.join(items)} from {source}{where}", names

    def _star(self, names, columns):
        chosen, style = self._draw.choice(names), self._draw.random()
        if style < 0.3 and len(names) > 1:
            return f"l.* exclude ({chosen})", [name for name in names if name != chosen]
        if style < 0.6:
            return f"l.* replace ({self._value(columns)} as {chosen})", names
        if style < 0.8 and "w" not in names:
            return f"l.* rename ({chosen} as w)", ["w" if name == chosen else name for name in names]
        return "l.*", names

    def _item(self, columns):
        one, two = self._draw.choices(columns, k=2)
        windowed = f"sum({self._value(columns)}) over (partition by {one} order by {two})"
        scalar = f"(select max(s.a + {self._qualified(columns)}) from t s where s.b > 1)"
        return self._draw.choice([windowed, scalar, one, *(self._value(columns) for _ in range(5))])

    def _qualified(self, columns):
        return self._draw.choice([column for column in columns if "." in column])

    def _value(self, columns):
        one, two, three = self._draw.choices(columns, k=3)
        choice = f"case when {one} > 2 then {two} else {three} * 3 end"
        packed = f"{{'f': {one}, 'g': {two}}}.g"
        return self._draw.choice([one, f"{one} + {two}", f"coalesce({one}, {two}, 0) + 1", choice, packed])

    def _aggregate(self, columns):
        one, two = self._draw.choices(columns, k=2)
        return self._draw.choice([f"sum({one} + {two})", f"sum({one}) filter (where {two} > 1)", "count(*)"])

    def _condition(self, columns):
        one = self._qualified(columns)
        exists = f"exists (select 1 from v s where s.z = {one})"
        return self._draw.choice([f"{one} > 1", f"{one} in (select b from t where c > 1)", exists])
