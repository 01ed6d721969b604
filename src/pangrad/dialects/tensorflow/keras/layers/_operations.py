"""The layers that TensorFlow's functions, indexing and methods become when they meet a Keras input."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

from pangrad.core.locks import cached_attribute
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.graph import outermost_graph
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._configs import storable
from pangrad.dialects.tensorflow.keras._in_graphs import finished_step
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Config, LayerOptions, Options, Tensors
from pangrad.dialects.tensorflow.keras._layer import CallSignature, Layer, signature_of
from pangrad.dialects.tensorflow.keras._state import unique_name
from pangrad.dialects.tensorflow.keras._symbolic import KerasTensor
from pangrad.dialects.tensorflow.keras.layers._function_names import function_named, name_of

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.nest import Composite

_PROPERTIES = ("values", "flat_values", "row_splits", "nested_row_splits", "indices", "dense_shape")
_METHODS = (
    "value_rowids", "nested_value_rowids", "nrows", "row_starts", "row_limits", "row_lengths", "nested_row_lengths",
    "bounding_shape", "with_values", "with_flat_values", "with_row_splits_dtype", "merge_dims", "to_tensor",
    "to_sparse",
)  # fmt: skip
_CLASS_METHODS = (
    "from_value_rowids", "from_row_splits", "from_row_lengths", "from_row_starts", "from_row_limits", "from_tensor",
    "from_uniform_row_length", "from_nested_value_rowids", "from_nested_row_splits", "from_nested_row_lengths",
    "from_sparse",
)  # fmt: skip


class _Operation(Layer):
    _is_op, _casts_inputs = True, False

    def __init__(self, *, stem: str, **kwargs: Unpack[LayerOptions]) -> None:
        kwargs["name"] = kwargs.get("name") or unique_name(stem)
        super().__init__(**kwargs)

    def _prepared(self, x: Tensors) -> Tensors:
        return x


@storable("keras.src.layers.core.tf_op_layer")
class TFOpLambda(_Operation):
    """The layer that a function of TensorFlow's becomes when it is called on a Keras input."""

    def __init__(self, function: str | Callable[..., Tensors], **kwargs: Unpack[LayerOptions]) -> None:
        found = function_named(function) if isinstance(function, str) else function
        if found is None:
            raise ValueError(f"The model uses tf.{function}, which pangrad doesn't have, or doesn't load from a file.")
        self.function, self.symbol = found, name_of(found)
        super().__init__(stem=f"tf.{self.symbol or found.__name__.lstrip('_')}", **kwargs)

    @cached_attribute
    def _signature(self) -> CallSignature:
        return CallSignature((*signature_of(self.function).names, "name"), False, False, None)

    def call(
        self, *args: object, name: object = None, more_arguments: Sequence[object] = (), **kwargs: object
    ) -> Tensors:
        """`more_arguments` are for a function such as `einsum`, whose last ones have no names to be stored under."""
        if "other" in kwargs and self.function in (tf.equal, tf.not_equal):  # so the operators call it
            kwargs["y"] = kwargs.pop("other")
        return self.function(*args, *more_arguments, **kwargs)

    def get_config(self) -> Options:
        if self.symbol is None:
            raise ValueError(f"Layer {self.name!r} can't be saved. Move the code that made it into a layer's `call`.")
        return {"name": self.name, "trainable": self.trainable, "dtype": self.dtype, "function": self.symbol}


def _call_as_layer(
    x: KerasTensor, function: Callable[..., Tensors], args: Sequence[object], kwargs: Mapping[str, object]
) -> Tensors:
    """The op's own name is left out, since it would be taken for an argument of the layer's."""
    if (step := finished_step()) is not None:
        return function(*step.values_of(args), **step.values_of(kwargs))
    if x.dtype is tf.bool:  # what the operators call has no public name for booleans
        logic = {"bitwise_and": tf.logical_and, "bitwise_or": tf.logical_or, "bitwise_xor": tf.math.logical_xor}
        function = (logic | {"invert": tf.logical_not}).get(function.__name__, function)
    if function.__name__ == "_handle":
        function, args, kwargs = tf.identity, args[:1], {}
    if args and type(args[0]) is int and x.dtype.is_floating and signature_of(function).names[:2] == ("x", "y"):
        args = (float(args[0]), *args[1:])  # Keras makes a tensor of a stored first argument, without regard to `y`
    names, kwargs = signature_of(function).names, {key: value for key, value in kwargs.items() if key != "name"}
    if "name" in names[: len(args)]:
        place = names.index("name")
        args, kwargs = args[:place], dict(zip(names[place + 1 :], args[place + 1 :], strict=False)) | kwargs
    elif len(args) > len(names) > 0:
        args, kwargs = args[: len(names)], kwargs | {"more_arguments": list(args[len(names) :])}
    return TFOpLambda(function)(*args, **kwargs)


def _call_whole(
    x: KerasTensor, function: Callable[..., Tensors], args: Sequence[object], kwargs: Mapping[str, object]
) -> Tensors:
    """A function that is made of ops is one layer if a file can name it."""
    if name_of(function) is None and finished_step() is None:
        return inspect.unwrap(function, stop=lambda each: each is not function)(*args, **kwargs)
    return _call_as_layer(x, function, args, kwargs)


