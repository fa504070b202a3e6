"""Keeps Python's full garbage collections off dbt's manifest, which lives until the command ends anyway.

What this saves pays for what our macros and sources add to that manifest, and for the collections
that our own work would set off.
"""

import gc

import click

_YOUNG_COLLECTIONS_BETWEEN = 100
"""Python's own is 10. A limit remains, so that the garbage of a long parse cannot pile up."""
_FROZEN_BY_PYTHON = 1000
"""Python 3.12 freezes a few hundred objects itself. More are a host program's, and we must not thaw them."""


class FullCollections:
    def __init__(self) -> None:
        self._threshold: int | None = None
        self._has_frozen = False

    def make_rare(self) -> None:
        """For the time in which dbt loads the manifest, when each would find almost nothing."""
        if self._restore_with_command():
            young, middle, self._threshold = gc.get_threshold()
            gc.set_threshold(young, middle, max(self._threshold, _YOUNG_COLLECTIONS_BETWEEN))

    def skip_what_exists(self) -> None:
        if gc.get_freeze_count() < _FROZEN_BY_PYTHON and self._restore_with_command():
            self._has_frozen = True
            gc.freeze()
        self._restore_threshold()

    def restore(self) -> None:
        self._restore_threshold()
        if self._has_frozen:
            self._has_frozen = False
            gc.unfreeze()

    def _restore_with_command(self) -> bool:
        """dbt does not always announce its end. False if a program runs dbt's parser without its commands."""
        context = click.get_current_context(silent=True)
        if context is None or not getattr(context.command.callback, "__module__", "").startswith("dbt."):
            return False
        context.call_on_close(self.restore)
        return True

    def _restore_threshold(self) -> None:
        if self._threshold is not None:
            gc.set_threshold(*gc.get_threshold()[:2], self._threshold)
            self._threshold = None
