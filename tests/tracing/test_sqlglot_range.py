"""The tracer's tests again, on the oldest supported sqlglot and the one that we pin, pure and compiled."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PROJECT = (HERE.parents[1] / "pyproject.toml").read_text()
OLDEST = re.search(r'"sqlglot>=([\d.]+),', PROJECT)[1]
NEWEST = re.search(r'"sqlglot==([\d.]+)"', PROJECT)[1]


@pytest.mark.slow
@pytest.mark.parametrize("packages", [["sqlglot"], ["sqlglot", "sqlglotc"]], ids=["pure", "compiled"])
@pytest.mark.parametrize("version", [OLDEST, NEWEST])
def test_the_tracer_is_right_on(version, packages, tmp_path):
    def python(*arguments):
        path = os.pathsep.join([str(tmp_path), *sys.path])
        done = subprocess.run(
            [sys.executable, *arguments],
            env={**os.environ, "PYTHONPATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    # One install at a time would replace the folder that the two packages share.
    wanted = [f"{package}=={version}" for package in packages]
    python("-m", "pip", "install", "--quiet", "--no-deps", "--target", str(tmp_path), *wanted)
    found, parser = python(
        "-c", "import sqlglot.parser; print(sqlglot.__version__, sqlglot.parser.__file__)"
    ).split()
    assert (found, not parser.endswith(".py")) == (version, "sqlglotc" in packages)
    python("-m", "pytest", "-q", *(str(HERE / f"test_{name}.py") for name in ("cases", "limits", "results")))
