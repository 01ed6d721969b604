"""Layers that stand for a function: the user's, or one of TensorFlow's that was called on a Keras input."""

from __future__ import annotations

import base64
import functools
import inspect
import marshal
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any, Unpack

from pangrad.core.locks import cached_attribute
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.modules import supported_names
from pangrad.dialects.tensorflow.keras import _configs
from pangrad.dialects.tensorflow.keras._kinds import CustomObjects, LayerOptions, Shape, Tensors, Training
from pangrad.dialects.tensorflow.keras._layer import CallSignature, Layer, map_shapes, signature_of
from pangrad.dialects.tensorflow.keras._state import unique_name
from pangrad.dialects.tensorflow.keras._symbolic import KerasTensor

_OP_MODULES = ("math", "linalg", "", "nn", "image", "random", "strings")
_TOP_LEVEL_OPS = {
    "argsort", "boolean_mask", "broadcast_dynamic_shape", "broadcast_static_shape", "broadcast_to", "cast",
    "clip_by_global_norm", "clip_by_norm", "clip_by_value", "concat", "constant", "convert_to_tensor",
    "dynamic_partition", "dynamic_stitch", "ensure_shape", "expand_dims", "eye", "fill", "gather", "gather_nd",
    "identity", "identity_n", "is_tensor", "linspace", "meshgrid", "one_hot", "ones", "ones_like", "pad", "range",
    "rank", "repeat", "reshape", "reverse", "reverse_sequence", "roll", "saturate_cast", "scatter_nd", "searchsorted",
    "sequence_mask", "shape", "shape_n", "size", "slice", "sort", "split", "squeeze", "stack", "stop_gradient",
    "strided_slice", "tensor_scatter_nd_add", "tensor_scatter_nd_max", "tensor_scatter_nd_min", "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update", "tile", "transpose", "unique", "unique_with_counts", "unstack", "where", "zeros",
    "zeros_like",
}  # fmt: skip
_stored_here: dict[str, types.FunctionType] = {}  # functions that this process saved, by what it wrote for them


def _stored(function: Any) -> tuple[Any, str]:
    if not isinstance(function, types.FunctionType) or _configs.is_ours(function):
        return _configs.plain(function), "raw" if not callable(function) else "function"
    cells = function.__closure__ and [cell.cell_contents for cell in function.__closure__]
    stored = [
        base64.encodebytes(marshal.dumps(function.__code__)).decode(),
        *_configs.plain([function.__defaults__, cells]),
    ]
    _stored_here[_key(stored)] = function
    return stored, "lambda"


def _key(stored: Any) -> str:
    return repr(tf.nest.flatten(stored))


def _code_from(text: str, layer_name: str) -> types.CodeType:
    """Bytecode that this Python would misread could crash it, or compute something else."""
    try:
        stored = base64.b64decode(text)
        code = marshal.loads(stored)
    except (ValueError, EOFError, TypeError, SystemError):
        code = None
    if not isinstance(code, types.CodeType) or code.co_code not in stored:
        raise ValueError(
            f"The code of the Lambda layer {layer_name!r} was stored by another version of Python, or was damaged, "
            "as Keras can do on Windows. Build the model in your program, and call its `load_weights` on the file."
        )
    return code


def _restored(stored: Any, kind: str, module: str | None, layer_name: str) -> Any:
    backend = _configs.public_module("backend")
    if isinstance(stored, Mapping):
        stored = stored["config"]["value"] if stored["class_name"] == "__lambda__" else stored["config"]
    if kind == "function":
        home = (module or "").rpartition(".")[2]
        if home in ("activations", "backend"):
            return _configs.find(stored, _configs.public_module(home), "function")
        known = _configs.get_registered_object(stored) or _op_names().get(stored)
        return known or _configs.find(stored, backend, "function")
    if kind != "lambda":
        return stored
    if _key(stored) in _stored_here:
        return _stored_here[_key(stored)]
    if not _configs.may_run_stored_code.get():
        raise ValueError(
            f"The Lambda layer {layer_name!r} holds Python code, which could do anything when it is loaded. "
            "If you trust the file, pass `safe_mode=False` to the function that loads it."
        )
    code, defaults, cells = stored
    scope = {"tf": tf, "K": backend, **vars(sys.modules.get(module or "", tf)), **_configs._in_scope.get({})}
    closure = cells and tuple(map(types.CellType, cells))
    return types.FunctionType(_code_from(code, layer_name), scope, None, defaults and tuple(defaults), closure)


class Lambda(Layer):
    """A function of tensors as a layer without weights. It is also given the keywords in `arguments`.

    layers.Lambda(lambda x: x / 255)
    """

    def __init__(
        self, function: Any, output_shape: Any = None, mask: Tensors = None, arguments: Any = None,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        self._keep(function=function, arguments=arguments or {}, mask=mask, _output_shape=output_shape)
        self._takes = set(inspect.signature(function).parameters) & {"mask", "training"}

    function: Any
    arguments: dict[str, Any]
    mask: Any
    _output_shape: Any = None

    def call(self, inputs: Tensors, mask: Tensors = None, training: Training = None) -> Any:
        passed = {name: value for name, value in (("mask", mask), ("training", training)) if name in self._takes}
        return tf.autograph.inner(self.function)(inputs, **self.arguments | passed)

    def compute_output_shape(self, input_shape: Shape) -> Any:
        if self._output_shape is None:
            return super().compute_output_shape(input_shape)
        shapes = map_shapes(lambda shape: shape.sizes, input_shape)
        if callable(self._output_shape):
            return map_shapes(tf.TensorShape, self._output_shape(shapes))
        batch = tf.nest.flatten(shapes)[0]
        return map_shapes(lambda shape: tf.TensorShape([batch, *shape.sizes]), self._output_shape)

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Any:
        return self.mask(inputs, mask) if callable(self.mask) else self.mask

    def get_config(self) -> dict[str, Any]:
        function, kind = _stored(self.function)
        config = {"name": self.name, "trainable": self.trainable, "dtype": self.dtype, "function": function}
        config |= {
            "function_type": kind,
            "module": self.function.__module__,
            "arguments": _configs.plain(self.arguments),
        }
        if self.mask is not None:
            config |= dict(zip(("mask", "mask_type"), _stored(self.mask), strict=True)) | {"mask_module": None}
        if self._batch_input_shape is not None:
            config["batch_input_shape"] = self._batch_input_shape
        return config | {"output_shape": None, "output_shape_type": "raw", "output_shape_module": None}

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: CustomObjects = None) -> Any:
        name, module = config["name"], config.get("module")
        with _configs.custom_object_scope(custom_objects or {}):
            function = _restored(config["function"], config["function_type"], module, name)
            mask = _restored(config.get("mask"), config.get("mask_type", "raw"), module, name)
        options = {key: config[key] for key in ("name", "trainable", "dtype", "batch_input_shape") if key in config}
        return cls(function, mask=mask, arguments=config.get("arguments"), **options)


