import pytest

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.store.moments import parse_time


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2025-03-31", "2025-03-31 23:59:59.999999"),
        ("2025-03-31T14:00", "2025-03-31 14:00:00.999999"),
        ("2025-03-31 14:00:07 UTC", "2025-03-31 14:00:07.999999"),
        ("2025-03-31T14:00:07.25Z", "2025-03-31 14:00:07.250000"),
        ("2025-03-31 01:00:07.123456789+02", "2025-03-30 23:00:07.123456"),
        ("2025-03-31T14:00:07.5-0330", "2025-03-31 17:30:07.500000"),
    ],
)
def test_a_written_time_is_read_in_utc(written, meant):
    assert str(parse_time(written)) == f"{meant}+00:00"


@pytest.mark.parametrize("written", ["2025-02-30", "2025-03-31T25:00", "0001-01-01T00:00+05:00"])
def test_a_time_that_does_not_exist_is_refused(written):
    with pytest.raises(ProvenanceError, match="not a valid time"):
        parse_time(written)


def test_a_runs_id_is_no_time():
    assert parse_time("20250331-0000-4000-8000-000000000000") is None
