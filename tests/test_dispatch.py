"""dbt resolves every dispatch as it parses, so one with no default stops a whole project."""

import re
from pathlib import Path

MACROS = Path(__file__).resolve().parents[1] / "macros"


def test_every_dispatched_macro_has_a_default():
    code = "\n".join(file.read_text(encoding="utf-8") for file in MACROS.rglob("*.sql"))
    dispatched = set(re.findall(r"dispatch\('(\w+)', 'provenance'\)", code))
    assert "text_style" in dispatched
    assert dispatched - set(re.findall(r"macro default__(\w+)\(", code)) == set()
