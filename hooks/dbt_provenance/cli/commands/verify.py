import sys
from pathlib import Path

import click

from dbt_provenance.analysis.audit.head import Head
from dbt_provenance.analysis.audit.verification import verify_chain, verify_named
from dbt_provenance.cli.options import FILE, format_option, head_option, location_options
from dbt_provenance.cli.output import remark
from dbt_provenance.cli.render import show_answer
from dbt_provenance.cli.render.verify import verification_report
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session


@click.command("verify")
@click.argument("name", required=False)
@head_option
@click.option("--export-head", type=FILE, help="Write the newest seal to this file, if the chain is intact.")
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
    """Detect edits to the recorded history, or to a table since dbt built it. Exits with 1 if there are any.

    With NAME, the tables checked are that one and all behind it. Tables need `fingerprint: true`.
    Signatures are checked with the key in DBT_PROVENANCE_KEY.

    For your own rules use `check`, and for a faulty installation `doctor`.

    \b
    Example:
      dbt-provenance verify --head last-month.json --export-head this-month.json
    """
    if name and chain_only:
        raise click.UsageError("--chain-only reads no dataset, so it takes no NAME.")
    exported = Head.read(head_file) if head_file else None
    with open_session(location, read_only=True) as session:
        verified = verify_chain(session.store, session.settings.retention_days, exported)
        if not chain_only:
            verified = verify_named(session.store, verified, name)
    if export_head and verified.head:
        verified.head.write(export_head)
    show_answer(output_format, verified.to_dict(strict), verification_report(verified, strict))
    if export_head and not verified.head:
        remark(f"{export_head} was not written: there is no intact chain to take a head from.")
    sys.exit(0 if verified.passes(strict) else 1)
