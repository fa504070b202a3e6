"""Reads and writes the lineage schema."""
