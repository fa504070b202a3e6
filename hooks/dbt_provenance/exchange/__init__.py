"""Lineage to and from other systems: OpenLineage, alerts and exports."""
