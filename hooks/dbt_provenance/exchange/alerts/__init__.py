"""Alerts about incidents: where they go, what they say, and how each service takes them."""
