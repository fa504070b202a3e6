"""`why`: from a number that looks wrong to where the change began.

`detect` lists what changed upstream, `propagate` follows each change down, `rank` tells origins from what
inherited them and orders them, `segment` looks at the data for the rows concerned, and `word` says it.
Where the record shows no cause, `drill_down` seeks one in the data.
"""

from dbt_provenance.analysis.why.answer import Cause, Explanation
from dbt_provenance.analysis.why.asking import explain, why, why_at

__all__ = ["Cause", "Explanation", "explain", "why", "why_at"]
