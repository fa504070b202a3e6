"""The audit report as HTML, JSON or CSV. Each comes in pieces, so a long one is never in memory whole."""
