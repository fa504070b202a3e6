import pytest
from pyarrow import parquet

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.store.archive import Archive


def add_a_run(archive):
    archive.add("runs", {"run_id": "text"}, [{"run_id": "a"}])


def test_an_archive_has_its_name_only_when_it_is_whole(tmp_path):
    archive = Archive(tmp_path)
    with archive.writing():
        add_a_run(archive)
        assert not archive.folder.exists()
    assert list(tmp_path.iterdir()) == [archive.folder]
    assert parquet.read_table(archive.folder / "runs.parquet").to_pylist() == [{"run_id": "a"}]


def test_one_that_cannot_take_its_name_leaves_nothing_and_says_so(tmp_path):
    archive = Archive(tmp_path)
    archive.folder.touch()
    with pytest.raises(ProvenanceError, match="nothing was pruned"), archive.writing():
        add_a_run(archive)
    assert list(tmp_path.iterdir()) == [archive.folder]
