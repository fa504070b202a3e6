from pathlib import Path

import click

from dbt_provenance.analysis.audit.head import Head
from dbt_provenance.analysis.audit.verification import Verification, verify_chain, verify_datasets
from dbt_provenance.cli.options import format_option, location_options, print_json
from dbt_provenance.cli.render import show, table, text
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.errors import DamagedHistoryError
from dbt_provenance.graph.names import resolve_node
from dbt_provenance.store.graph_reader import load_project
from dbt_provenance.store.store import Store
from dbt_provenance.words import count

_FILE = click.Path(dir_okay=False, path_type=Path)
_STYLES = {"failure": "red", "warning": "yellow", "note": ""}
_MOST_SHOWN = 20


@click.command()
@click.argument("name", required=False)
@click.option("--head", "head_file", type=_FILE, help="Also require the seal in this exported head.")
@click.option("--export-head", type=_FILE, help="Write the newest seal to this file, if the chain is intact.")
@click.option("--chain-only", is_flag=True, help="Check the history, and read no dataset.")
@click.option("--strict", is_flag=True, help="Also fail on what cannot be proven, such as an unsealed run.")
@location_options
@format_option()
def command(
    name: str | None,
    head_file: Path | None,
    export_head: Path | None,
    chain_only: bool,
    strict: bool,
    location: Location,
    output_format: str,
) -> None:
    """Check that nobody has edited the history, nor a table since dbt built it. Exits with 1 if so.

    With NAME, the tables checked are that one and all behind it. Tables need `fingerprint: true`.
    Signatures are checked with the key in DBT_PROVENANCE_KEY.

    \b
    Example:
      dbt-provenance verify --head last-month.json --export-head this-month.json
    """
    exported = Head.read(head_file) if head_file else None
    with open_session(location) as session:
        verified = verify_chain(session.store, session.settings.retention_days, exported)
        if not chain_only:
            verified = _with_datasets(session.store, verified, name)
    if export_head and verified.head:
        verified.head.write(export_head)
    if output_format == "json":
        print_json(verified.to_dict(strict))
    else:
        _show(verified, strict)
    if export_head and not verified.head:
        show(f"{export_head} was not written: there is no intact chain to take a head from.", stderr=True)
    raise click.exceptions.Exit(int(not verified.passes(strict)))


def _with_datasets(store: Store, verified: Verification, name: str | None) -> Verification:
    try:
        with verified.explaining_damage():
            graph = load_project(store)
            return verify_datasets(store, graph, verified, resolve_node(graph, name) if name else None)
    except DamagedHistoryError:
        return verified


def _show(verified: Verification, strict: bool) -> None:
    for severity, style in _STYLES.items():
        findings = [finding for finding in verified.findings if finding.severity == severity]
        for finding in findings[:_MOST_SHOWN]:
            show(text(f"{severity.capitalize()}: ", style) + text(finding.message))
            if finding.rows:
                show(table(list(finding.rows[0]), (list(row.values()) for row in finding.rows)))
        if len(findings) > _MOST_SHOWN:
            show(f"And {count(len(findings) - _MOST_SHOWN, 'more ' + severity)}, which --format json lists.")
    checked = f"{count(verified.seals, 'seal')} {'with' if verified.is_signed else 'without'} a key"
    checked += f", and {count(verified.datasets, 'dataset')} against their fingerprints"
    if verified.without_fingerprint:
        checked += f" ({verified.without_fingerprint:,} more have none)"
    verdict = (
        text("Verified. ", "bold green") if verified.passes(strict) else text("Not verified. ", "bold red")
    )
    show(verdict + text(f"Checked {checked}."))
