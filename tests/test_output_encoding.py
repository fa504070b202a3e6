"""Output is UTF-8 wherever it goes."""

import os
import subprocess
import sys

from tests.extraction.targets import Target


def test_a_tree_survives_the_encoding_of_a_pipe_on_windows(tmp_path):
    target = Target().model("one", "select 1 as 名").model("two", "select 名 from @one").write(tmp_path)
    done = subprocess.run(
        [sys.executable, "-m", "dbt_provenance", "impact", "one.名", "--artifacts", "--target-path", target],
        env={**os.environ, "PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert "└── two.名" in done.stdout.decode()
