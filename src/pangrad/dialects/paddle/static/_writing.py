"""From the operations of an export to Paddle's operators.

Each operator is run as it is added, on the inputs of every trace. That gives the types and shapes that a file
declares, and shows at the end that the program computes what the model did.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core import trees
from pangrad.core.dtypes import DType
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.static._loading import Name
from pangrad.dialects.paddle.static._operators import NUMBERED, Operator
from pangrad.formats.paddle.records import Declared, Operation


class Added(NamedTuple):
    """An input is a `Name`, a list of them, None, or what is an attribute in the earlier form."""

    operator: Operator
    inputs: Sequence[Any]
    outputs: list[Name | list[Name]]
    attributes: Mapping[str, Any]


class Writer:
    """Methods take tensors as names or arrays, and return names."""

    def __init__(self, inputs: Mapping[str, Sequence[np.ndarray]], constants: Mapping[str, np.ndarray]) -> None:
        self.constants = dict(constants)
        self.added: list[Added] = []
        self.declared: dict[str, Declared] = {}
        self.values: dict[str, list[Tensor]] = {}  # in each trace
        self._traces = len(next(iter(inputs.values())))
        self._serial = itertools.count()
        for name, arrays in inputs.items():
            self._declare(name, list(map(to_tensor, arrays)))
        for name, array in constants.items():
            self._store(name, array)

    def _declare(self, name: str, values: list[Tensor], stored: bool = False) -> Name:
        columns = zip(*(x.shape for x in values), strict=True)
        shape = tuple(column[0] if len(set(column)) == 1 else -1 for column in columns)
        self.values[name], self.declared[name] = values, Declared(shape, ops.dtype(values[0]), 0, stored)
        return Name(name)

    def _store(self, name: str, array: np.ndarray) -> Name:
        self.constants[name] = array
        return self._declare(name, [to_tensor(array)] * self._traces, stored=True)

    def fresh(self, kind: str) -> str:
        while (name := f"{kind}_{next(self._serial)}.tmp") in self.declared:
            pass
        return name

    def _named(self, x: object) -> object:
        return self._store(self.fresh("constant"), x) if isinstance(x, np.ndarray) else x

    def shape(self, x: str) -> tuple[int, ...]:
        return self.declared[x].shape

    def dtype(self, x: str) -> DType:
        return self.declared[x].dtype

    def known(self, x: str) -> Any:
        """A constant as Python's numbers, or else the name."""
        return self.constants[x].tolist() if x in self.constants else x

    def op(self, kind: str, *inputs: object, **attributes: object) -> Any:
        operator = NUMBERED[kind]
        given = [*trees.mapped(self._named, inputs), *[None] * (len(operator.inputs) - len(inputs))]
        traces = [evaluated(operator, given, attributes, self.values, trace) for trace in range(self._traces)]
        outputs = trees.mapped(lambda *values: self._declare(self.fresh(kind), list(values)), *traces)
        self.added.append(Added(operator, given, outputs, attributes))
        return outputs[0] if len(outputs) == 1 else outputs

    def evaluate(self, inputs: Mapping[str, np.ndarray], outputs: Sequence[str]) -> list[np.ndarray]:
        values = {name: self.values[name] for name in self.constants} | {k: [to_tensor(x)] for k, x in inputs.items()}
        for operator, given, names, attributes in self.added:
            results = trees.leaves(evaluated(operator, given, attributes, values, 0))
            values.update((name, [x]) for name, x in zip(trees.leaves(names), results, strict=True))
        return [values[name][0].numpy() for name in outputs]


def evaluated(
    operator: Operator,
    inputs: Sequence[object],
    attributes: Mapping[str, object],
    values: Mapping[str, list[Tensor]],
    trace: int,
) -> list[object]:
    return operator.results(
        *trees.mapped(lambda x: values[x][trace] if isinstance(x, Name) else x, inputs), **attributes
    )


# Paddle's passes read these attributes even where a tensor takes their place.
_PLACEHOLDERS = {"shape": [], "starts": [-1], "ends": [-1], "strides": [-1], "k": 1}


def _is_named(x: object) -> bool:
    return isinstance(x, Name) or (isinstance(x, list) and bool(x) and isinstance(x[0], Name))


