"""Which node a `ref` or `source` call names, read from its text."""

import re

CALL = re.compile(r"(?P<function>ref|source)\s*\((?P<arguments>[^()]*)\)")
_VERSION = re.compile(r"""\b(?:v|version)\s*=\s*['"]?([\w.]+)['"]?""")
_QUOTED_TEXT = re.compile(r"""['"]([^'"]+)['"]""")


def called_name(call: re.Match[str]) -> str:
    """As `Node.name` has it: `orders`, `orders_v2` or `shop.orders`. `call` is a match of `CALL`."""
    words = _QUOTED_TEXT.findall(_VERSION.sub("", call["arguments"]))
    name = ".".join(words if call["function"] == "source" else words[-1:])
    version = _VERSION.search(call["arguments"])
    return f"{name}_v{version[1]}" if version else name
