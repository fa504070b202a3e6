import sys
from collections.abc import Iterator

import click
from rich.console import RenderableType

from dbt_provenance.cli.options import format_option, location_options
from dbt_provenance.cli.output import remark, warn
from dbt_provenance.cli.render import show_answer, table
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import Session, open_session
from dbt_provenance.exchange.alerts.config import read_alerts
from dbt_provenance.exchange.alerts.destinations import destinations_of
from dbt_provenance.exchange.delivery.config import find_routes
from dbt_provenance.exchange.delivery.flush import Flushed, flush
from dbt_provenance.exchange.delivery.routes import Destination, SendOptions
from dbt_provenance.recording.alerts import AlertDesk
from dbt_provenance.store.outbox import Outbox
from dbt_provenance.words import count


@click.command("flush")
@click.option(
    "--timeout",
    type=click.FloatRange(min=1),
    default=10,
    show_default=True,
    help="Leave a receiver that has confirmed nothing for this many seconds.",
)
@click.option("--retry-refused", is_flag=True, help="Also send again what a receiver refused.")
@click.option(
    "--set-aside-failing", is_flag=True, help="Count an HTTP 500 as a refusal, so that its job goes on."
)
@location_options
@format_option()
def command(location: Location, timeout: float, output_format: str, **choices: bool) -> None:
    """Send what waits in the outbox, and list what is left. Exits with 1 if anything still waits.

    It first escalates the incidents that nobody acknowledged in time, and queues any alerts that are due.

    \b
    Example:
      OPENLINEAGE_URL=http://localhost:5000 dbt-provenance flush
    """
    with open_session(location) as session:
        options = SendOptions.of(session.settings)
        destinations = [*_alert_destinations(session), *_destinations(session, options)]
        flushed = flush(Outbox(session.store), destinations, options.flush_size, timeout, **choices)
    show_answer(output_format, flushed.to_dict(), _report(flushed))
    if flushed.count("waiting"):
        sys.exit(1)


def _alert_destinations(session: Session) -> list[Destination]:
    """The alerts that have come due are queued first."""
    desk = AlertDesk(session.store, read_alerts(session.settings.alerts), session.warehouse.secrets.mask)
    desk.queue_due()
    warn(*desk.warnings)
    remark(*(f"The incident on {incident.dataset_fqn} is escalated." for incident in desk.escalated))
    return destinations_of(desk.alerts.channels.values())


def _destinations(session: Session, options: SendOptions) -> list[Destination]:
    routes = find_routes(session.location.project(), options)
    return list(routes.destinations) if routes else []


def _report(flushed: Flushed) -> Iterator[RenderableType]:
    for report in flushed.reports:
        if report.delivered:
            shrunk = f", {report.shrunk:,} without the largest facets" if report.shrunk else ""
            yield f"Delivered {count(report.delivered, 'message')} to {report.destination}{shrunk}."
    if not flushed.held:
        yield "The outbox is empty."
        return
    headers = ("Destination", "Status", "Reason", "Messages", "Oldest")
    yield "Left in the outbox:"
    yield table(headers, flushed.explained(), right=["Messages"])
    if flushed.count("refused"):
        yield "`dbt-provenance flush --retry-refused` sends the refused ones again."
