"""`tf.types.experimental`: names for annotations."""

from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._runtime.function import ConcreteFunction
from pangrad.dialects.tensorflow._runtime.function import Function as GenericFunction
from pangrad.dialects.tensorflow._runtime.function import Function as PolymorphicFunction
from pangrad.dialects.tensorflow._runtime.function_types import FunctionType, TraceType

__all__ = ["ConcreteFunction", "FunctionType", "GenericFunction", "PolymorphicFunction", "TensorLike", "TraceType"]
