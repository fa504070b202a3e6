"""Text from a variable reaches neither an answer nor the cache, unless it is a name."""

import sqlite3
import zlib
from contextlib import closing

from tests.extraction.targets import Target, run

ORDERS = '"db"."raw"."orders"'


def shop(code, compiled):
    target = Target().source("orders", id="int", zonecode="text")
    return target.model("paid", f"{code} from @raw.orders", compiled_code=f"{compiled} from {ORDERS}")


def extracted(folder):
    """What `extract` prints, cold and warm, and what it caches."""
    printed = [run("extract", "--target-path", folder, "--format", each).output for each in ("json", "text")]
    with closing(sqlite3.connect(folder / "provenance/lineage_cache.sqlite")) as cache:
        cached = [zlib.decompress(one).decode() for (one,) in cache.execute("select lineage from traced")]
    assert cached
    return "\n".join([*printed, *cached]).lower()


def test_a_variable_is_found_in_a_macro_that_is_only_dispatched(tmp_path):
    target = shop("select {{ adapter.dispatch('salted')() }} as a", "select md5('canary') as a")
    target.macro("default__salted", "", "md5('{{ env_var('SALT') }}')")
    text = extracted(target.write(tmp_path))
    assert "canary" not in text and "md5('<env_var:salt#" in text
