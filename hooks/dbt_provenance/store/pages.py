"""Reads a long table in order, a part at a time. An embedded warehouse would sort it all in memory."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

from dbt_provenance.iterables import batched_by_size
from dbt_provenance.store.warehouse import Row

_ROWS_A_PAGE = 20_000


def pages(groups: Iterable[Row], most_groups: int = _ROWS_A_PAGE) -> Iterator[list[Row]]:
    """Neighbouring groups of rows, as many as fill a page. Each has its size in `total`."""
    return batched_by_size(groups, itemgetter("total"), _ROWS_A_PAGE, most_groups)