def with_named_slots(added: Added, declared: dict[str, Declared]) -> list[Operation]:
    """The form of releases 1 and 2. Spare outputs are added to `declared`."""
    operator, first = added.operator, trees.leaves(added.outputs)[0]
    if operator.kind == "full":  # only ever the state of a generator, which this form doesn't take
        return []
    old_names = {new: old for old, new in reversed(list(operator.renamed.items()))}
    attributes = {old_names.get(key, key): value for key, value in added.attributes.items() if value is not None}
    inputs = {}
    for places, x in zip(operator.inputs, added.inputs, strict=True):
        slots = places.split("|")
        if places == "DropoutStateIn":  # which only release 3 has
            continue
        if _is_named(x):
            if slots[0].islower():
                raise UnsupportedError(f"Can't export {operator.old_kind}: its {slots[0]} changes with a free axis.")
            inputs[slots[0].rstrip("*")] = trees.leaves(x)
            if slots[-1] in _PLACEHOLDERS:
                attributes[slots[-1]] = _PLACEHOLDERS[slots[-1]]
        elif x is not None:
            attributes[slots[-1]] = x
        else:
            inputs[slots[0].rstrip("*")] = []
    outputs = {slot.rstrip("*"): trees.leaves(x) for slot, x in zip(operator.outputs, added.outputs, strict=True)}
    for slot in operator.spare:
        if slot.endswith("Out"):  # a statistic that training would update in place
            outputs[slot] = inputs[slot.removesuffix("Out")]
        elif slot != "ReserveSpace":
            outputs[slot] = [f"{first}.{slot}"]
            declared[f"{first}.{slot}"] = Declared((-1,), declared[first].dtype)
    kind = operator.old_kind
    if kind == "cast":
        attributes["in_dtype"] = declared[inputs["X"][0]].dtype
    elif kind == "reshape2" and "Shape" in inputs:
        attributes["shape"] = [0]  # or a oneDNN pass fuses it by this attribute, and never reads the tensor
    elif kind.startswith("reduce_"):
        attributes |= {"reduce_all": False, "in_dtype": -1, "out_dtype": -1}
    elif kind.startswith("elementwise_"):
        attributes["axis"] = -1
    attributes = {
        key: list(map(int, x)) if key in ("axes", "decrease_axis", "infer_flags") else x
        for key, x in attributes.items()
    }
    return [Operation(kind, inputs, outputs, attributes | {"use_mkldnn": False})]


def for_release_1(operation: Operation) -> Operation:
    """It has only the earlier of two operators for products, and no `pad3d`."""
    if operation.kind == "pad3d":
        pairs = np.reshape([*operation.attributes["paddings"], 0, 0, 0, 0], (5, 2))[::-1]
        settings = {"paddings": pairs.ravel().tolist(), "pad_value": operation.attributes["value"]}
        return Operation("pad", {"X": operation.inputs["X"]}, operation.outputs, settings)
    if operation.kind != "matmul_v2":
        return operation
    flags = {"transpose_X": operation.attributes["trans_x"], "transpose_Y": operation.attributes["trans_y"]}
    return operation._replace(kind="matmul", attributes=flags | {"alpha": 1.0, "use_mkldnn": False})


_LAST_AS_ATTRIBUTE = {"flip": "axis", "pool3d": "kernel_size", "conv3d_transpose": "output_size"}


def with_numbered_slots(added: Added, declared: dict[str, Declared]) -> list[Operation]:
    """The form of release 3, where sizes and numbers are tensors too."""
    operator, first = added.operator, trees.leaves(added.outputs)[0]
    if operator.kind == "full":
        settings = dict(zip(("shape", "value"), added.inputs, strict=True))
        return [Operation("full", {}, {0: first}, settings | dict(added.attributes))]
    operations, inputs, given, attributes = [], [], list(added.inputs), dict(added.attributes)
    if operator.kind in _LAST_AS_ATTRIBUTE:
        attributes[_LAST_AS_ATTRIBUTE[operator.kind]] = given.pop()
    for place, x in enumerate(given[: 2 if operator.kind in ("conv2d", "conv3d") else None]):
        if x is not None and not _is_named(x):
            name, several = f"{first}.{place}", isinstance(x, list)
            dtype = np.dtype("float32" if isinstance(x, float) else "int64" if several else "int32")
            declared[name] = Declared((len(x) if several else 1,), dtype)
            settings = {"value": list(map(np.int64, x))} if several else {"shape": (1,), "value": np.float64(x)}
            settings |= {"dtype": dtype, "place": None}
            operations.append(Operation("full_int_array" if several else "full", {}, {0: name}, settings))
            x = name
        inputs.append(x)
    spare = [f"{first}.{slot}" for slot in operator.spare if slot != "XShape"]
    declared.update(dict.fromkeys(spare, Declared((-1,), declared[first].dtype)))
    outputs = dict(enumerate([*added.outputs, *spare]))
    return [*operations, Operation(operator.kind, dict(enumerate(inputs)), outputs, attributes)]
