from dataclasses import replace

import click

from dbt_provenance.cli.options import format_option, location_options
from dbt_provenance.cli.output import warn
from dbt_provenance.cli.render import show_answer, table, text
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import Session, open_session
from dbt_provenance.exchange.alerts.config import read_alerts
from dbt_provenance.graph.incidents import Incident
from dbt_provenance.recording.alerts import AlertDesk, send_waiting
from dbt_provenance.store.incidents import acknowledge, read_incidents
from dbt_provenance.store.outbox import Outbox
from dbt_provenance.words import one_line

_HEADERS = ("Id", "Dataset", "Status", "Opened (UTC)", "Runs", "Reason")
_STYLES = {"open": "red", "escalated": "bold red", "acknowledged": "yellow", "closed": "green"}


@click.command("incidents")
@click.argument("action", type=click.Choice(["list", "ack", "acknowledge"]), default="list")
@click.argument("names", nargs=-1, metavar="[INCIDENT]...")
@click.option("--all", "closed_too", is_flag=True, help="List closed incidents too.")
@click.option("--note", help="Why, or what is being done. It is kept with the acknowledgement.")
@location_options
@format_option()
def command(
    action: str,
    names: tuple[str, ...],
    closed_too: bool,
    note: str | None,
    location: Location,
    output_format: str,
) -> None:
    """List incidents, or acknowledge some so that they do not escalate.

    INCIDENT is an incident's id, the start of that, or the name of its dataset.

    \b
    Example:
      dbt-provenance incidents
      dbt-provenance incidents ack orders --note "The loader is being fixed"
    """
    if (action == "list") == bool(names):
        raise click.UsageError("`ack` needs the incidents to acknowledge, and `list` takes none.")
    with open_session(location, read_only=not names) as session:
        if names:
            incidents = acknowledge(session.store, names, session.warehouse.secrets.mask(note))
            _stop_pagers(session, incidents)
        else:
            incidents = read_incidents(session.store, closed_too)
    none = "There are no incidents." if closed_too else "No incident is open."
    report = table(_HEADERS, map(_row, incidents), right=["Runs"]) if incidents else none
    show_answer(output_format, {"incidents": incidents}, [report])


def _stop_pagers(session: Session, incidents: list[Incident]) -> None:
    alerts = read_alerts(session.settings.alerts)
    pagers = {name: one for name, one in alerts.channels.items() if one.type == "pagerduty"}
    if not pagers:
        return
    desk = AlertDesk(session.store, alerts, session.warehouse.secrets.mask)
    desk.queue_notices(incidents)
    reports = send_waiting(Outbox(session.store), replace(alerts, channels=pagers))
    warn(*desk.warnings, *(sentence for report in reports for sentence in report.troubles("alert")))


def _row(incident: Incident) -> tuple[object, ...]:
    status = text(incident.status, _STYLES[incident.status])
    if incident.status == "acknowledged" and incident.acknowledged_by:
        status.append(text(f" by {incident.acknowledged_by}"))
    reason = one_line(incident.reason or "", 200)
    return (
        incident.incident_id,
        incident.dataset_fqn,
        status,
        incident.opened_at,
        incident.breach_count,
        reason,
    )
