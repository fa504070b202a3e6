"""Checks a set-up from the install to the last run. It changes nothing."""

import pkgutil
import platform
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from packaging.specifiers import SpecifierSet

from dbt_provenance.bundle import PACKAGE
from dbt_provenance.dbt_host.library import has_dbt_library, other_dbt, own_dbt, users_v2
from dbt_provenance.dbt_host.location import Location, project_config
from dbt_provenance.dbt_host.session import Session, open_session
from dbt_provenance.errors import ProjectError, ProvenanceError, StoreError
from dbt_provenance.exchange.delivery.config import find_routes
from dbt_provenance.exchange.delivery.routes import SendOptions
from dbt_provenance.onboarding.declaration import find_declaration
from dbt_provenance.onboarding.installed import installed_version
from dbt_provenance.store.outbox import Outbox
from dbt_provenance.store.run_reader import read_runs
from dbt_provenance.store.store import Store
from dbt_provenance.version import __version__
from dbt_provenance.words import count, utc

TESTED_DBT = SpecifierSet(">=1.9,<1.14")


class Diagnosis(NamedTuple):
    check: str
    status: Literal["pass", "warn", "fail"]
    message: str


def diagnose(location: Location) -> list[Diagnosis]:
    found = [_python(), _dbt(), _package(location)]
    try:
        with open_session(location, read_only=True) as session:
            found.extend(_warehouse(session))
    except StoreError as error:
        found.append(Diagnosis("store", "warn", str(error)))
    except ProvenanceError as error:
        found.append(Diagnosis("connection", "fail", str(error)))
    return found


def _python() -> Diagnosis:
    installed = f"dbt-provenance {__version__} on Python {platform.python_version()}"
    # This is how dbt looks for plugins.
    if not any(module.name == "dbt_provenance" for module in pkgutil.iter_modules()):
        return Diagnosis("python", "fail", f"{installed}, but dbt cannot find it. Install it again with pip.")
    return Diagnosis("python", "pass", installed)


def _dbt() -> Diagnosis:
    if release := users_v2():
        return Diagnosis("dbt", "pass", f"dbt {release}. Run `dbt-provenance record` after each of its runs.")
    if not has_dbt_library() or (version := installed_version("dbt-core")) is None:
        remedy = "The hook runs inside dbt, so install both in one environment."
        return Diagnosis("dbt", "fail", f"dbt-core is not installed in {sys.prefix}. {remedy}")
    if (on_path := other_dbt()) and (ours := own_dbt()) and "shims" not in Path(on_path).parts:
        return Diagnosis("dbt", "warn", f"`dbt` is {on_path}, and the hook is installed for {ours}.")
    if not TESTED_DBT.contains(version, prereleases=True):
        return Diagnosis("dbt", "warn", f"dbt-core {version} is untested. Tested are {TESTED_DBT}.")
    return Diagnosis("dbt", "pass", f"dbt-core {version}")


def _package(location: Location) -> Diagnosis:
    project = location.project()
    try:
        packages = location.packages()
    except ProjectError as error:
        return Diagnosis("macros", "fail", str(error))
    version = project_config(packages / PACKAGE).get("version")
    if version is None:
        remedy = "dbt deps" if find_declaration(project) else "dbt-provenance init && dbt deps"
        return Diagnosis(
            "macros", "fail", f"The dbt package is not installed in the project. Run `{remedy}`."
        )
    if str(version) != __version__:
        return Diagnosis(
            "macros",
            "fail",
            f"The dbt package is version {version}, and the Python package is {__version__}. "
            "Run `dbt-provenance init && dbt deps`, or give both the same revision.",
        )
    return Diagnosis("macros", "pass", f"the dbt package is version {version}")


def _warehouse(session: Session) -> Iterator[Diagnosis]:
    adapter, target = session.warehouse.adapter_type, session.config.target_name
    if session.warehouse.engine.is_known:
        yield Diagnosis("connection", "pass", f"target '{target}' on {adapter}")
    else:
        yield Diagnosis("connection", "warn", f"Target '{target}' is on {adapter}, which is untested.")
    yield from _settings(session)
    yield _events(session)
    try:
        yield from _store(session)
    except ProvenanceError as error:
        yield Diagnosis("store", "fail", str(error))


def _settings(session: Session) -> Iterator[Diagnosis]:
    settings, target = session.settings, session.config.target_name
    yield from (Diagnosis("settings", "fail", problem) for problem in settings.problems)
    if not settings.records(target):
        yield Diagnosis("settings", "warn", f"Recording is switched off for the target '{target}'.")
    elif not settings.problems:
        yield Diagnosis("settings", "pass", f"recording to the schema '{settings.schema}'")


def _events(session: Session) -> Diagnosis:
    try:
        routes = find_routes(session.location.project(), SendOptions.of(session.settings))
    except ProvenanceError as error:
        return Diagnosis("openlineage", "fail", str(error))
    if routes is None:
        return Diagnosis("openlineage", "pass", "switched off")
    names = ", ".join(destination.name for destination in routes.destinations)
    return Diagnosis("openlineage", "pass", f"events go to {names or 'a file in the target folder'}")


def _store(session: Session) -> Iterator[Diagnosis]:
    store = session.unchecked_store
    # The rights in question are those of a connection like dbt's.
    session.begin_writing()
    found = session.warehouse.call_macro("inspect_store")
    if problem := found["problem"] or session.warehouse.call_macro("missing_rights", store=found):
        yield Diagnosis("store", "fail", f"The schema '{store.schema}' cannot be used: {problem}")
    elif not found["is_current"]:
        yield Diagnosis("store", "warn", f"The next dbt run will set up the schema '{store.schema}'.")
    else:
        yield Diagnosis(
            "store", "pass", f"the schema '{store.schema}' is in format {found['format_version']}"
        )
        yield _last_run(store)
        if waiting := sum(held.messages for held in Outbox(store).contents() if held.status == "waiting"):
            remedy = "`dbt-provenance flush` sends them, or says why it cannot."
            yield Diagnosis("outbox", "warn", f"{count(waiting, 'message')} undelivered. {remedy}")


def _last_run(store: Store) -> Diagnosis:
    runs = read_runs(store, limit=1)
    if not runs:
        return Diagnosis("last run", "warn", f"Nothing is recorded for {store.environment} yet.")
    [run] = runs
    described = f"dbt {run.command} at {utc(run.started_at)}"
    if run.is_recorded:
        return Diagnosis("last run", "pass", f"{described}, with column lineage")
    remedy = "`dbt-provenance record` adds it from the artifacts." if run.ended_at else "It has not finished."
    return Diagnosis("last run", "warn", f"The {described} has no column lineage. {remedy}")
