"""Holds a run at a known point, so that a test does not depend on timing."""

import time
from contextlib import closing, contextmanager

PATIENCE_SECONDS = 120


def wait_for(condition):
    """The first true value that `condition` gives."""
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < give_up_at, "it did not happen in time"
        time.sleep(0.05)
    return value


@contextmanager
def held_at(project, table, *arguments):
    """A dbt command on Postgres that waits to write to a table, until the block ends."""
    with closing(project.warehouse.connect()) as holder:
        holder.cursor().execute(f"begin; lock table {table} in share mode")
        run = project.start("dbt", *arguments)
        try:
            wait_for(lambda: project.warehouse.rows("select 1 from pg_locks where not granted"))
            yield run
        except BaseException:
            run.kill()
            raise
