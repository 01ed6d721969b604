"""Layers that stand for a function of the user's, or for a loss or metric of Keras inputs."""

from __future__ import annotations

import base64
import inspect
import marshal
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow.keras import _configs
from pangrad.dialects.tensorflow.keras._kinds import (
    Config,
    CustomObjects,
    LayerOptions,
    Options,
    Shape,
    Tensors,
    Training,
)
from pangrad.dialects.tensorflow.keras._layer import Layer, map_shapes
from pangrad.dialects.tensorflow.keras._symbolic import KerasTensor
from pangrad.dialects.tensorflow.keras.layers._function_names import function_named
from pangrad.dialects.tensorflow.keras.layers._operations import SlicingOpLambda, TFOpLambda  # noqa: F401 (older pickles look here)

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras.metrics._base import Metric

_stored_here: dict[str, types.FunctionType] = {}  # functions that this process saved, by what it wrote for them


def _stored(function: object) -> tuple[object, str]:
    if not isinstance(function, types.FunctionType) or _configs.is_ours(function):
        return _configs.plain(function), "raw" if not callable(function) else "function"
    cells = function.__closure__ and [cell.cell_contents for cell in function.__closure__]
    stored = [
        base64.encodebytes(marshal.dumps(function.__code__)).decode(),
        *_configs.plain([function.__defaults__, cells]),
    ]
    _stored_here[_key(stored)] = function
    return stored, "lambda"


def _key(stored: object) -> str:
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
        home = (module or "").partition("._")[0].rpartition(".")[2]
        if home in ("activations", "backend"):
            return function_named(f"keras.{home}.{stored}") or _configs.find(stored, None, "function")
        known = _configs.get_registered_object(stored) or function_named(stored)
        return known or function_named(f"keras.backend.{stored}") or _configs.find(stored, None, "function")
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
        self, function: Callable[..., Tensors], output_shape: Shape = None, mask: Tensors = None,
        arguments: Options | None = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        self._keep(function=function, arguments=arguments or {}, mask=mask, _output_shape=output_shape)
        self._takes = set(inspect.signature(function).parameters) & {"mask", "training"}

    function: Callable[..., Tensors]
    arguments: Options
    mask: Tensors
    _output_shape: Tensors = None

    def call(self, inputs: Tensors, mask: Tensors = None, training: Training = None) -> Tensors:
        passed = {name: value for name, value in (("mask", mask), ("training", training)) if name in self._takes}
        return tf.autograph.inner(self.function)(inputs, **self.arguments | passed)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        if self._output_shape is None:
            return super().compute_output_shape(input_shape)
        shapes = map_shapes(lambda shape: shape.sizes, input_shape)
        if callable(self._output_shape):
            return map_shapes(tf.TensorShape, self._output_shape(shapes))
        batch = tf.nest.flatten(shapes)[0]
        return map_shapes(lambda shape: tf.TensorShape([batch, *shape.sizes]), self._output_shape)

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Tensors:
        return self.mask(inputs, mask) if callable(self.mask) else self.mask

    def get_config(self) -> Options:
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
    def from_config(cls, config: Config, custom_objects: CustomObjects = None) -> Self:
        name, module = config["name"], config.get("module")
        with _configs.custom_object_scope(custom_objects or {}):
            function = _restored(config["function"], config["function_type"], module, name)
            mask = _restored(config.get("mask"), config.get("mask_type", "raw"), module, name)
        options = {key: config[key] for key in ("name", "trainable", "dtype", "batch_input_shape") if key in config}
        return cls(function, mask=mask, arguments=config.get("arguments"), **options)


class AddLoss(Layer):
    """Adds its input to the loss. `Model.add_loss` makes one for a Keras tensor."""

    def __init__(self, unconditional: bool = False, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.unconditional = unconditional

    def call(self, inputs: Tensors) -> Tensors:
        self.add_loss(inputs)
        return inputs


class AddMetric(Layer):
    """Reports the mean of its input. `Model.add_metric` makes one for a Keras tensor."""

    def __init__(
        self, aggregation: str | None = None, metric_name: str | None = None, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(**kwargs)
        self.aggregation, self.metric_name = aggregation, metric_name

    def call(self, inputs: Tensors) -> Tensors:
        self.add_metric(inputs, self.metric_name)
        return inputs


class _Measure(Layer):
    """What calling a metric on Keras inputs becomes."""

    def __init__(self, metric: Metric) -> None:
        super().__init__()
        self.metric = metric

    def call(self, inputs: Tensors, options: Options) -> Tensors:
        return self.metric(*inputs, **options)


def _measured(_: KerasTensor, metric: Metric, args: Sequence[object], kwargs: Options) -> Tensors:
    return _Measure(metric)(list(args), options=kwargs)


KerasTensor._measured_by = _measured
