"""The one detector: what is unusual in the measurements of some datasets, given those before."""

from dbt_provenance.analysis.detection.anomalies import Anomaly, Detection, Gap
from dbt_provenance.analysis.detection.detector import detect
from dbt_provenance.analysis.detection.growth import follows_growth

__all__ = ["Anomaly", "Detection", "Gap", "detect", "follows_growth"]
