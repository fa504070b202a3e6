"""Placeholders, such as `<env_var:PII_SALT#3fa2>`, for text from variables and queries.

`macros/support/placeholders.sql` has the same rules, and a test holds the two equal.
"""

import hashlib
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse
from typing import Any

PLACEHOLDER = re.compile(r"<(?P<names>(?:env_var|var|target|query):[^<>#]*)(?:#(?P<mark>[0-9a-f]{4}))?>")
QUERY = "query:result"
"""The name for what Jinja fetched from the warehouse, which may be a row's value."""
ADDRESS_WITH_SECRET = re.compile(r"(?i)://\S*[@?]|passw|pwd|secret|token|key\W*=")

_PLAIN = re.compile(
    r"(?i)\s*(-?\d{1,13}(\.\d+)?|\d{4}-\d\d(-\d\d([ T]\d\d:[\d:.]+ ?(Z|UTC|[-+][\d:]+)?)?)?)\s*$"
)
_SECRET_NAME = re.compile(
    r"(?i)passw|pwd|secret|token|credential|salt|pepper|(?<![a-z])pin$|(api|private|access|encryption).?key"
)
_NUMBER = r"(?<![^\W_])\d{1,13}(?:T\d+|Z)?(?![^\W_])"
_TIME = r"\d{4}-\d\d-\d\d(?:[ T][-\d:.+Z]+)?"
_QUERIES = frozenset(
    [
        "run_query",
        "load_result",
        "execute",
        "get_column_values",
        "get_single_value",
        "get_query_results_as_dict",
    ]
)
# A pattern that begins with a plain character is sought many times faster than one that begins with a word.
_CALL_BACKWARDS = re.compile(r"\(\s*(\w+)")
_DISPATCHED = re.compile(r"""dispatch\([^'")]*['"](\w+)""")
_PIVOTED = re.compile(r"(?i)\bfor\s+\S+\s+in\s*\(([^)]*)\)")
_WORD = re.compile(r"[^\W_]+")
_NAME = re.compile(r'"[^"]*"|`[^`]*`|\w+')
_DELIMITERS = {"--": ("-- ", ""), "/*": ("/* ", " */"), "$$": ("$$", "$$")}
_JINJA_COMMENT = re.compile(r"(?s)\{#.*?#\}")
_VARIABLE = re.compile(
    r"""var(?:(?<=\b(env_)var)|(?<=\bvar))\s*\(\s*(?:(?:\w+\s*=\s*)?[\\"']+([^\\"']+)[\\"']+\s*[,)])?"""
)
_QUOTE = re.compile(r"""['"\\]""")
_LONG_NUMBER = re.compile(r"(?<![\w.:#-])\d{5,}(?![\w.-])")
_OUR_STAMP = re.compile(r"cast\('[-0-9a-f]{32,36}'")
_LONG = 8


def mark_of(text: str) -> str:
    """Sixteen bits show a change, and are too few to confirm a guess at any but the weakest secret."""
    return hashlib.md5(text.encode(errors="surrogatepass"), usedforsecurity=False).hexdigest()[:4]


def placeholder(name: str, text: str) -> str:
    """A scheduler's name for the run has no mark, since it is no change."""
    is_run_id = name.startswith("env_var:") and name.endswith(("RUN_ID", "INVOCATION_ID"))
    return f"<{name}>" if is_run_id else f"<{name}#{mark_of(text)}>"


@cache
def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def is_plain(name: str, text: str) -> bool:
    """A number, a date, a time, a truth value or nothing, unless its name says that it is a secret."""
    return text.strip().lower() in ("", "true", "false") or (
        not is_secret_name(name) and _PLAIN.match(text) is not None
    )


def texts_in(value: Any) -> Iterator[str]:
    """Each single value inside a value, as text."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(item)
    elif value is not None:
        yield str(value)


def texts_to_hide(values: Mapping[str, Any], public: str, *, long_only: bool = False) -> dict[str, str]:
    """The placeholder for each text that may not be stored.

    One that stands in `public`, the code and names that are stored anyway, is left alone: hiding it there
    would give it away.
    """
    hidden: dict[str, str] = {}
    for name, value in values.items():
        for text in texts_in(value):
            is_passed_over = is_plain(name, text) or (long_only and len(text) < _LONG)
            if not is_passed_over and not (text in public and re.search(_as_word(text), public)):
                hidden.setdefault(text, placeholder(name, text))
    return hidden


def with_placeholders(text: str, hidden: Mapping[str, str]) -> str:
    """In one pass, so that no placeholder is itself replaced. A short text counts only as a word."""
    if not hidden:
        return text
    found = sorted((value for value in hidden if value in text), key=len, reverse=True)
    pattern = "|".join(re.escape(value) if len(value) >= _LONG else _as_word(value) for value in found)
    return re.sub(pattern, lambda value: hidden[value[0]], text) if found else text


def words_of(text: str) -> set[str]:
    # Code repeats itself, and splitting is faster than matching.
    return set(_WORD.findall(" ".join(set(text.lower().split()))))


def variables_named(code: str) -> list[str]:
    """Those that some Jinja reads, in SQL or in YAML's quotes. A name that it computes is `?`."""
    found = _VARIABLE.findall(_JINJA_COMMENT.sub("", code)) if "var" in code else ()
    return list(dict.fromkeys(f"{prefix}var:{key or '?'}" for prefix, key in found))


