"""Our lines in dbt's output and log."""

from collections.abc import Callable


def say(message: str) -> None:
    _note(f"provenance: {message}")


def warn(message: str) -> None:
    """An event of dbt's warning level would fail the user's run under --warn-error."""
    _note(f"[WARNING] provenance: {message}")


def warn_of_stop(error: Exception, mask: Callable[[str], str] = str) -> None:
    warn(
        f"The Python hook stopped ({type(error).__name__}: {mask(str(error))}). "
        "Run `dbt-provenance record` to add this run's column lineage and events."
    )


def _note(line: str) -> None:
    try:
        from dbt_common.events.base_types import EventLevel
        from dbt_common.events.functions import fire_event
        from dbt_common.events.types import Note
    except ImportError:
        # This is how we report that dbt has changed, so it must work when dbt has.
        print(line)
    else:
        fire_event(Note(msg=line), EventLevel.INFO)
