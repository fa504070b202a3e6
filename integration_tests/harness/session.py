"""A session on a test's project, in the test's own process."""

import os
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session


@contextmanager
def session_of(project, **options):
    location = Location(project.folder, Path(project.env["DBT_PROFILES_DIR"]))
    with patch.dict(os.environ, project.env), open_session(location, **options) as session:
        yield session
