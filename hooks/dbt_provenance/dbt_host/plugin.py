"""The dbt plugin. dbt calls this interface experimental, so whatever goes wrong here is one warning.

dbt loads this module on every command, so it imports the rest only once a run is under way.
"""

import atexit
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dbt.plugins import dbtPlugin

from dbt_provenance.dbt_host.commands import RECORDED_COMMANDS
from dbt_provenance.dbt_host.console import say, warn, warn_of_stop

if TYPE_CHECKING:
    from dbt_provenance.dbt_host.live_run import LiveRun

_IGNORED_COMMANDS = frozenset({"parse", "list", "ls", "compile", "show"})
"""They change nothing, and listening to their events would only slow them."""
_BEGINNINGS = frozenset({"ConcurrencyLine", "EndRunResult"})
"""dbt fires the first before any hook or node, and only the second if nothing is selected."""


class ProvenancePlugin(dbtPlugin):  # type: ignore[misc]
    def initialize(self) -> None:
        self._run: LiveRun | None = None
        self._has_begun = False
        self._is_recorded_command = False
        self._has_given_up = False
        self._is_strict = False
        try:
            from dbt.flags import get_flags
            from dbt_common.events.event_manager_client import get_event_manager

            if get_flags().WHICH not in _IGNORED_COMMANDS:
                get_event_manager().add_callback(self._on_event)
            self._is_recorded_command = get_flags().WHICH in RECORDED_COMMANDS
        except Exception as error:
            self._give_up(error)

    def _on_event(self, event: Any) -> None:
        name, has_failed = None, False
        try:
            name = event.info.name
            has_failed = name == "CommandCompleted" and not event.data.success
            if name in _BEGINNINGS and not self._has_begun:
                self._begin()
            elif name == "FoundStats":
                _wait_for_commands()
            elif self._run and name == "NodeExecuting":
                self._run.node_started(event.data.node_info.unique_id)
            elif self._run and name == "NodeFinished":
                self._run.node_finished(event.data)
            elif self._run and name == "LogHookEndLine" and event.data.status == "skipped":
                self._run.hook_skipped(event.data.statement)
            elif self._run and name == "LogHookEndLine" and event.data.index == event.data.total:
                self._run.last_hook_ended(event.data.statement)
            elif name == "CatalogWritten":
                from dbt_provenance.dbt_host.docs_site import add_lineage_to_docs

                add_lineage_to_docs()
            elif name == "CommandCompleted" and event.data.command.endswith("run-operation"):
                from dbt_provenance.dbt_host.operations import seal_operation

                seal_operation()
            elif has_failed and self._is_recorded_command and not self._has_begun:
                _log_failed_start()
        except Exception as error:
            self._give_up(error)
        if name == "CommandCompleted":
            atexit.unregister(self._notice_no_end)
            self._complete(has_failed)

    def _begin(self) -> None:
        from dbt.flags import get_flags

        from dbt_provenance.dbt_host.macros import adapter_with_our_macros

        self._has_begun = True
        if get_flags().WHICH not in RECORDED_COMMANDS or not adapter_with_our_macros():
            return
        from dbt_provenance.dbt_host.configuration import recorded_project

        if found := recorded_project():
            adapter, settings = found
            # First, since `strict` also holds if the rest cannot be imported.
            self._is_strict = settings.strict
            from dbt_provenance.dbt_host.live_run import LiveRun

            self._run = LiveRun(adapter, settings)
            atexit.register(self._notice_no_end)

    def _complete(self, has_failed: bool) -> None:
        is_whole = False
        try:
            is_whole = self._run is not None and self._run.finish(has_failed)
        except Exception as error:
            self._give_up(error)
        is_strict, self._is_strict, self._run = self._is_strict, False, None
        if is_strict and not is_whole:
            from dbt.cli.exceptions import ResultExit

            warn("The run fails because it was not recorded in full, and `strict` is on.")
            raise ResultExit(None)

    def _notice_no_end(self) -> None:
        self._give_up(LookupError("dbt did not announce the end of the command"))

    def _give_up(self, error: Exception) -> None:
        run, self._run = self._run, None
        has_warned, self._has_given_up = self._has_given_up, True
        if not has_warned:
            warn_of_stop(error, run.secrets.mask if run else str)


def _log_failed_start() -> None:
    """dbt's own error is what the user needs to read, so a fault here goes unsaid."""
    with suppress(Exception):
        from dbt_provenance.dbt_host.failed_start import log_failed_start

        log_failed_start()


def _wait_for_commands() -> None:
    """dbt has parsed the project, and is about to connect."""
    from dbt_provenance.dbt_host.macros import adapter_with_our_macros

    if adapter := adapter_with_our_macros():
        from dbt_provenance.dbt_host.connection import wait_for_commands

        wait_for_commands(adapter, say)


plugins = [ProvenancePlugin]
