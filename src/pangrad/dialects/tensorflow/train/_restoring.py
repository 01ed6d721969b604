"""Matching a checkpoint to objects, of which some may be made later."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pangrad.core.errors import DataError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.context import context, default_session, entered
from pangrad.dialects.tensorflow._framework.graph import init_scope
from pangrad.dialects.tensorflow._runtime.checkpoint_files import CheckpointReader
from pangrad.dialects.tensorflow._runtime.variables import Variable, waiting_restorations
from pangrad.dialects.tensorflow.errors import DataLossError
from pangrad.dialects.tensorflow.train._objects import (
    CHOICES,
    POSITION,
    TABLE,
    VALUE,
    ObjectGraph,
    children_of,
    has_state,
    is_table,
    slots_of,
)

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Session

_serials = itertools.count()
_ITERATOR_STATE = "ITERATOR"
_ADAPT_COUNTS = "token_counts/.ATTRIBUTES/table"  # a lookup layer's tally, which is empty once `adapt` has ended


class NothingToRestore:
    """The status of `restore(None)`."""

    def __init__(self, root: object) -> None:
        self._root = root

    def assert_consumed(self) -> Self:
        raise AssertionError("No checkpoint specified (save_path=None); nothing is being restored.")

    assert_existing_objects_matched = assert_nontrivial_match = assert_consumed

    @hints("session")
    def run_restore_ops(self, session: Session | None = None) -> None:
        """Fails, as `assert_consumed` does."""
        self.assert_consumed()

    def initialize_or_restore(self, session: Session | None = None) -> None:
        _initialize([variable for _, variable in ObjectGraph(self._root).variables()], session)

    def expect_partial(self) -> Self:
        return self


def _choices_key(position_key: str) -> str:
    return position_key.removesuffix(POSITION) + CHOICES


def _initialize(variables: list[Variable], session: Session | None) -> None:
    if initializers := [variable.initializer for variable in variables if variable._graph is not None]:
        (session or default_session()).run(initializers)


class Restoration:
    """Every value is read and verified first, so a damaged file changes nothing, and the files may then be deleted."""

    def __init__(self, root: object, reader: CheckpointReader, graph: Message) -> None:
        self.serial = next(_serials)
        self._root, self._prefix = root, reader.bundle.prefix
        self._nodes = [] if graph is None else graph.nodes
        self._unused = {key: reader.get_tensor(key) for key in self._keys(reader)}
        self._matched: dict[int, object] = {}  # by the number of the node
        self._restored: dict[int, object] = {}  # by id
        self._for_session: list[tuple[Variable, np.ndarray]] = []
        self._busy = False
        self.resume()

    def _keys(self, reader: CheckpointReader) -> list[str]:
        saved = [x for node in self._nodes for x in node.attributes if x.name != _ITERATOR_STATE]
        keys = [x.checkpoint_key + part for x in saved for part in (("-keys", "-values") if x.name == TABLE else ("",))]
        return [key for key in keys if not key.endswith(_ADAPT_COUNTS)]

    def __reduce__(self) -> tuple[object, ...]:
        """A copy of an object waits for nothing."""
        return type(None), ()

    def resume(self) -> None:
        """Restore whatever has come into being since the last time."""
        if self._busy:
            return
        self._busy = True
        try:
            pairs = [(holder, key) for holder, key in self._match() if key in self._unused]
            pairs = [(holder, key) for holder, key in pairs if getattr(holder, "_restored_by", -1) < self.serial]
            for holder, key in pairs:
                self._require_fit(holder, key)
            with init_scope():
                for holder, key in pairs:
                    self._give(holder, key)
        except BaseException:
            waiting_restorations.discard(self)
            raise
        finally:
            self._busy = False
        (waiting_restorations.add if self._unused else waiting_restorations.discard)(self)

    def _match(self) -> list[tuple[Any, str]]:
        """Objects that have state, each with its key in the checkpoint."""
        reached, pending = {0: self._root}, [0]
        for number in pending:  # the list grows on the way
            children = children_of(reached[number])
            for link in self._nodes[number].children:
                if link.local_name in children and link.node_id not in reached:
                    reached[link.node_id] = children[link.local_name]
                    pending.append(link.node_id)
        for number in pending:
            slots = {(name, id(variable)): slot for name, variable, slot in slots_of(reached[number])}
            for link in self._nodes[number].slot_variables:
                slot = slots.get((link.slot_name, id(reached.get(link.original_variable_node_id))))
                if slot is not None:
                    reached[link.slot_variable_node_id] = slot
        fresh = {number: holder for number, holder in reached.items() if number not in self._matched}
        self._matched |= fresh
        return [pair for number, holder in fresh.items() for pair in self._claim(holder, self._nodes[number])]

    def _claim(self, holder: Any, node: Message) -> list[tuple[Any, str]]:
        if not has_state(holder):
            self._stay_with(holder)
            return []
        if is_table(holder):
            return [(holder, f"{x.checkpoint_key}-keys") for x in node.attributes if x.name == TABLE]
        if any(x.name == _ITERATOR_STATE for x in node.attributes):
            self._restored[id(holder)] = holder
            holder._cursor.value.obstacle = (
                f"pangrad can't read the iterator that TensorFlow saved in {self._prefix}. To start the data afresh, "
                "make a new iterator after restoring."
            )
        wanted = VALUE if isinstance(holder, Variable) else POSITION
        return [(holder, x.checkpoint_key) for x in node.attributes if x.name == wanted]

    def _stay_with(self, holder: object) -> None:
        """Wait for as long as any object lives that may yet get a variable."""
        if hasattr(holder, "__dict__") and getattr(vars(holder).get("_restoration"), "serial", -1) < self.serial:
            vars(holder)["_restoration"] = self

    def _require_fit(self, holder: Any, key: str) -> None:
        if is_table(holder):
            return
        if not isinstance(holder, Variable):
            choices = self._unused.get(_choices_key(key))
            if choices is not None and not holder._cursor.value.fits(choices):
                raise ValueError(f"The iterator {key} in {self._prefix} is of a dataset with other shuffles.")
            return
        value = self._unused[key]
        value = np.asarray(value, object if isinstance(value, bytes) else None)
        if value.dtype != holder.dtype.numpy or not holder.shape.is_compatible_with(value.shape):
            raise ValueError(
                f"Received incompatible tensor with shape {value.shape} and dtype {value.dtype} when attempting to "
                f"restore variable {holder.name} with shape {holder.shape} and dtype {holder.dtype.name}, "
                f"from {key} in {self._prefix}."
            )

    def _give(self, holder: Any, key: str) -> None:
        value = self._unused.pop(key)
        self._restored[id(holder)] = holder
        holder._restored_by = self.serial
        if is_table(holder):
            holder._restore_arrays(
                {"table-keys": value, "table-values": self._unused.pop(key.removesuffix("keys") + "values")}
            )
        elif not isinstance(holder, Variable):
            holder._cursor.value.seek(int(value), self._unused.pop(_choices_key(key), None))
        elif holder._graph is None or context.session is not None:
            with entered(None):
                holder.assign(value)
        else:
            self._for_session.append((holder, value))

    def has_restored(self, variable: Variable) -> bool:
        return id(variable) in self._restored

    def _unmatched(self) -> list[tuple[str, Variable]]:
        self.resume()
        return [(path, x) for path, x in ObjectGraph(self._root).variables() if id(x) not in self._restored]

    def assert_existing_objects_matched(self) -> Self:
        if missing := [path for path, _ in self._unmatched()]:
            raise AssertionError(f"Found {len(missing)} variables that {self._prefix} has no value for: {missing}")
        return self

    def assert_consumed(self) -> Self:
        self.assert_existing_objects_matched()
        if self._unused:
            raise AssertionError(f"Unresolved object in checkpoint {self._prefix}: {sorted(self._unused)}")
        return self

    def assert_nontrivial_match(self) -> Self:
        self.resume()
        if len(self._matched) <= 1 and not self._restored:
            raise AssertionError(f"Nothing except the root object matched a value in {self._prefix}.")
        return self

    def expect_partial(self) -> Self:
        """Values that stay unused are reported only by `assert_consumed`."""
        return self

    def run_restore_ops(self, session: Session | None = None) -> None:
        self.resume()
        for variable, value in self._for_session:
            variable.load(value, session)

    def initialize_or_restore(self, session: Session | None = None) -> None:
        _initialize([variable for _, variable in self._unmatched()], session)
        self.run_restore_ops(session)


class RestorationByName(Restoration):
    """For a checkpoint of 1.x's Saver, whose keys are the names of variables."""

    def _keys(self, reader: CheckpointReader) -> list[str]:
        return list(reader.bundle)

    def _match(self) -> list[tuple[Any, str]]:
        graph = ObjectGraph(self._root)
        for holder in graph.objects:
            if not has_state(holder):
                self._stay_with(holder)
        return list({x._name: (x, x._name) for _, x in graph.variables()}.values())

    def _unmatched(self) -> list[tuple[str, Variable]]:
        return [(path, x) for path, x in super()._unmatched() if path != "save_counter"]

    def assert_consumed(self) -> Self:
        return self.assert_existing_objects_matched()


def restore_objects(root: object, prefix: PathLike | None) -> Restoration | NothingToRestore:
    """Give the status, which has `assert_consumed` and its kin."""
    if prefix is None:
        return NothingToRestore(root)
    reader = CheckpointReader(prefix)
    try:
        graph = reader.bundle.object_graph()
    except DataError as error:
        raise DataLossError(str(error)) from None
    return (Restoration if graph is not None and graph.nodes else RestorationByName)(root, reader, graph)
