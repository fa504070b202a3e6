"""What the steps that follow a run share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.exchange.openlineage.emitter import Emitter
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.runs import RunRecord
from dbt_provenance.recording.touched import touched_nodes
from dbt_provenance.settings import Settings
from dbt_provenance.store.graph_writer import FacetVersion, current_versions
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Row, Warehouse


@dataclass
class Recording:
    record: RunRecord
    warehouse: Warehouse
    store: Store | None
    """None if the macros could not write the log. They have said why."""
    settings: Settings
    target_dir: Path
    emitter: Emitter
    mask: Callable[[Any], Any]
    """Masks the secrets in text, or in lists and mappings of it."""
    figures: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """By table, the measurements that the macros left to us, since lineage says which are personal."""
    columns: Sequence[Row] = ()
    """The rows of the catalog that the macros have read already, as `Engine.columns_queries` gives them."""

    phrases: list[str] = field(default_factory=list)
    """The parts of the summary line."""
    warnings: list[str] = field(default_factory=list)
    has_failed: bool = False
    """Whether a step has. The run then stays unsealed, for `record` to complete."""

    @cached_property
    def touched(self) -> dict[str, Node]:
        return touched_nodes(self.record)

    @cached_property
    def versions(self) -> dict[tuple[str, str], FacetVersion]:
        """The stored graph around what is `touched`, before this run's changes, by node id and facet."""
        return current_versions(self.store, self.touched) if self.store else {}

    @property
    def summary(self) -> str:
        return "; ".join(self.phrases)

    @property
    def is_whole(self) -> bool:
        return self.store is not None and not self.has_failed

    def masked(self, node: Node) -> Node:
        """A node as it may be stored or sent."""
        mask = self.mask
        columns = {
            name: replace(column, description=mask(column.description), meta=mask(column.meta))
            for name, column in node.columns.items()
        }
        return replace(
            node,
            description=mask(node.description),
            meta=mask(node.meta),
            details=mask(node.details),
            columns=columns,
        )

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """A fault inside, even one of our own making, becomes the warning "Could not <what>"."""
        try:
            yield
        except Exception as error:
            cause = str(error) if isinstance(error, ProvenanceError) else f"{type(error).__name__}: {error}"
            self.has_failed = True
            self.warnings.append(self.mask(f"Could not {what}: {cause}"))
