from types import SimpleNamespace

from dbt_provenance.dbt_host.secrets import Secrets


def test_the_keys_of_the_seals_are_masked_retired_ones_too(monkeypatch):
    monkeypatch.setenv("DBT_PROVENANCE_KEY", "this year's\n")
    monkeypatch.setenv("DBT_PROVENANCE_OLD_KEYS", "last year's, the first")
    config = SimpleNamespace(credentials=SimpleNamespace(), vars=SimpleNamespace(to_dict=dict), cli_vars={})
    assert Secrets(config).mask("this year's, last year's or the first") == "*****, ***** or *****"
