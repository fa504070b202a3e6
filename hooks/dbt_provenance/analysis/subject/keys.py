"""The values by which a column picks one person's rows, and what makes a column fit for that.

Values are held and compared as digests, so that no statement, and no log of statements, contains one.
"""

import hashlib
import re
from dataclasses import dataclass

from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.project import AUDIT_COLUMNS, Node

_is_text = re.compile(r"(?i)char|text|string|^$").search
_is_identifier_name = re.compile(
    r"(?i)(e_?mail|phone|mobile|ssn|passport|iban|user_?name)(_?(address|number))?$"
).search
_is_key_name = re.compile(r"(?i)(^|_)(id|uuid|key|sk)$").search
_DECORATIONS = frozenset({"raw", "src", "stg", "dim", "snapshot", "snap", "history", "scd"})
SAME_ROWS = "in the same rows"
"""How a key was found that picks no more rows of its own table than another does."""


@dataclass(frozen=True)
class PersonKey:
    digests: frozenset[str]
    is_strong: bool
    """A strong key names the person or a record of theirs. A weak one is a value that only they have."""
    how: str
    is_stable: bool = False
    """Whether it is the person's own id, which unlike an address or a hash is the same in rows of any age."""


def digest(value: str) -> str:
    """The warehouse is asked for the same of a column. An email address is the same in any case."""
    text = value.strip(" ")
    return hashlib.md5(
        (text.lower() if "@" in text else text).encode(errors="replace"), usedforsecurity=False
    ).hexdigest()


def holds_text(data_type: str) -> bool:
    return _is_text(data_type) is not None


def has_key_name(column: str) -> bool:
    return _is_key_name(column) is not None


def is_own_key(graph: Graph, place: Place) -> bool:
    """Whether a column is declared or named as what tells its dataset's rows apart."""
    node, column = graph.nodes[place.node], (place.column or "").lower()
    thing = _thing_in(node)
    if column in ("id", "uuid", *(f"{thing}{end}" for end in ("id", "_id", "_uuid", "_key", "_number"))):
        return True
    tests = (graph.nodes[child].details for child in graph.children(place.node))
    unique = [test.get("column", "") for test in tests if test.get("test") == "unique"]
    return column in (name.lower() for name in unique)


def is_identifier(column: str) -> bool:
    """A `pii` tag would not do: a birthday is personal, but its row in a calendar is nobody's."""
    return _is_identifier_name(column) is not None


def is_id(graph: Graph, place: Place) -> bool:
    """Whether a column of the table where a search began is an id."""
    column = place.column or ""
    return (
        is_own_key(graph, place)
        and (has_key_name(column) or column.lower().endswith(("id", "_number")))
        and not is_identifier(column)
    )


def is_bookkeeping(node: Node, column: str) -> bool:
    """Whether this package or a snapshot added the column. It picks no row that the others do not."""
    return column.lower() in AUDIT_COLUMNS or (node.kind == "snapshot" and column.lower().startswith("dbt_"))


def names_agree(graph: Graph, near: Place, far: Place) -> bool:
    """Whether `far` is named as a reference to `near`, as `customer_id` is to `customers.id`."""
    column = (far.column or "").lower()
    return column == (near.column or "").lower() != "id" or _thing_in(graph.nodes[near.node]) in column


def _thing_in(node: Node) -> str:
    """What one row is, by the table's name: `order` for `raw_orders`."""
    words = re.findall("[a-z0-9]+", (node.relation.name if node.relation else node.name).lower())
    name = "_".join(word for word in words if word not in _DECORATIONS) or node.name
    return re.sub("(?<=ss)es$|(?<!s)s$", "", re.sub("ies$", "y", name))
