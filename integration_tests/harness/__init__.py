"""Real dbt projects on real warehouses, for the tests."""
