"""The series of one column."""

from collections.abc import Iterator

from dbt_provenance.analysis.detection.anomalies import Scope
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.rates import rate_series
from dbt_provenance.analysis.detection.series import Series
from dbt_provenance.analysis.detection.sizes import size_series


def column_series(loads: Loads, name: str) -> Iterator[Series]:
    """None of them is computed until it is asked for a point."""
    scopes: tuple[Scope, ...] = ("whole", "new") if loads.appends or loads.rewrites else ("whole",)
    for scope in scopes:
        yield from rate_series(loads, name, scope)
        yield from size_series(loads, name, scope)
