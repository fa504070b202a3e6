"""The one detector: what is unusual in the measurements of some datasets, given those before."""

from dbt_provenance.analysis.detection.anomalies import Anomaly, Detection, Gap
from dbt_provenance.analysis.detection.by_design import is_by_design
from dbt_provenance.analysis.detection.detector import detect
from dbt_provenance.analysis.detection.periods import period_behind

__all__ = ["Anomaly", "Detection", "Gap", "detect", "is_by_design", "period_behind"]
