"""Convolutions whose taps move by learned offsets."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import warping
from pangrad.vision.transforms.functional import pair

__all__ = ["deform_conv2d", "DeformConv2d"]


Pair = int | Sequence[int]


@public
def deform_conv2d(
    input: Tensor, offset: Tensor, weight: Tensor, bias: Tensor | None = None, stride: Pair = (1, 1),
    padding: Pair = (0, 0), dilation: Pair = (1, 1), mask: Tensor | None = None,
) -> Tensor:  # fmt: skip
    """A convolution, each of whose taps is moved by its (down, across) in `offset`, and scaled by its `mask`."""
    return warping.deformable_conv(
        input, offset, weight, bias, mask, stride=pair(stride), padding=pair(padding), dilation=pair(dilation)
    )


class DeformConv2d(nn.Module):
    """`deform_conv2d` as a layer, with the weights that a Conv2d would start with."""

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: Pair, stride: Pair = 1, padding: Pair = 0,
        dilation: Pair = 1, groups: int = 1, bias: bool = True,
    ) -> None:  # fmt: skip
        super().__init__()
        rigid = nn.Conv2d(in_channels, out_channels, pair(kernel_size), groups=groups, bias=bias)
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride, self.padding, self.dilation = map(pair, (kernel_size, stride, padding, dilation))
        self.weight = rigid.weight
        self.register_parameter("bias", rigid.bias)

    def forward(self, input: Tensor, offset: Tensor, mask: Tensor | None = None) -> Tensor:
        return deform_conv2d(input, offset, self.weight, self.bias, self.stride, self.padding, self.dilation, mask)

    def extra_repr(self) -> str:
        usual = {"padding": (0, 0), "dilation": (1, 1), "groups": 1}
        parts = [f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, stride={self.stride}"]
        parts += [f"{name}={getattr(self, name)}" for name, value in usual.items() if getattr(self, name) != value]
        return ", ".join(parts + ["bias=False"] * (self.bias is None))


publish("torchvision.ops.deform_conv", DeformConv2d)
