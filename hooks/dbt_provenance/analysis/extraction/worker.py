"""A worker process: it reads statements from standard input and answers each with its encoded lineage."""

import gc
import importlib
import pickle
import signal
import sys

from dbt_provenance import tracing
from dbt_provenance.analysis.extraction.codec import encode
from dbt_provenance.garbage import collect_rarely
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.tracing.project.statement import Statement

READY = b"ready"


def trace(statement: Statement) -> Lineage:
    return tracing.trace_sql(
        statement.sql,
        statement.dialect,
        statement.tables,
        default_database=statement.default_database,
        default_schema=statement.default_schema,
        open_tables=statement.open_tables,
        functions=statement.functions,
    )


def serve() -> None:
    collect_rarely()
    # Ctrl-C is the parent's to handle. A worker ends when its input does.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    importlib.import_module("dbt_provenance.tracing.trace")
    answers.write(READY)
    answers.flush()
    while requests.peek(1):  # type: ignore[union-attr]
        for request in pickle.load(requests):
            pickle.dump(encode(trace(pickle.loads(request))), answers)
            answers.flush()
            # A syntax tree is full of cycles. Freeing each one now costs no more, and needs less memory.
            gc.collect(1)