def _index(part: object) -> object:
    if isinstance(part, Mapping):
        return ... if "class_name" in part else slice(part["start"], part["stop"], part["step"])
    return part


@storable("keras.src.layers.core.tf_op_layer")
class SlicingOpLambda(_Operation):
    """The layer that indexing a Keras input becomes."""

    def __init__(self, function: str = "__operators__.getitem", **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(stem=f"tf.{function}", **kwargs)
        self.function = function

    @classmethod
    def from_config(cls, config: Config) -> Any:
        """Keras stores `boolean_mask` as such a layer too."""
        return (cls if config["function"].endswith("getitem") else TFOpLambda)(**config)

    @hints("var")
    def __call__(
        self, tensor: AnyTensor, slice_spec: object = None, *, key: object = None, var: None = None
    ) -> Tensors:
        """Slices become dictionaries, in which Keras inputs can be found. Those of ragged tensors are a `key`."""
        slice_spec = slice_spec if key is None else key
        parts = slice_spec if isinstance(slice_spec, list | tuple) else [slice_spec]
        parts = [{"start": x.start, "stop": x.stop, "step": x.step} if isinstance(x, slice) else x for x in parts]
        return super().__call__(tensor, **{"key" if "ragged" in self.function else "slice_spec": parts})

    def call(self, tensor: AnyTensor, slice_spec: Sequence[object] = (), key: Sequence[object] = ()) -> Tensors:
        return tensor[tuple(map(_index, slice_spec or key))]


def _sliced(x: KerasTensor, key: object) -> Tensors:
    if (step := finished_step()) is not None:
        return step.values_of(x)[key]
    parts = key if isinstance(key, tuple) else (key,)
    if x.shape.rank is not None and any(part is ... for part in parts):  # Keras reads no ellipsis from an archive
        place, taken = [part is ... for part in parts].index(True), sum(part is not None for part in parts) - 1
        key = (*parts[:place], *[slice(None)] * (x.shape.rank - taken), *parts[place + 1 :])
    is_ragged = isinstance(x._composite, tf.RaggedTensorSpec)
    return SlicingOpLambda("__operators__.ragged_getitem" if is_ragged else "__operators__.getitem")(x, key)


@storable("keras.src.layers.core.tf_op_layer")
class InstanceProperty(_Operation):
    """The layer that reading a part of a ragged or sparse Keras input becomes."""

    _allowed: ClassVar[tuple[str, ...]] = _PROPERTIES

    def __init__(self, attr_name: str, **kwargs: Unpack[LayerOptions]) -> None:
        self.attr_name = one_of(attr_name, "attr_name", *self._allowed)
        super().__init__(stem=f"input.{attr_name}", **kwargs)

    def call(self, obj: Composite) -> Tensors:
        return getattr(obj, self.attr_name)


@storable("keras.src.layers.core.tf_op_layer")
class InstanceMethod(InstanceProperty):
    """The layer that calling a method of a ragged or sparse Keras input becomes."""

    _allowed = _METHODS

    def call(self, obj: Composite, args: Sequence[object], kwargs: Mapping[str, object]) -> Tensors:  # type: ignore[override]
        return getattr(obj, self.attr_name)(*args, **kwargs)


@storable("keras.src.layers.core.tf_op_layer")
class ClassMethod(_Operation):
    """The layer that making a ragged tensor of Keras inputs becomes."""

    def __init__(self, cls_symbol: str, method_name: str, **kwargs: Unpack[LayerOptions]) -> None:
        one_of(cls_symbol, "cls_symbol", "raggedtensor")
        self.cls_symbol, self.method_name = cls_symbol, one_of(method_name, "method_name", *_CLASS_METHODS)
        super().__init__(stem=f"tf.{cls_symbol}.{method_name}", **kwargs)

    def call(self, args: Sequence[object], kwargs: Mapping[str, object]) -> Tensors:
        return getattr(tf.RaggedTensor, self.method_name)(*args, **kwargs)


def _attribute(x: KerasTensor, name: str) -> Any:
    if name in ("op", "graph", "eval") and (graph := outermost_graph()) is not None:
        return getattr(x._in_graph(graph), name)
    if x._composite is None or not hasattr(x._composite.template, name):
        raise AttributeError(f"'KerasTensor' object has no attribute {name!r}")
    if name in _METHODS:
        return lambda *args, **kwargs: InstanceMethod(name)(x, args=list(args), kwargs=kwargs)
    if name in _PROPERTIES:
        return InstanceProperty(name)(x)
    if name == "ragged_rank":
        return x._composite.template.ragged_rank
    raise AttributeError(f"A Keras input has no {name!r}. Move this code into a layer's `call`.")


def _call_method(_: KerasTensor, method: str, args: Sequence[object], kwargs: Mapping[str, object]) -> Tensors:
    return ClassMethod("RaggedTensor", method)(list(args), kwargs=kwargs)


KerasTensor._take_construction = _call_method  # type: ignore[method-assign,assignment]
KerasTensor.__tf_op__, KerasTensor.__getattr__ = _call_as_layer, _attribute  # type: ignore[attr-defined]
KerasTensor._take_call, KerasTensor.__getitem__ = _call_whole, _sliced  # type: ignore[method-assign,assignment]
