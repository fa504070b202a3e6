"""All that one call of `ingest` is asked to take in, and the order in which it does so."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dbt_provenance.exchange.bi.intake import BiIntake, is_url
from dbt_provenance.exchange.ingest.intake import Intake
from dbt_provenance.exchange.ingest.kafka import is_topic, take_topic
from dbt_provenance.exchange.ingest.sources import Options, Sources, kind_of


@dataclass(frozen=True)
class Order:
    inputs: Sequence[str]
    """Files, folders, BI servers, Kafka topics, and `-` for standard input."""
    tables: Sequence[str]
    jobs_to_forget: Sequence[str]
    options: Options
    kafka_settings: Mapping[str, str]
    follow: bool

    def run(self, intake: Intake, pause: Callable[[], None]) -> None:
        """`pause` is called after each batch of a topic that is followed."""
        sources = Sources(intake, self.options)
        bi = BiIntake(intake, self.options.kind, self.options.base_url, self.options.schema)
        for job in self.jobs_to_forget:
            sources.forget(job)
        for name in self.inputs:
            if is_topic(name):
                after_batch = pause if self.follow else lambda: None
                with suppress(KeyboardInterrupt):
                    take_topic(intake, name, self.kafka_settings, self.follow, after_batch)
            elif name == "-":
                sources.take_stream("standard input", sys.stdin.buffer)
            elif is_url(name):
                bi.take_url(name)
            else:
                for file in bi.take_path(Path(name)):
                    if file == Path(name) or kind_of(file):
                        sources.take_file(file)
            intake.flush()
        for table in self.tables:
            sources.take_table(table)
        intake.flush()
        bi.finish()
        intake.tally.warnings += sources.unmapped_namespaces()
