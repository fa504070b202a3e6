"""Local Spark, and a project on it.

Starting Spark takes longer than a dbt run does, and its catalog admits one process. So one process
keeps the session, and runs each command and query in turn.
"""

import multiprocessing
import os
import sys
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

from integration_tests.harness.processes import TIMEOUT_SECONDS, Result, become
from integration_tests.harness.project import DbtProject


class Spark:
    name = "spark"

    def __init__(self, folder):
        self.env = {
            "PROVENANCE_WAREHOUSE": "spark",
            "PROVENANCE_SPARK_PATH": str(folder / "spark"),
            # Neither the session nor Python is in UTC, and they differ.
            "PROVENANCE_SPARK_TIME_ZONE": "Asia/Kathmandu",
            "TZ": "America/New_York",
            "SPARK_LOCAL_IP": "127.0.0.1",
            # The optimising compiler would cost more than it saves in so short a life.
            "SPARK_SUBMIT_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        }
        self._host = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def call(self, function, *arguments):
        return self._host.submit(function, *arguments).result(TIMEOUT_SECONDS)

    def rows(self, sql):
        """Only after dbt has started the session."""
        return self.call(_rows, sql)

    def stop(self):
        """The JVM ends with the process that started it."""
        self._host.shutdown()


class SparkProject(DbtProject):
    def run(self, program, args, env):
        hidden = self.macros_only and program == "dbt"
        return self.warehouse.call(_run, program, args, self.folder, {**self.env, **(env or {})}, hidden)


def _rows(sql):
    from pyspark.sql import SparkSession

    return [tuple(row) for row in SparkSession.builder.getOrCreate().sql(sql).collect()]


def _run(program, args, cwd, env, macros_only):
    from dbt.plugins.manager import _get_dbt_modules

    # A new process would look for plugins, and import ours, afresh.
    _get_dbt_modules.cache_clear()
    for name in [name for name in sys.modules if name.partition(".")[0] == "dbt_provenance"]:
        del sys.modules[name]
    with tempfile.TemporaryDirectory() as output, patch.object(sys, "path", list(sys.path)):
        os.environ["TZ"] = env["TZ"]
        time.tzset()
        try:
            become(program, [str(arg) for arg in args], cwd, env, macros_only, output)
            code = 0
        except SystemExit as ending:
            code = ending.code
        except Exception:
            traceback.print_exc()
            code = 1
        sys.stdout.flush()
        sys.stderr.flush()
        return Result(code, Path(output, "stdout").read_text(), Path(output, "stderr").read_text())
