"""What a test does on a machine that lacks something."""

import os

import pytest


def do_without(name, remedy):
    """Skip the test, or fail it where the thing must be there, as in CI."""
    (pytest.fail if os.environ.get(f"PROVENANCE_REQUIRE_{name}") else pytest.skip)(remedy)
