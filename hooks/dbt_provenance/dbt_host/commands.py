"""The dbt commands that leave a record. The macro `is_recording` lists the same."""

RECORDED_COMMANDS = frozenset({"run", "build", "seed", "snapshot", "test", "freshness", "clone"})