@functools.cache
def _op_names() -> dict[str, Any]:
    """The functions that a stored model may name. None of them touches a file or runs code."""
    table = {"__operators__.add": tf.add, "__operators__.eq": tf.equal, "__operators__.ne": tf.not_equal}
    for prefix in _OP_MODULES:
        module = getattr(tf, prefix) if prefix else tf
        for name in supported_names(module):
            if (prefix or name in _TOP_LEVEL_OPS) and isinstance(value := getattr(module, name), types.FunctionType):
                table[f"{prefix}.{name}".lstrip(".")] = value
    return table | {
        name.rpartition(".")[2]: x for name, x in reversed(table.items()) if name.rpartition(".")[2] not in table
    }


def _name_of(function: Any) -> str:
    own = getattr(function, "__name__", "function").lstrip("_")
    names = [name for name, known in _op_names().items() if known is function or name == own]
    return min(names, key=lambda name: name.rpartition(".")[2] != own, default=own)


class TFOpLambda(Layer):
    """The layer that a function of TensorFlow's becomes when it is called on a Keras input."""

    _is_op, _casts_inputs = True, False

    def __init__(self, function: Any, **kwargs: Unpack[LayerOptions]) -> None:
        if isinstance(function, str):
            if (found := _op_names().get(function.removeprefix("compat.v1."))) is None:
                raise ValueError(
                    f"The model uses tf.{function}, which pangrad doesn't have, or doesn't load from a file."
                )
            function = found
        self.function, self.symbol = function, _name_of(function)
        kwargs["name"] = kwargs.get("name") or unique_name(f"tf.{self.symbol}")
        super().__init__(**kwargs)

    @cached_attribute
    def _signature(self) -> CallSignature:
        return CallSignature((*signature_of(self.function).names, "name"), False, False, None)

    def _prepared(self, x: Any) -> Any:
        return x

    def call(self, *args: Any, name: Any = None, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "trainable": self.trainable, "dtype": self.dtype, "function": self.symbol}


def _call_as_layer(_: KerasTensor, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    """The op's own name is left out, since it would be taken for an argument of the layer's."""
    names = signature_of(function).names
    if "name" in names[: len(args)]:
        place = names.index("name")
        args, kwargs = args[:place], dict(zip(names[place + 1 :], args[place + 1 :], strict=False)) | kwargs
    return TFOpLambda(function)(*args, **{key: value for key, value in kwargs.items() if key != "name"})


def _index(part: Any) -> Any:
    if isinstance(part, Mapping):
        return ... if "class_name" in part else slice(part["start"], part["stop"], part["step"])
    return part


class SlicingOpLambda(Layer):
    """The layer that indexing a Keras input becomes."""

    _is_op, _casts_inputs = True, False

    def __init__(self, function: str = "__operators__.getitem", **kwargs: Unpack[LayerOptions]) -> None:
        kwargs["name"] = kwargs.get("name") or unique_name(f"tf.{function}")
        super().__init__(**kwargs)
        self.function = function

    def __call__(self, tensor: Any, slice_spec: Any) -> Any:
        """Slices become dictionaries, in which Keras inputs can be found."""
        parts = slice_spec if isinstance(slice_spec, list | tuple) else [slice_spec]
        parts = [{"start": x.start, "stop": x.stop, "step": x.step} if isinstance(x, slice) else x for x in parts]
        return super().__call__(tensor, slice_spec=parts)

    def call(self, tensor: Any, slice_spec: Any) -> Any:
        return tensor[tuple(map(_index, slice_spec))]


def _sliced(x: KerasTensor, key: Any) -> Any:
    return SlicingOpLambda()(x, slice_spec=key)


KerasTensor.__tf_op__ = _call_as_layer  # type: ignore[attr-defined]
KerasTensor.__getitem__ = _sliced  # type: ignore[method-assign,assignment]


class AddLoss(Layer):
    """Adds its input to the loss. `Model.add_loss` makes one for a Keras tensor."""

    def __init__(self, unconditional: bool = False, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.unconditional = unconditional

    def call(self, inputs: Tensors) -> Any:
        self.add_loss(inputs)
        return inputs


class AddMetric(Layer):
    """Reports the mean of its input. `Model.add_metric` makes one for a Keras tensor."""

    def __init__(
        self, aggregation: str | None = None, metric_name: str | None = None, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(**kwargs)
        self.aggregation, self.metric_name = aggregation, metric_name

    def call(self, inputs: Tensors) -> Any:
        self.add_metric(inputs, self.metric_name)
        return inputs
