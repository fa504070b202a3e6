"""What comes of rendering a piece of code."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dbt_provenance.graph.project import Schema


class Rendered(NamedTuple):
    text: str
    """With a hole for each part that could not be rendered."""
    sent: Sequence[str]
    """The statements that dbt would have sent on the way, as by `run_query`."""
    skipped: Sequence[str]
    """The code that could not be run to its end."""
    schemas: Mapping[str, Schema]
    """The columns that it looked up, by node id. They are empty where they were not known."""
