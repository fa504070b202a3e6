"""OpenLineage events, built as plain dicts: the official classes cost too much to import and to fill."""
