"""Where a GPU may use TensorFloat-32."""

from pangrad.core.tensor_float32 import allow_tensor_float32
from pangrad.dialects.kit import public

__all__ = ["conv_allow_tf32", "matmul_allow_tf32"]


@public
def conv_allow_tf32(value: bool) -> None:
    """Choose it for convolutions, where it starts on."""
    allow_tensor_float32("mindspore", convolutions=bool(value))


@public
def matmul_allow_tf32(value: bool) -> None:
    """Choose it for matrix products, where it starts off."""
    allow_tensor_float32("mindspore", products=bool(value))
