import sys

import click

from dbt_provenance.cli.options import format_option, location_options
from dbt_provenance.cli.render import show_answer, status, table
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.onboarding.doctor import diagnose


@click.command("doctor")
@location_options
@format_option()
def command(location: Location, output_format: str) -> None:
    """Diagnose the installation: versions, settings, the connection, rights and the last run.

    It changes nothing, and exits with 1 if a run would not be recorded as it should.

    For your own rules use `check`, and for edits to the history `verify`.

    \b
    Example:
      dbt-provenance doctor --target prod
    """
    found = diagnose(location)
    passed = all(one.status != "fail" for one in found)
    answer = {"passed": passed, "checks": [one._asdict() for one in found]}
    rows = ((one.check, status(one.status), one.message) for one in found)
    show_answer(output_format, answer, [table(["Check", "Status", "Finding"], rows)])
    sys.exit(0 if passed else 1)
