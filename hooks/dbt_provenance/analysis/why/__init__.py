"""`why`: from a number that looks wrong to where the change began.

Each dataset upstream is searched for findings (`data`, `edits`, `loads`, `joins`, `failures`). `spread`
follows each one down, `inquiry` tells origins from what inherited them, and `ranking` orders the origins.
"""

from dbt_provenance.analysis.why.answer import Cause, Explanation
from dbt_provenance.analysis.why.explain import explain
from dbt_provenance.analysis.why.loading import why, why_at

__all__ = ["Cause", "Explanation", "explain", "why", "why_at"]
