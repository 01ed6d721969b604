"""`slim.model_analyzer`."""

from __future__ import annotations

from collections.abc import Iterable

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable

__all__ = ["analyze_vars", "tensor_description"]


@public
def tensor_description(var: Variable | Tensor) -> str:
    """Its type and shape, as in "(float32 3x2)"."""
    return f"({var.dtype.name} {'x'.join(map(str, var.shape))})"


@public
def analyze_vars(variables: Iterable[Variable], print_info: bool = False) -> tuple[int, int]:
    """How many values the variables hold, and how many bytes."""
    sizes = [(x, x.shape.num_elements() or 0) for x in variables]
    total, total_bytes = sum(size for _, size in sizes), sum(size * x.dtype.size for x, size in sizes)
    if print_info:
        print("---------\nVariables: name (type shape) [size]\n---------")
        for x, size in sizes:
            print(x.name, tensor_description(x), f"[{size}, bytes: {size * x.dtype.size}]")
        print(f"Total size of variables: {total}\nTotal bytes of variables: {total_bytes}")
    return total, total_bytes
