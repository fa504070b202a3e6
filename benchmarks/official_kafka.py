"""The peer in `benchmarks.delivery`: the official client sends a file's events over and over.

It has no outbox and reads no delivery reports, and its events are built before it starts.
"""

import json
import sys
from itertools import cycle, islice
from pathlib import Path

from openlineage.client import OpenLineageClient, event_v2


def _event(line: str) -> event_v2.RunEvent:
    event = json.loads(line)
    return event_v2.RunEvent(
        eventType=event_v2.RunState(event["eventType"]),
        eventTime=event["eventTime"],
        run=event_v2.Run(**event["run"]),
        job=event_v2.Job(**event["job"]),
        inputs=[event_v2.InputDataset(**dataset) for dataset in event["inputs"]],
        outputs=[event_v2.OutputDataset(**dataset) for dataset in event["outputs"]],
    )


def main(file: str, count: str) -> None:
    transport = OpenLineageClient().transport
    transport.flush = False
    transport.message_key = "one"
    for event in islice(cycle(map(_event, Path(file).read_text().splitlines())), int(count)):
        transport.emit(event)
    transport.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
