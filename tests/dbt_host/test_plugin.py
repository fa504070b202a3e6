"""What the plugin does to dbt's process, beside recording."""

import gc
from types import SimpleNamespace
from unittest.mock import Mock

import click
import pytest
from dbt.cli.main import cli

from dbt_provenance.dbt_host.commands import RECORDED_COMMANDS
from dbt_provenance.dbt_host.plugin import ProvenancePlugin

THRESHOLDS = (700, 10, 10)


@pytest.fixture(autouse=True)
def usual_collections():
    thresholds = gc.get_threshold()
    gc.set_threshold(*THRESHOLDS)
    yield
    gc.set_threshold(*thresholds)
    gc.unfreeze()


@pytest.fixture
def listeners_of(monkeypatch):
    def load_plugin(command):
        listeners = []
        manager = SimpleNamespace(add_callback=listeners.append)
        monkeypatch.setattr("dbt.flags.get_flags", lambda: SimpleNamespace(WHICH=command))
        monkeypatch.setattr("dbt_common.events.event_manager_client.get_event_manager", lambda: manager)
        ProvenancePlugin("shop")
        return listeners

    return load_plugin


@pytest.fixture
def dbt_run():
    """click's context, as dbt enters it for a command."""
    with click.Context(cli.commands["run"]) as context:
        yield context


@pytest.fixture
def fire(dbt_run, listeners_of, monkeypatch):
    """Fires an event of `dbt run` in a project that has our package."""
    monkeypatch.setattr("dbt_provenance.dbt_host.macros.adapter_with_our_macros", Mock())
    monkeypatch.setattr("dbt_provenance.dbt_host.live_run.begin_run", lambda: None)
    [listener] = listeners_of("run")
    return lambda name: listener(
        Mock(info=SimpleNamespace(name=name), data=SimpleNamespace(command="dbt run"))
    )


def test_commands_that_change_nothing_are_not_listened_to_under_any_of_their_names(listeners_of):
    callbacks = {cli.commands[name].callback for name in ("parse", "list", "compile")}
    names = [name for name, command in cli.commands.items() if command.callback in callbacks]
    assert "ls" in names
    assert [name for name in names if listeners_of(name)] == []


@pytest.mark.parametrize("command", sorted({*RECORDED_COMMANDS, "retry", "generate", "run-operation"}))
def test_the_others_are(listeners_of, command):
    assert len(listeners_of(command)) == 1


def test_old_objects_are_frozen_for_the_run_alone(fire, dbt_run):
    gc.collect()
    fire("ConcurrencyLine")
    assert gc.get_freeze_count() > 10_000
    dbt_run.close()
    assert gc.get_freeze_count() < 1000


def test_what_a_host_program_froze_stays_frozen(fire, dbt_run):
    gc.freeze()
    fire("ConcurrencyLine")
    dbt_run.close()
    assert gc.get_freeze_count() > 10_000


@pytest.mark.parametrize("event", ["ConcurrencyLine", "EndRunResult"])
def test_full_collections_are_rare_until_the_manifest_is_loaded(fire, event):
    assert gc.get_threshold() == (700, 10, 100)
    fire(event)
    assert gc.get_threshold() == THRESHOLDS


def test_or_until_the_command_ends_without_a_word(fire, dbt_run):
    dbt_run.close()
    assert gc.get_threshold() == THRESHOLDS


def test_a_project_without_our_package_runs_with_the_usual_collections(fire, monkeypatch):
    monkeypatch.setattr("dbt_provenance.dbt_host.macros.adapter_with_our_macros", lambda: None)
    gc.collect()
    fire("ConcurrencyLine")
    assert gc.get_threshold() == THRESHOLDS
    assert gc.get_freeze_count() < 1000


@pytest.mark.parametrize("command", ["parse", "generate", "run-operation"])
def test_so_does_a_command_that_is_not_recorded(dbt_run, listeners_of, command):
    listeners_of(command)
    assert gc.get_threshold() == THRESHOLDS


def test_and_a_program_that_only_borrows_the_parser(listeners_of):
    listeners_of("run")
    with click.Context(click.Command("lint", callback=lambda: None)):
        listeners_of("run")
        assert gc.get_threshold() == THRESHOLDS


def test_a_host_program_that_collects_more_rarely_still_is_left_to_it(dbt_run, listeners_of):
    gc.set_threshold(0, 20, 1000)
    listeners_of("run")
    assert gc.get_threshold() == (0, 20, 1000)