def names_called(code: str) -> set[str]:
    """In code that has any Jinja, each word before a bracket and each name that is dispatched."""
    if "{" not in code:
        return set()
    return {name[::-1] for name in set(_CALL_BACKWARDS.findall(code[::-1]))}.union(_DISPATCHED.findall(code))


def queries_among(called: Iterable[str]) -> list[str]:
    """`QUERY`, if Jinja that calls these names may read the warehouse."""
    return [] if _QUERIES.isdisjoint(called) else [QUERY]


@dataclass(frozen=True)
class Hiding:
    """What to hide in one node's texts."""

    placeholders: Mapping[str, str]
    doubtful: Sequence[str]
    """The variables whose text may stand in the SQL in another form, or whose value we do not know."""
    public: str
    """The code and the names that are stored anyway."""

    def value(self, value: Any) -> Any:
        """Text, or a list or mapping of it to any depth."""
        if isinstance(value, Mapping):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.value, value))
        return with_placeholders(value, self.placeholders) if isinstance(value, str) else value

    def sql(self, sql: str, text_pattern: str, more_words: Callable[[], Container[str]]) -> str:
        """SQL that can still be traced: outside strings and comments, text is a name or a keyword.

        Jinja may cut a value up or encode it. So where a variable is `doubtful`, a string or a comment stays
        only if each of its words is accounted for. Those of a pivot are the names of columns. A number is no
        word, unless a query may have given it.
        """
        # A value with a quote in it would shift the ends of every string after it.
        awkward = {
            f"'{text}'": f"'{name}'" for text, name in self.placeholders.items() if _QUOTE.search(text)
        }
        pieces = _split(with_placeholders(sql, awkward), text_pattern)
        secret_names = ",".join(filter(is_secret_name, self.doubtful))
        unexplained = (
            [one for one in _LONG_NUMBER.findall(sql) if one not in self.public] if secret_names else []
        )
        hidden = {
            **{number: placeholder(secret_names, number) for number in unexplained},
            **self.placeholders,
        }
        numbers = {text: f"'{name}'" for text, name in hidden.items() if text.isdigit()}
        known = cache(lambda: words_of(" ".join([self.public, *pieces[::2], *_PIVOTED.findall(sql)])))
        no_word = re.compile(f"{PLACEHOLDER.pattern}|{_TIME if QUERY in self.doubtful else _NUMBER}")

        def is_accounted_for(piece: str) -> bool:
            words = () if piece in self.public else words_of(no_word.sub(" ", piece))
            return all(word in more_words() or word in known() for word in words)

        if hidden:
            pieces[1::2] = [with_placeholders(piece, hidden) for piece in pieces[1::2]]
        if self.doubtful and (unsafe := set(filterfalse(is_accounted_for, set(pieces[1::2])))):
            for place in range(1, len(pieces), 2):
                piece = pieces[place]
                if piece in unsafe and not _OUR_STAMP.fullmatch(pieces[place - 1][-5:] + piece):
                    pieces[place] = self._instead_of(piece)
        if numbers:
            pieces[::2] = [with_placeholders(piece, numbers) for piece in pieces[::2]]
        return "".join(pieces)

    def names(
        self, sql: str, text_pattern: str, known: Set[str], more_words: Set[str], quote: Callable[[str], str]
    ) -> str:
        """With a quoted placeholder for each name that has a word which is neither public nor `known`."""
        accounted = known | words_of(self.public) | (more_words - words_of(" ".join(self.placeholders)))

        def hidden(name: re.Match[str]) -> str:
            if words_of(re.sub(_NUMBER, " ", name[0])) <= accounted:
                return name[0]
            return quote(placeholder(",".join(self.doubtful), name[0].strip('"`').lower()))

        pieces = _split(sql, text_pattern)
        pieces[::2] = [_NAME.sub(hidden, piece) for piece in pieces[::2]]
        return "".join(pieces)

    def _instead_of(self, piece: str) -> str:
        opening, closing = _DELIMITERS.get(piece[:2], (piece[0], piece[0]))
        text = piece[len(opening.strip()) : len(piece) - len(closing.strip())]
        return opening + placeholder(",".join(sorted(self.doubtful)), text) + closing


def filled(sql: str, variables: Mapping[str, Any]) -> tuple[str, list[str]]:
    """Stored SQL with today's values, and the names of those that are not set or have changed since.

    `variables` are dbt's vars. The environment is read as it is.
    """
    unfilled: dict[str, None] = {}

    def value_for(found: re.Match[str]) -> str:
        names = found["names"].split(",")
        for kind, _, key in (name.partition(":") for name in names):
            value = (
                os.environ.get(key) if kind == "env_var" else variables.get(key) if kind == "var" else None
            )
            for text in texts_in(value):
                if mark_of(text) == found["mark"]:
                    return text
        unfilled.update(dict.fromkeys(names))
        return found[0]

    return PLACEHOLDER.sub(value_for, sql), list(unfilled)


def _split(sql: str, text_pattern: str) -> list[str]:
    """Every second piece is a string or a comment."""
    return re.split(rf"(?s)({text_pattern}|--[^\n]*|/\*.*?\*/)", sql)


def _as_word(text: str) -> str:
    return rf"(?<![^\W_]){re.escape(text)}(?![^\W_])"
