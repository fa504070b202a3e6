"""Something that changed, before it is known whether it matters or where it came from."""

from dataclasses import dataclass
from typing import Literal

from dbt_provenance.analysis.why.answer import Kind
from dbt_provenance.analysis.why.series import Window
from dbt_provenance.graph.graph import Place

Role = Literal["origin", "hint", "guess", "symptom", "sign"]
"""
- `origin`: nothing upstream can have caused it.
- `hint`: an origin too slight to report, unless it accounts for a symptom.
- `guess`: no change was seen, but one may hide there, and nothing else accounts for a symptom.
- `symptom`: it may be inherited. It is a cause only if nothing upstream accounts for it.
- `sign`: a symptom that healthy data can show too. It counts only if something accounts for it.
"""
Flow = Literal["lost", "multiplied", "unmatched"]
"""What became of the rows that came into a model."""


@dataclass(frozen=True, eq=False)
class Finding:
    """`words` is a clause that says what happened, and when if the finding is no symptom."""

    place: Place
    kind: Kind
    role: Role
    window: Window
    turn: int
    """The run that first showed it."""
    words: str
    size: float = 1.0
    """From 0 to 1: the share of the data that it concerns."""
    touches: tuple[Place, ...] = ()
    """The places that it changes, if not just `place`."""
    stops_builds: bool = False
    is_check: bool = False
    is_gain: bool = False
    in_new_rows: bool = False
    """It may concern only rows that have just arrived, so figures downstream may simply stand still."""
    flow: Flow | None = None
    share: float = 0.0
    """With `flow`, the share of the rows that came in."""
    joined: str | None = None
    """The dataset that the rows of `place` are matched against."""
    ahead: str | None = None
    """The dataset that has keys which `joined` lacks."""
    diff: str | None = None

    @property
    def places(self) -> tuple[Place, ...]:
        return self.touches or (self.place,)
