"""The one place in Python where a value becomes SQL. A test holds it equal to the `literal` macro."""

import json
import math
import re
from collections.abc import Callable
from datetime import datetime, timezone
from decimal import Decimal

_BACKSLASH_ADAPTERS = frozenset({"bigquery", "databricks", "snowflake", "spark"})
_is_plain = re.compile(r"[A-Za-z0-9_ .:/-]*").fullmatch
# No warehouse stores a NUL or half of a surrogate pair in text.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def literal_writer(adapter_type: str) -> Callable[[object], str]:
    """A function that writes a value as this warehouse reads it. Lists and mappings become JSON text."""
    prefix = "E" if adapter_type == "postgres" else ""
    time_type = "timestamp_ntz" if adapter_type in ("databricks", "spark") else "timestamp"
    escapes = str.maketrans(_escapes(adapter_type))

    def literal(value: object) -> str:
        if isinstance(value, str):
            if _is_plain(value):
                return f"'{value}'"
            return f"{prefix}'{storable(value).translate(escapes)}'"
        if value is None:
            return "null"
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, int | float | Decimal):
            return str(value) if isinstance(value, int) or math.isfinite(value) else "null"
        if isinstance(value, datetime):
            return f"{time_type} '{utc_text(value)}'"
        return literal(json.dumps(value, default=str))

    return literal


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def utc_text(time: datetime) -> str:
    """A time as the store holds it. A naive one is in UTC already."""
    return f"{time.astimezone(timezone.utc) if time.tzinfo else time:%Y-%m-%d %H:%M:%S.%f}"


def _escapes(adapter_type: str) -> dict[str, str]:
    if adapter_type in _BACKSLASH_ADAPTERS:
        # Spark would replace `${env:NAME}` with the variable, even inside quotes.
        return {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "$": "\\u0024"}
    if adapter_type in ("postgres", "redshift"):
        return {"\\": "\\\\", "'": "''"}
    return {"'": "''"}
