"""Spreads keys over the graph from one column's value, until no column gains any.

A key goes down to its copies, across joins to the columns that it is compared with, up from those to
where they came from, and within a table to the other columns that tell the same rows apart.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace

from dbt_provenance.analysis.rows.constructs import UntraceableError
from dbt_provenance.analysis.rows.reading import cause_of
from dbt_provenance.analysis.subject.keys import (
    SAME_ROWS,
    PersonKey,
    digest,
    has_key_name,
    holds_text,
    is_bookkeeping,
    is_id,
    is_identifier,
    is_own_key,
    names_agree,
)
from dbt_provenance.analysis.subject.links import JoinLink, Links
from dbt_provenance.analysis.subject.probes import Probes
from dbt_provenance.analysis.subject.recomputing import without_rows
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.steps import Step, StepsDown, steps_up


class Search:
    def __init__(self, graph: Graph, probes: Probes, links: Links) -> None:
        self.keys: dict[str, dict[str, PersonKey]] = defaultdict(dict)
        """By node and column, in the order found."""
        self.doubts: dict[Place, str] = {}
        """Why a column or a dataset was not followed in full."""
        self.reused: set[Place] = set()
        """The sources' columns in which the person once had a value that others have too."""
        self._graph = graph
        self._probes = probes
        self._links = links
        self._steps_down = StepsDown(graph)
        self._pending: deque[Place] = deque()
        self._unexamined: dict[str, None] = {}
        self._start_tables: set[str] = set()

    def run(self, start: Place, value: str) -> None:
        data_type = self._probes.table(start.node).schema.get(start.column or "", "")
        value = value.lower() if data_type.lower() == "uuid" else value
        self._add_with_origins(start, PersonKey(frozenset([digest(value)]), True, "the value given"))
        self._start_tables = set(self.keys)
        for node_id in filter(self._links.is_root, self._start_tables):
            for column, key in list(self.keys[node_id].items()):
                place = Place(node_id, column)
                self._add(place, replace(key, is_stable=self._is_id(place)))
        while self._pending or self._unexamined:
            place = self._pending.popleft() if self._pending else self._next_dataset()
            try:
                if place.column is None:
                    self._examine(place.node)
                else:
                    self._spread(place)
            except WarehouseError as error:
                self.doubts[Place(place.node)] = f"its other keys could not be read: {cause_of(error)}"
        for node_id, obstacle in self._links.unreadable.items():
            self.doubts[Place(node_id)] = (
                f"its joins and computed columns were not followed: it has {obstacle}"
            )

    def _next_dataset(self) -> Place:
        """The first table comes first: whose a value is now counts for more than whose it once was."""
        node_id = next(
            (one for one in self._unexamined if one in self._start_tables), next(reversed(self._unexamined))
        )
        del self._unexamined[node_id]
        return Place(node_id)

    def best_keys(self, node_id: str) -> dict[str, PersonKey]:
        """A dataset's strong keys, or else its weak ones."""
        keys = self.keys.get(node_id, {})
        return {column: key for column, key in keys.items() if key.is_strong} or keys

    def key(self, place: Place | None) -> PersonKey | None:
        return self.keys.get(place.node, {}).get(place.column or "") if place else None

    def _add(self, place: Place, key: PersonKey) -> None:
        """Weak values never join strong ones, or they would pass for strong."""
        known = self.key(place)
        if known and known.is_strong == key.is_strong:
            key = replace(
                known, digests=known.digests | key.digests, is_stable=known.is_stable or key.is_stable
            )
        if not key.digests or key == known or (known and known.is_strong and not key.is_strong):
            return
        self.keys[place.node][place.column or ""] = key
        if key.is_strong:
            self._pending.appendleft(place)
            self._unexamined[place.node] = None
        else:
            self._pending.append(place)

    def _add_with_origins(self, place: Place, key: PersonKey) -> None:
        found = {place: key}
        pending = [place]
        for here in pending:
            origins = self._links.origins(here)
            for origin in filter(None, origins - found.keys()):
                # A union of customers' and suppliers' ids holds two kinds of id.
                if len(origins) == 1 or not is_own_key(self._graph, origin):
                    digests = found[here].digests
                    digests |= self._probes.spellings(origin, digests, self._links.normalizations(here))
                    found[origin] = replace(key, digests=digests, how=f"feeds {self._graph.label(place)}")
                    pending.append(origin)
        for here, one in found.items():
            self.doubts.pop(here, None)
            self._add(here, one)

    def _spread(self, place: Place) -> None:
        steps = list(self._steps_down(place))
        for child in dict.fromkeys(step.child.node for step in steps if step.effect != "value"):
            for equality in self._links.equalities(child):
                if place in equality.near:
                    self._cross(place, equality, child)
        for step in steps:
            node, column = self._graph.nodes[step.child.node], step.child.column or ""
            if step.type == "DIRECT" and node.kind not in CONSUMER_KINDS and not is_bookkeeping(node, column):
                self._descend(step)

    def _cross(self, near: Place, equality: JoinLink, reader: str) -> None:
        key, label = self.keys[near.node][near.column or ""], self._graph.label
        for far in filter(None, equality.far - equality.near):
            known = self.key(far)
            is_known = known and known.is_strong and known.digests >= key.digests
            if known and is_known and (known.is_stable or not key.is_stable):
                continue
            joined = f"joined to {label(near)} in {label(Place(reader))}"
            is_plain = equality.is_alone and all(map(self.key, equality.near))
            if not key.is_strong:
                self.doubts.setdefault(far, f"{far.column} is {joined}, which is not known to be a key")
            elif self._comes_from_start(far):
                self.doubts[far] = (
                    f"{far.column} is {joined}, so other people's rows may refer to this person"
                )
            elif is_plain or names_agree(self._graph, near, far):
                self._add_with_origins(far, replace(key, how=joined))
            else:
                self.doubts[far] = f"{far.column} is {joined}, but only together with other columns"

    def _comes_from_start(self, place: Place) -> bool:
        """Whether a column is another one of the table where the search began, such as `referred_by`."""
        return any(one.node in self._start_tables and not self.key(one) for one in self._links.roots(place))

    def _descend(self, step: Step) -> None:
        child, label = step.child, self._graph.label(step.parent)
        key = self.keys[step.parent.node][step.parent.column or ""]
        origins = self._links.origins(child)
        keys = [self.key(origin) for origin in origins]
        if step.parent in origins and all(keys):
            self.doubts.pop(child, None)
            is_strong = all(one and one.is_strong for one in keys)
            is_stable = all(one and one.is_stable for one in keys)
            normalized = self._probes.normalized(step.parent, key.digests, self._links.normalizations(child))
            self._add(child, PersonKey(key.digests | normalized, is_strong, f"copy of {label}", is_stable))
        elif step.subtype == "AGGREGATION":
            if key.is_strong and not step.masking:
                self.doubts[child] = f"{child.column} gathers {label} of many rows"
        elif key.is_strong or not any(one.is_strong for one in self.best_keys(child.node).values()):
            self._recompute(step, key, is_mixed=step.parent in origins)

    def _recompute(self, step: Step, key: PersonKey, is_mixed: bool) -> None:
        child, label = step.child, self._graph.label(step.parent)
        digests = self._own_values(child)
        if is_mixed and key.is_strong and self._probes.has_any(child, key.digests - digests):
            self.doubts[child] = f"{child.column} mixes {label} with other values, which may be equal to it"
        if step.masking:
            # An md5 is found like this even after the person has left the model's inputs.
            digests |= frozenset(map(digest, key.digests))
        names_a_row = step.masking or is_mixed or has_key_name(child.column or "")
        # Where a table is joined to itself, the values of the person's partners vanish too.
        is_strong = (
            key.is_strong and names_a_row and not self._links.joins_to_itself(step.parent.node, child.node)
        )
        self._add(
            child, PersonKey(digests, is_strong, f"{'hash of' if step.masking else 'computed from'} {label}")
        )

    def _own_values(self, place: Place) -> frozenset[str]:
        """A computed column's values for a person are those that vanish when the model runs without them."""
        if (built := self._links.sql(place.node)) is None:
            return frozenset()
        probes = self._probes
        inputs: dict[str, dict[str, PersonKey]] = defaultdict(dict)
        for step in steps_up(self._graph, place):
            if key := self.key(step.parent):
                inputs[step.parent.node][step.parent.column or ""] = key
        try:
            models = (without_rows(probes, self._graph, place.node, built.text, one) for one in ({}, inputs))
            whole, rest = (probes.digests(model, place.column or "") for model in models)
            return probes.only_in(whole, [rest])
        except WarehouseError as error:
            self.doubts[place] = f"{place.column} could not be computed again: {cause_of(error)}"
        except UntraceableError as error:
            self.doubts[place] = f"{place.column} could not be computed again: it has {error.construct}"
        return frozenset()

    def _examine(self, node_id: str) -> None:
        """Find the other columns whose values in the person's rows are in no other row."""
        candidates = dict(self._candidates(node_id))
        if not candidates:
            return
        found = self._probes.values(self._probes.table(node_id), self.best_keys(node_id), list(candidates))
        for column, values in found.items():
            place, is_strong = Place(node_id, column), candidates[column]
            key = PersonKey(values.digests, is_strong, SAME_ROWS, self._is_id(place))
            known = self.key(place)
            is_new = known is not None and known.is_strong and not values.digests <= known.digests
            if (
                is_new
                and self._is_history(node_id)
                and (values.are_shared or self._are_others_now(place, key))
            ):
                self.doubts[place] = f"it has an earlier {column} of this person, which others have too"
                self.reused.update(self._links.roots(place))
            elif values.are_shared and not (known is None and self._is_one_record(place, key)):
                if is_strong and not self.key(place) and not self._links.is_generated(place):
                    self.doubts[place] = f"other rows have the same {column}, so it was not followed"
            elif is_strong:
                self._add_with_origins(place, key)
            else:
                self._add(place, key)

    def _candidates(self, node_id: str) -> Iterator[tuple[str, bool]]:
        """Each column that is new in this dataset and worth following, and whether it would be strong."""
        node, is_root = self._graph.nodes[node_id], self._links.is_root(node_id)
        for column, data_type in self._probes.table(node_id).schema.items():
            place = Place(node_id, column)
            if self._is_history(node_id) and self._may_have_changed(place):
                yield column, True
            elif is_root or node.kind == "snapshot":
                is_start = is_root and node_id in self._start_tables
                if is_own_key(self._graph, place) or (is_start and is_identifier(column)):
                    yield column, True
                elif is_root and holds_text(data_type) and next(self._steps_down(place), None):
                    yield column, False
            elif (
                has_key_name(column) and not is_bookkeeping(node, column) and self._links.is_generated(place)
            ):
                yield column, True

    def _is_id(self, place: Place) -> bool:
        return (
            place.node in self._start_tables and self._links.is_root(place.node) and is_id(self._graph, place)
        )

    def _is_history(self, node_id: str) -> bool:
        """Whether a dataset keeps one input's rows as they once were."""
        node = self._graph.nodes[node_id]
        is_incremental = node.materialization == "incremental" and len(self._graph.parents(node_id)) == 1
        return node.kind == "snapshot" or is_incremental

    def _is_one_record(self, place: Place, key: PersonKey) -> bool:
        """Other rows of a snapshot that have the same key are other versions of the same record."""
        return self._graph.nodes[place.node].kind == "snapshot" and len(key.digests) == 1

    def _may_have_changed(self, place: Place) -> bool:
        """Whether a column is a dataset's only copy of a key such as an address."""
        key, origins = self.key(place), self._links.origins(place)
        if key is None or not key.is_strong or key.is_stable or None in origins:
            return False
        others = (Place(place.node, column) for column in self.keys[place.node] if column != place.column)
        return all(self._links.origins(other).isdisjoint(origins) for other in others)

    def _are_others_now(self, place: Place, key: PersonKey) -> bool:
        """Whether a source has one of these values in a row that is not the person's."""
        return any(
            self._probes.shared(self._probes.table(one.node), keys, {one.column or "": key.digests})
            for one in self._links.roots(place)
            if (keys := self.best_keys(one.node))
        )
