"""What `verify` prints for a person."""

from collections.abc import Iterator

from rich.console import RenderableType

from dbt_provenance.analysis.audit.verification import Verification
from dbt_provenance.cli.render import text
from dbt_provenance.cli.render.rows import row_table
from dbt_provenance.words import count, utc

_STYLES = {"failure": "red", "warning": "yellow", "note": ""}
_VERDICTS = {
    "failed": ("Not verified. ", "bold red"),
    "nothing_verified": ("Nothing was verified. ", "bold yellow"),
    "partly_verified": ("Only partly verified. ", "bold yellow"),
    "verified": ("Verified. ", "bold green"),
}
_MOST_SHOWN = 20


def verification_report(verified: Verification, strict: bool) -> Iterator[RenderableType]:
    for severity, style in _STYLES.items():
        findings = [finding for finding in verified.findings if finding.severity == severity]
        for finding in findings[:_MOST_SHOWN]:
            yield text(f"{severity.capitalize()}: ", style) + text(finding.message)
            if finding.rows:
                yield row_table(list(finding.rows[0]), finding.rows)
        if len(findings) > _MOST_SHOWN:
            yield f"And {count(len(findings) - _MOST_SHOWN, 'more ' + severity)}, which --format json lists."
    checked = f"Checked {count(verified.seals, 'seal')} {'with' if verified.is_signed else 'without'} a key"
    checked += f", and {count(verified.datasets, 'dataset')} against their fingerprints."
    if verified.without_fingerprint:
        checked += f" Not checked: {count(verified.without_fingerprint, 'dataset')} without one."
    if verified.pruned_before:
        checked += f" History from before {utc(verified.pruned_before)} was pruned."
    verdict = _VERDICTS[verified.verdict if verified.passes(strict) else "failed"]
    if verified.verdict == "verified" and (verified.without_fingerprint or not verified.datasets):
        verdict = ("The history is verified. ", "bold green")
    yield text(*verdict) + text(checked)
