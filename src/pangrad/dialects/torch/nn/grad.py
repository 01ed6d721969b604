"""The gradients of convolutions, for programs that write a backward pass themselves."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad import ops
from pangrad.dialects.torch._public import public as _public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.autograd import grad
from pangrad.dialects.torch.nn import functional as F

__all__ = ["conv1d_input", "conv1d_weight", "conv2d_input", "conv2d_weight", "conv3d_input", "conv3d_weight"]

Steps = int | Sequence[int]
public = _public.reporting("torch.nn.grad")


def _transposed(linear: Callable[[Tensor], Tensor], shape: Sequence[int], grad_output: Tensor) -> Tensor:
    """The gradient of a linear function's operand, which is the same for every value of it."""
    with_history = ops.is_grad_enabled()
    with ops.enable_grad():
        operand = grad_output.new_zeros(shape, requires_grad=True)
        (gradient,) = grad(linear(operand), operand, grad_output, create_graph=with_history)
    assert gradient is not None
    return gradient


def _gradients_of(name: str, convolve: Callable[..., Tensor]) -> tuple[Callable[..., Tensor], Callable[..., Tensor]]:
    @public(name=f"{name}_input", doc=f"The gradient of `{name}`'s input, from that of its output.")
    def of_input(
        input_size: Sequence[int], weight: Tensor, grad_output: Tensor, stride: Steps = 1, padding: Steps = 0,
        dilation: Steps = 1, groups: int = 1,
    ) -> Tensor:  # fmt: skip
        options = None, stride, padding, dilation, groups
        return _transposed(lambda input: convolve(input, weight, *options), input_size, grad_output)

    @public(name=f"{name}_weight", doc=f"The gradient of `{name}`'s weight, from that of its output.")
    def of_weight(
        input: Tensor, weight_size: Sequence[int], grad_output: Tensor, stride: Steps = 1, padding: Steps = 0,
        dilation: Steps = 1, groups: int = 1,
    ) -> Tensor:  # fmt: skip
        options = None, stride, padding, dilation, groups
        return _transposed(lambda weight: convolve(input, weight, *options), weight_size, grad_output)

    return of_input, of_weight


conv1d_input, conv1d_weight = _gradients_of("conv1d", F.conv1d)
conv2d_input, conv2d_weight = _gradients_of("conv2d", F.conv2d)
conv3d_input, conv3d_weight = _gradients_of("conv3d", F.conv3d)
