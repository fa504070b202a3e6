"""Pipe syntax, rewritten as a chain of CTEs with one for each operator.

The parser folds several operators into one `select`, which changes what their names mean.

    from t |> set a = a + 1 |> drop b
    select * from (with `|> 1 from` as (select * from t),
                        `|> 2 set` as (select * replace (a + 1 as a) from `|> 1 from`), ...
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from sqlglot.errors import ParseError
from sqlglot.tokenizer_core import Token, TokenType

from dbt_provenance.tracing.functions import words
from dbt_provenance.tracing.tokens import (
    CLOSING,
    OPENING,
    Edit,
    outermost,
    partner,
    replaced,
    split,
    text_of,
    word,
)

_PREFIX = "|> "
_CLAUSES = words("as where limit offset order tablesample pivot unpivot match_recognize")
_JOINS = words("join inner left right full cross natural semi anti lateral")
_SET_OPERATORS = (TokenType.UNION, TokenType.INTERSECT, TokenType.EXCEPT)
_KEEP_ALIASES = _CLAUSES | words("from extend window set drop rename distinct join")
_QUERY_WORDS = words("select from with values table")
_ORDER_WORDS = words("asc desc nulls first last")

_Tokens = Sequence[Token]


@dataclass
class _Level:
    """An open bracket: where its content starts, and whether that has pipes of its own or inner ones."""

    start: int
    has_own: bool = False
    has_inner: bool = False


def keeps_aliases(cte: str) -> bool:
    """Whether this CTE stands for an operator after which the tables' aliases can still be named."""
    return cte.startswith(_PREFIX) and cte.rpartition(" ")[2] in _KEEP_ALIASES


def innermost_pipes(sql: str, tokens: _Tokens, family: str) -> Iterator[Edit]:
    """Rewrites each pipeline that holds no other."""
    levels = [_Level(0)]
    for index, token in enumerate([*tokens, None]):
        kind, level = token.token_type if token else TokenType.SEMICOLON, levels[-1]
        if kind in OPENING:
            levels.append(_Level(index + 1))
        elif kind is TokenType.PIPE_GT and index > level.start:
            # One that starts with an operator is a part of the pipeline around it.
            level.has_own = tokens[level.start].token_type is not TokenType.PIPE_GT
        elif kind in CLOSING or kind is TokenType.SEMICOLON:
            levels.pop()
            if level.has_own and not level.has_inner:
                query = tokens[level.start + _query_start(tokens[level.start : index]) : index]
                yield replaced(query[0], _Pipeline(sql, family).rewritten(query), query[-1])
            if levels:
                levels[-1].has_inner |= level.has_own or level.has_inner
            else:
                levels.append(_Level(index + 1))


def flows(sql: str, tokens: _Tokens) -> Iterator[Edit]:
    """Snowflake's `select ... ->> select ... from $1`, where `$1` is the result of the statement before."""
    parts = split(next(iter(split(tokens, TokenType.SEMICOLON)), ()), TokenType.DARROW)
    for number, part in enumerate(parts if len(parts) > 1 else (), 1):
        for before, sign, back in zip(part, part[1:], part[2:], strict=False):
            if word(before) in ("from", "join") and sign.text == "$" and back.text.isdigit():
                yield replaced(sign, f'"->> {number - int(back.text)}"', back)
        opening = f'{"with" if number == 1 else ""} "->> {number}" as ('
        gap_start = parts[number - 2][-1].end + 1 if number > 1 else part[0].start
        yield gap_start, part[0].start, ("), " if number > 1 else "") + opening
        if number == len(parts):
            yield part[-1].end + 1, part[-1].end + 1, f') select * from "->> {number}"'


def _query_start(tokens: _Tokens) -> int:
    """Past a `with` clause, whose CTEs every operator can name, and past `create table t as` or the like."""
    is_in_with = False
    for index in outermost(tokens):
        own, before = word(tokens[index]), word(tokens[index - 1]) if index else "as"
        is_in_with |= own == "with"
        if own in ("select", "from", "values") or (own == "table" and before in ("as", ")")):
            return index
        if _is_query(tokens, index) and not (is_in_with and before in ("as", "materialized")):
            return index
    raise ParseError("a pipe operator follows no query")


