"""A function's arguments to and from the fields of its message in a network file."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._definitions import ALL, OPERATIONS, Definition
from pangrad.dialects.nnabla._function import Application, Function
from pangrad.formats.prototext import Message

if TYPE_CHECKING:
    from pangrad.dialects.nnabla._variable import Variable

SHAPES = {"shape", "kernel", "pad", "stride", "dilation", "output_padding"}  # written as `name { dim: ... }`
LISTS = {
    "axes",
    "batch_axis",
    "pad_width",
    "reps",
    "shifts",
    "output_size",
    "size",
    "area_ratios",
    "aspect_ratios",
    "replacements",
}
_IRREGULAR = {
    "ReLU": "relu", "LeakyReLU": "leaky_relu", "CReLU": "crelu", "PReLU": "prelu", "SoftPlus": "softplus",
    "CumSum": "cumsum", "CumProd": "cumprod", "ResetNaN": "reset_nan", "SearchSorted": "searchsorted",
    "STFT": "stft", "ISTFT": "istft", "TopKData": "top_k_data", "TopNError": "top_n_error",
}  # fmt: skip


def _composite(compose: Callable[..., object], inputs: int) -> Definition:
    return Definition(compose, compose, inputs)


_COMPOSITES = {  # read as one function, and written as several
    "LayerNormalization": _composite(F.layer_normalization, 3),
    "InstanceNormalization": _composite(F.instance_normalization, 3),
    "GroupNormalization": _composite(F.group_normalization, 3),
    "WeightStandardization": _composite(F.weight_standardization, 1),
    "FusedBatchNormalization": _composite(F.fused_batch_normalization, 6),
}
# A message leaves out what is zero, but Python's defaults for such arguments are not always zero.
_ZEROS = {bool: False, int: 0, float: 0.0, str: ""}
_MESSAGES = SHAPES | {"initializer", "global_config", "training_config", "default_context"}
_REPEATED_MESSAGES = {"network", "dataset", "executor", "monitor", "optimizer", "variable", "function"}
_REPEATED = LISTS | {"dim", "input", "output", "backends", "dataset_name"}
_FLOATS = {"val", "eps", "decay_rate", "p", "alpha", "multiplier"}
_TEXTS = ("name", "type", "uri", "cache_dir", "backend", "device_id", "mode")


class Proto:
    """A message whose fields are attributes, as in NNabla's classes. A field's name tells what kind it is."""

    _message: Message
    _holds_lists: bool

    def __init__(self, message: Message, holds_lists: bool = False) -> None:
        vars(self).update(_message=message, _holds_lists=holds_lists)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        values = self._message.get(name)
        if name in _MESSAGES or name.endswith("_param"):
            return Proto(self._message.setdefault(name, [{}])[-1], name == "slice_param")
        if name in _REPEATED_MESSAGES or name.endswith("_variable"):
            return [Proto(message) for message in values or ()]
        if name in _REPEATED or self._holds_lists:
            return self._message.setdefault(name, [])
        value = values[-1] if values else "" if name.endswith(_TEXTS) else 0
        return float(value) if name in _FLOATS else value

    def __setattr__(self, name: str, value: object) -> None:
        self._message[name] = [value]


def field_name(function_type: str) -> str:
    words = _IRREGULAR.get(function_type) or re.sub(r"(?<=.)(?=[A-Z][a-z])", "_", function_type).lower()
    return f"{words}_param"


def _is_shape(function_type: str, name: str) -> bool:
    return name in SHAPES and function_type != "ScatterNd"


def arguments_message(function: Function) -> dict[str, dict[str, object]]:
    definition = OPERATIONS.get(function.name)
    if not isinstance(function, Application) or not definition or definition.compute is not function.operation.compute:
        raise UnsupportedError(f"Saving the function {function.name} in a network is not supported by pangrad.")
    fields = {name: {"dim": x} if _is_shape(function.name, name) else x for name, x in function.arguments.items()}
    return {field_name(function.name): fields} if fields else {}


def apply_message(function_type: str, message: Message, inputs: list[Variable], batch_size: int) -> Any:
    """Apply the function that a message describes. A size of -1 on axis 0 of a shape is the batch size."""
    definition = OPERATIONS.get(function_type) or _COMPOSITES.get(function_type)
    if definition is None:
        raise UnsupportedError(f"The function {function_type} is not supported by pangrad.")
    (fields,) = message.get(field_name(function_type), [{}])
    parameters = list(inspect.signature(definition.compute).parameters.values())
    arguments: dict[str, Any] = {}
    for parameter in parameters[1 if definition.inputs == ALL else definition.inputs :]:
        name, values = parameter.name, fields.get(parameter.name, [])
        if _is_shape(function_type, name):
            arguments[name] = values[0].get("dim", []) if values else None if parameter.default is None else []
        elif name in LISTS or name in SHAPES or function_type == "Slice":
            arguments[name] = values
        else:
            arguments[name] = values[0] if values else _ZEROS.get(type(parameter.default), 0)
    for name in fields.keys() - arguments.keys():
        if any(fields[name]):
            raise UnsupportedError(f"The argument {name} of {function_type} is not supported by pangrad.")
    shape = arguments.get("shape")
    if shape and shape[0] == -1 and (function_type != "Reshape" or -1 in shape[1:]):
        arguments["shape"] = [batch_size, *shape[1:]]
    return definition.call(*inputs, **arguments)
