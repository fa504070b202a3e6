"""The share of a BI tool's charts and fields that resolve to columns, in files that come with no warehouse.

Every table that is named is taken to exist, with columns that are not known. So a `*` in SQL, or a bare
column in a join, stays in doubt here, though `ingest` would resolve it.

    python -m benchmarks.dashboards PATH... [--doubts] [--adapter NAME]
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path

from dbt_provenance.exchange.bi.content import Content, Table
from dbt_provenance.exchange.bi.displays import resolve
from dbt_provenance.exchange.bi.intake import owned_paths
from dbt_provenance.exchange.bi.matching import Candidate, Match, TableMatcher, written
from dbt_provenance.exchange.bi.reader import readers
from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.exchange.ingest.refusals import BadEntryError
from dbt_provenance.graph.graph import Graph


class AnyTable(TableMatcher):
    def __init__(self, adapter: str) -> None:
        super().__init__(Graph({}, [], {}, {}), Home("", adapter, "", None, ""))

    def is_ours(self, kind: str | None) -> bool:
        return True

    def matches(self, table: Table, named: Collection[str]) -> list[Match]:
        return [Match(Candidate(written(table), written(table), {}), None)]


def count(
    tool: str, content: Content, adapter: str, counts: Counter[str], doubts: dict[str, list[str]]
) -> None:
    counts["problems"] += len(content.problems)
    counts["charts in all"] += len(content.charts)
    for display in resolve(tool, content, AnyTable(adapter)).displays:
        counts[f"{display.kind}s on a database"] += 1
        counts[f"{display.kind}s resolved"] += display.doubt is None
        if display.doubt and display.kind == "chart":
            doubts[display.doubt].append(f"{content.name}: {display.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--doubts", action="store_true", help="List why charts are in doubt.")
    parser.add_argument("--adapter", default="postgres", help="For files that name no kind of database.")
    options, tools = parser.parse_args(), readers()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    doubts: dict[str, list[str]] = defaultdict(list)
    started = time.process_time()
    owned = (found for path in options.paths for found in owned_paths(Path(path), tools))
    for tool, home in dict.fromkeys((tool, tools[tool].home(path)) for tool, path in owned if tool):
        counts[tool]["paths"] += 1
        try:
            for content in tools[tool].read(home):
                count(tool, content, options.adapter, counts[tool], doubts)
        except BadEntryError as error:
            counts[tool]["refused"] += 1
            doubts[f"refused: {error}"].append(str(home))
    for tool, its in counts.items():
        print(tool, ", ".join(f"{number:,} {name}" for name, number in sorted(its.items())), sep=": ")
    for reason, names in sorted(doubts.items(), key=lambda item: -len(item[1])) if options.doubts else ():
        print(f"{len(names):6,} {reason}, such as {names[0]}")
    print(f"{time.process_time() - started:.1f} CPU seconds")


if __name__ == "__main__":
    main()