def _is_query(tokens: _Tokens, index: int) -> bool:
    """Whether a query in parentheses starts here."""
    inside = next((token for token in tokens[index : index + 20] if token.text != "("), tokens[index])
    return tokens[index].token_type is TokenType.L_PAREN and word(inside) in _QUERY_WORDS


class _Pipeline:
    def __init__(self, sql: str, family: str, numbers: Iterator[int] | None = None, first: str = "") -> None:
        self._sql = sql
        self._family = family
        self._numbers = numbers or count(1)
        self._ctes: list[str] = []
        self._input = first
        self._is_recursive = False

    def rewritten(self, tokens: _Tokens) -> str:
        parts = split(tokens, TokenType.PIPE_GT)
        if not self._input:
            self._start(parts.pop(0))
        for operator in parts:
            self._apply(operator)
        recursive = "recursive " * self._is_recursive
        return f"select * from (with {recursive}{', '.join(self._ctes)} select * from {self._input})"

    def _text(self, tokens: _Tokens) -> str:
        return text_of(tokens, self._sql)

    def _add(self, operator: str, query: str) -> None:
        self._input = f"`{_PREFIX}{next(self._numbers)} {operator}`"
        self._ctes.append(f"{self._input} as ({query})")

    def _start(self, tokens: _Tokens) -> None:
        first = word(tokens[0])
        is_whole = not any(tokens[index].token_type in _SET_OPERATORS for index in outermost(tokens))
        is_aliased = first == "(" and 0 < len(tokens) - 1 - partner(tokens, 0) <= 2
        if is_whole and first in ("from", "table"):
            self._add("from", f"select * from {self._text(tokens[1:])}")
        elif is_whole and (first == "values" or (is_aliased and tokens[-1].text.isidentifier())):
            self._add("from", f"select * from {self._text(tokens)}")
        else:
            self._add("query", self._text(tokens))

    def _apply(self, tokens: _Tokens) -> None:
        name, rest, table = word(tokens[0]).partition(" ")[0], tokens[1:], self._input
        outer = [tokens[index] for index in outermost(tokens)]
        has_join = any(token.token_type is TokenType.JOIN for token in outer)
        if name in ("select", "extend", "window"):
            items, windows = _before_windows(rest)
            star = "" if name == "select" else "*, "
            self._add(name, f"select {star}{self._text(items)} from {table} {self._text(windows)}")
        elif name in _CLAUSES or (name in _JOINS and has_join):
            self._add(name if name in _CLAUSES else "join", f"select * from {table} {self._text(tokens)}")
        elif name == "set":
            self._set(split(rest))
        elif name == "drop":
            self._add(name, f"select * except ({self._text(rest)}) from {table}")
        elif name == "rename":
            pairs = (f"{self._text(pair[:1])} as {self._text(pair[-1:])}" for pair in split(rest))
            self._add(name, f"select * rename ({', '.join(pairs)}) from {table}")
        elif name == "distinct" and not rest:
            self._add(name, f"select distinct * from {table}")
        elif name == "aggregate":
            self._add(name, self._aggregate(rest))
        elif name == "recursive":
            self._recursive_union(rest)
        elif name == "with":
            is_recursive = word(rest[0]) == "recursive"
            self._is_recursive |= is_recursive
            self._ctes += map(self._text, split(rest[is_recursive:]))
        elif name == "assert":
            self._add(name, f"select {self._text(rest)} from {table}")
            self._input = table
        elif name == "call":
            opening = [token.text for token in rest].index("(")
            comma = "" if rest[opening + 1].text == ")" else ", "
            function, arguments = self._text(rest[:opening]), self._text(rest[opening + 1 :])
            self._add("from", f"select * from {function}((select * from {table}){comma}{arguments}")
        elif any(token.token_type in _SET_OPERATORS for token in outer):
            self._add("operation", f"select * from {table} {self._set_operation(tokens)}")
        else:
            raise ParseError(f"the pipe operator {name} is not supported")

    def _set(self, assignments: Sequence[_Tokens]) -> None:
        """In Spark an assignment sees those before it."""
        changes = [f"{self._text(each[2:])} as {self._text(each[:1])}" for each in assignments]
        if any(each[1].token_type is not TokenType.EQ for each in assignments):
            raise ParseError("the pipe operator set takes only a column's name")
        for change in changes if self._family == "spark" else [", ".join(changes)]:
            self._add("set", f"select * replace ({change}) from {self._input}")

    def _set_operation(self, tokens: _Tokens) -> str:
        """`union all (a), (b)` is `union all (a) union all (b)`."""
        first, *others = split(tokens)
        if not others or not all(_is_query(other, 0) for other in others):
            return self._text(tokens)
        operator = self._text(first[: partner(first, len(first) - 1)])
        return " ".join([self._text(first), *(f"{operator} {self._text(other)}" for other in others)])

    def _recursive_union(self, tokens: _Tokens) -> None:
        opening = [token.text for token in tokens].index("(")
        closing = partner(tokens, opening)
        name = self._text(tokens[closing + 1 :][-1:]) or f"`{_PREFIX}{next(self._numbers)} recursion`"
        body = tokens[opening + 1 : closing]
        is_subpipeline = body[0].token_type is TokenType.PIPE_GT
        again = (
            _Pipeline(self._sql, self._family, self._numbers, name).rewritten(body)
            if is_subpipeline
            else self._text(body)
        )
        self._ctes.append(f"{name} as (select * from {self._input} {self._text(tokens[:opening])} ({again}))")
        self._input, self._is_recursive = name, True

    def _aggregate(self, tokens: _Tokens) -> str:
        """The keys come first. They are grouped by position, so that no alias hides an input."""
        starts = (index for index in outermost(tokens) if word(tokens[index]) in ("group by", "group"))
        start = next(starts, len(tokens))
        orders_all = start < len(tokens) and word(tokens[start]) == "group"
        keys: list[_Tokens] = []
        listed = tokens[start + (3 if orders_all else 1) :]
        grouping = ", ".join(self._grouping(each, keys) for each in split(listed))
        items = [*keys, *split(tokens[:start])]
        plain = [_without_order(item) for item in items]
        order = [
            f"{position} {self._text(item[len(value) :])}"
            for position, (item, value) in enumerate(zip(items, plain, strict=True), 1)
            if len(value) < len(item) or (orders_all and position <= len(keys))
        ]
        group_by = f" group by {grouping}" if keys else ""
        order_by = f" order by {', '.join(order)}" if order else ""
        return f"select {', '.join(map(self._text, plain))} from {self._input}{group_by}{order_by}"

    def _grouping(self, tokens: _Tokens, keys: list[_Tokens]) -> str:
        """A grouping item with a position for each key in it, which is added to `keys`."""
        opening = int(word(tokens[0]) in ("rollup", "cube", "grouping sets"))
        is_wrapped = (
            len(tokens) > opening
            and tokens[opening].text == "("
            and partner(tokens, opening) == len(tokens) - 1
        )
        if is_wrapped and not _is_query(tokens, opening):
            inner = ", ".join(self._grouping(each, keys) for each in split(tokens[opening + 1 : -1]))
            return f"{self._text(tokens[:opening])} ({inner})"
        if len(tokens) == 1 and tokens[0].token_type is TokenType.NUMBER:
            raise ParseError("the pipe operator aggregate is not supported with a position for a key")
        spelled = [[token.text.lower() for token in key] for key in (*keys, tokens)]
        position = spelled.index(spelled[-1])
        keys.extend([tokens] if position == len(keys) else ())
        return str(position + 1)


def _before_windows(tokens: _Tokens) -> tuple[_Tokens, _Tokens]:
    """A select list, and the `window w as (...)` after it."""
    for index in outermost(tokens):
        is_defined = [word(each) for each in tokens[index + 2 : index + 3]] == ["as"]
        if tokens[index].token_type is TokenType.WINDOW and is_defined:
            return tokens[:index], tokens[index:]
    return tokens, ()


def _without_order(tokens: _Tokens) -> _Tokens:
    ends = (index for index in outermost(tokens) if word(tokens[index]) in ("asc", "desc", "nulls") and index)
    end = next(
        (index for index in ends if all(word(token) in _ORDER_WORDS for token in tokens[index:])), None
    )
    return tokens[:end]
