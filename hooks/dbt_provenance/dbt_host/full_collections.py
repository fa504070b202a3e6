"""Keeps Python's full garbage collections off dbt's manifest, which lives until the command ends anyway.

What this saves pays for what our macros and sources add to that manifest, and for the collections
that our own work would set off.
"""

import gc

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
        *young, self._threshold = gc.get_threshold()
        gc.set_threshold(*young, max(self._threshold, _YOUNG_COLLECTIONS_BETWEEN))

    def skip_what_exists(self) -> None:
        if gc.get_freeze_count() < _FROZEN_BY_PYTHON:
            self._has_frozen = True
            gc.freeze()
        self._restore_threshold()

    def restore(self) -> None:
        self._restore_threshold()
        if self._has_frozen:
            self._has_frozen = False
            gc.unfreeze()

    def _restore_threshold(self) -> None:
        if self._threshold is not None:
            gc.set_threshold(*gc.get_threshold()[:2], self._threshold)
            self._threshold = None
