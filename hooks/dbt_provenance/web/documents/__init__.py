"""What the page reads. explorer/src/data/contract.ts gives the type of each document."""

import json
from datetime import datetime
from typing import Any

Document = dict[str, Any]


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=_as_text)


def _as_text(value: object) -> str:
    return value.isoformat() if isinstance(value, datetime) else str(value)
