"""The arguments and results of stored functions, to and from `StructuredValue` messages."""

from __future__ import annotations

import collections
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec, TypeSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.nodes import dtype_from
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.tensors import array_of, shape_of, shape_proto


def components(x: Any) -> list[Tensor | TensorSpec]:
    """The tensors, or their specs, that a value or a spec stands for."""
    parts = tf.nest.flatten(x._template() if isinstance(x, TypeSpec) else x, expand_composites=True)
    return [each for each in parts if isinstance(each, tf.Tensor | tf.TensorSpec)]


def _type_spec(spec: Any) -> dict[str, object]:
    is_ragged = isinstance(spec, tf.RaggedTensorSpec)
    state = (spec.shape, spec.dtype, *((spec.ragged_rank, spec.row_splits_dtype) if is_ragged else ()))
    return {
        "type_spec_class": "RAGGED_TENSOR_SPEC" if is_ragged else "SPARSE_TENSOR_SPEC",
        "type_state": encoded(state),
        "type_spec_class_name": type(spec).__name__,
        "num_flat_components": len(components(spec)),
    }


def encoded(value: Any) -> dict[str, object]:
    """The fields of a `StructuredValue`."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None:
        return {"none_value": {}}
    for kind, field in ((bool, "bool_value"), (int, "int64_value"), (float, "float64_value"), (str, "string_value")):
        if isinstance(value, kind):
            return {field: value}
    if isinstance(value, tf.TensorSpec | tf.Tensor):
        spec = {"shape": shape_proto(value.shape.sizes), "dtype": value.dtype.as_datatype_enum}
        return {"tensor_spec_value": spec | {"name": value.name if isinstance(value, tf.TensorSpec) else None}}
    if isinstance(value, tf.RaggedTensor | tf.SparseTensor | tf.RaggedTensorSpec | tf.SparseTensorSpec):
        return {"type_spec_value": _type_spec(value if isinstance(value, TypeSpec) else value._type_spec())}
    if isinstance(value, tf.TensorShape):
        return {"tensor_shape_value": shape_proto(value.sizes)}
    if isinstance(value, tf.DType):
        return {"tensor_dtype_value": value.as_datatype_enum}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"dict_value": {"fields": {key: protos.StructuredValue(**encoded(x)) for key, x in value.items()}}}
    if hasattr(value, "_fields"):
        pairs = [{"key": key, "value": encoded(x)} for key, x in value._asdict().items()]
        return {"named_tuple_value": {"name": type(value).__name__, "values": pairs}}
    if isinstance(value, list | tuple):
        return {"list_value" if isinstance(value, list) else "tuple_value": {"values": list(map(encoded, value))}}
    raise UnsupportedError(f"pangrad can't store a function that takes or gives a {type(value).__name__}.")


def function_spec(signature: inspect.Signature, input_signature: Any) -> dict[str, object]:
    """The fields of a `FunctionSpec`."""

    def function() -> None: ...

    vars(function)["__signature__"] = signature
    spec = inspect.getfullargspec(function)._replace(annotations={})
    return {"fullargspec": encoded(spec), "input_signature": encoded(input_signature)}


def decoded(proto: Message) -> Any:
    """The Python value of a `StructuredValue`."""
    kind = proto.WhichOneof("kind")
    if kind in (None, "none_value"):
        return None
    value = getattr(proto, kind)
    match kind:
        case "list_value" | "tuple_value":
            return (list if kind == "list_value" else tuple)(map(decoded, value.values))
        case "dict_value":
            return {key: decoded(value.fields[key]) for key in sorted(value.fields)}
        case "named_tuple_value":
            names, items = [pair.key for pair in value.values], [decoded(pair.value) for pair in value.values]
            return collections.namedtuple(value.name, names)(*items)
        case "tensor_spec_value":
            return tf.TensorSpec(shape_of(value.shape), dtype_from(value.dtype), value.name or None)
        case "tensor_shape_value":
            return tf.TensorShape(shape_of(value))
        case "tensor_dtype_value":
            return dtype_from(value)
        case "tensor_value" | "numpy_value":
            return array_of(value)
        case "type_spec_value" if value.type_spec_class_name in ("RaggedTensorSpec", "SparseTensorSpec"):
            return getattr(tf, value.type_spec_class_name)(*decoded(value.type_state))
        case "type_spec_value":
            raise UnsupportedError(f"pangrad can't call a stored function on a {value.type_spec_class_name}.")
    return value


def python_signature(function_spec: Message) -> inspect.Signature:
    spec, parameter = decoded(function_spec.fullargspec), inspect.Parameter
    names = spec.args[1:] if function_spec.is_method else spec.args
    defaults = dict(zip(reversed(names), reversed(spec.defaults or ()), strict=False)) | (spec.kwonlydefaults or {})
    kinds = [
        *((name, parameter.POSITIONAL_OR_KEYWORD) for name in names),
        (spec.varargs, parameter.VAR_POSITIONAL),
        *((name, parameter.KEYWORD_ONLY) for name in spec.kwonlyargs or ()),
        (spec.varkw, parameter.VAR_KEYWORD),
    ]
    return inspect.Signature(
        [parameter(name, kind, default=defaults.get(name, parameter.empty)) for name, kind in kinds if name]
    )
