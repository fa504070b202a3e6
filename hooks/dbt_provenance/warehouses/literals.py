"""The one place in Python where a value becomes SQL. A test holds it equal to the `literal` macro."""

import json
import math
import re
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from decimal import Decimal
from typing import Any

_is_plain = re.compile(r"[A-Za-z0-9_ .,:/-]*").fullmatch
# No warehouse stores a NUL or half of a surrogate pair in text.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def literal_writer(declared: Mapping[str, Any]) -> Callable[[object], str]:
    """A function that writes a value as a warehouse reads it. Lists and mappings become JSON text."""
    opening, closing = declared["text_literal"].split("{}")

    def literal(value: object) -> str:
        if isinstance(value, str):
            if _is_plain(value):
                return f"'{value}'"
            text = storable(value)
            for character, escape in declared["text_escapes"]:
                text = text.replace(character, escape)
            return f"{opening}{text}{closing}"
        if value is None:
            return "null"
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, int | float | Decimal):
            return str(value) if isinstance(value, int) or math.isfinite(value) else "null"
        if isinstance(value, datetime):
            return str(declared["time_literal"].replace("{}", utc_text(value)))
        return literal(json.dumps(value, default=str))

    return literal


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def utc_text(time: datetime) -> str:
    """A time as the store holds it. A naive one is in UTC already."""
    naive = time.astimezone(timezone.utc).replace(tzinfo=None) if time.tzinfo else time
    # `%Y` would write the year 1 as `1`, which a warehouse may read as 2001.
    return naive.isoformat(" ", "microseconds")
