"""What `verify` prints for a person."""

from collections.abc import Iterator

from rich.console import RenderableType

from dbt_provenance.analysis.audit.verification import Verification
from dbt_provenance.cli.render import text
from dbt_provenance.cli.render.rows import row_table
from dbt_provenance.words import count

_STYLES = {"failure": "red", "warning": "yellow", "note": ""}
_MOST_SHOWN = 20


def verification_report(verified: Verification, strict: bool) -> Iterator[RenderableType]:
    for severity, style in _STYLES.items():
        findings = [finding for finding in verified.findings if finding.severity == severity]
        for finding in findings[:_MOST_SHOWN]:
            yield (text(f"{severity.capitalize()}: ", style) + text(finding.message))
            if finding.rows:
                yield row_table(list(finding.rows[0]), finding.rows)
        if len(findings) > _MOST_SHOWN:
            yield (
                f"And {count(len(findings) - _MOST_SHOWN, 'more ' + severity)}, which --format json lists."
            )
    checked = f"{count(verified.seals, 'seal')} {'with' if verified.is_signed else 'without'} a key"
    checked += f", and {count(verified.datasets, 'dataset')} against their fingerprints"
    if verified.without_fingerprint:
        checked += f" ({verified.without_fingerprint:,} more have none)"
    verdict = (
        text("Verified. ", "bold green") if verified.passes(strict) else text("Not verified. ", "bold red")
    )
    yield (verdict + text(f"Checked {checked}."))
