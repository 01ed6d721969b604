"""AlexNet, SqueezeNet and DenseNet."""

from __future__ import annotations

import functools

from pangrad import ops
from pangrad.dialects.paddle import nn
from pangrad.dialects.paddle._arguments import chosen
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.vision.models._parts import (
    Stack,
    builder,
    chain,
    even,
    scaling_dropout,
)


def _convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Conv2D:
    spread = even(inputs * size * size)
    return nn.Conv2D(inputs, outputs, size, stride, min(size // 2, 2), weight_attr=spread, bias_attr=spread)


def _pooled(convolution: nn.Conv2D) -> nn.Sequential:
    return chain(_conv=convolution, relu=nn.ReLU(), _pool=nn.MaxPool2D(3, 2))


class AlexNet(Stack):
    """Five convolutions and three linear layers, for images of 224 pixels a side."""

    def __init__(self, num_classes: int = 1000) -> None:
        super().__init__(num_classes, with_pool=False)
        self._conv1, self._conv2 = _pooled(_convolution(3, 64, 11, 4)), _pooled(_convolution(64, 192, 5))
        self._conv3, self._relu3 = _convolution(192, 384, 3), nn.ReLU()
        self._conv4, self._relu4 = _convolution(384, 256, 3), nn.ReLU()
        self._conv5 = _pooled(_convolution(256, 256, 3))
        linear = functools.partial(nn.Linear, weight_attr=even(9216), bias_attr=even(9216))
        if num_classes > 0:
            self._flatten = nn.Flatten()
            self._drop1, self._fc6, self._relu6 = scaling_dropout(0.5), linear(9216, 4096), nn.ReLU()
            self._drop2, self._fc7, self._relu7 = scaling_dropout(0.5), linear(4096, 4096), nn.ReLU()
            self._fc8 = linear(4096, num_classes)


class _Fire(nn.Layer):
    def __init__(self, inputs: int, narrow: int) -> None:
        super().__init__()
        self._conv, self._conv_path1, self._conv_path2 = (
            chain(_conv=nn.Conv2D(before, after, size, padding=size // 2), relu=nn.ReLU())
            for before, after, size in ((inputs, narrow, 1), (narrow, 4 * narrow, 1), (narrow, 4 * narrow, 3))
        )

    def forward(self, x: Tensor) -> Tensor:
        squeezed = self._conv(x)
        return ops.concat([self._conv_path1(squeezed), self._conv_path2(squeezed)], axis=1)


class SqueezeNet(Stack):
    """Blocks that squeeze their channels before they convolve. The `version` is "1.0" or "1.1"."""

    def __init__(self, version: str, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        width, size, padding, pools = chosen(
            "version", version, {"1.0": (96, 7, 0, (1, 4, 8)), "1.1": (64, 3, 1, (1, 3, 5))}
        )
        self.version, self._conv, self._relu = version, nn.Conv2D(3, width, size, 2, padding), nn.ReLU()
        for place, narrow in enumerate((16, 16, 32, 32, 48, 48, 64, 64), 1):
            if place in pools:
                self.add_sublayer(f"_pool{place}", nn.MaxPool2D(3, 2))
            self.add_sublayer(f"_conv{place}", _Fire(width, narrow))
            width = 8 * narrow
        if num_classes > 0:
            self._drop, self._conv9 = scaling_dropout(0.5), nn.Conv2D(width, num_classes, 1)
        if with_pool:
            self._relu9, self._avg_pool, self._flatten = nn.ReLU(), nn.AdaptiveAvgPool2D(1), nn.Flatten()


def _preactivated(inputs: int, outputs: int, size: int) -> nn.Sequential:
    norm = nn.BatchNorm(inputs, act="relu")
    return chain(_batch_norm=norm, _conv=nn.Conv2D(inputs, outputs, size, padding=size // 2, bias_attr=False))


class _Growing(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return ops.concat([input, super().forward(input)], axis=1)


_LAST_DENSE_BLOCKS = {121: (24, 16), 161: (36, 24), 169: (32, 32), 201: (48, 32), 264: (64, 48)}


class DenseNet(Stack):
    """Each layer of a block sees the outputs of all before it."""

    def __init__(
        self, layers: int = 121, bn_size: int = 4, dropout: float = 0.0, num_classes: int = 1000, with_pool: bool = True
    ) -> None:
        super().__init__(num_classes, with_pool)
        if layers not in _LAST_DENSE_BLOCKS:
            raise ValueError(f"layers must be one of {list(_LAST_DENSE_BLOCKS)}, not {layers}.")
        width, growth = (96, 48) if layers == 161 else (64, 32)
        first = nn.Conv2D(3, width, 7, 2, 3, bias_attr=False)
        self.conv1_func = chain(_conv=first, _batch_norm=nn.BatchNorm(width, act="relu"))
        self.pool2d_max = nn.MaxPool2D(3, 2, 1)
        for stage, count in enumerate((6, 12, *_LAST_DENSE_BLOCKS[layers]), 2):
            block = self.add_sublayer(f"db_conv_{stage}", nn.Sequential())
            for place in range(1, count + 1):
                narrowing, growing = (
                    _preactivated(width, bn_size * growth, 1),
                    _preactivated(bn_size * growth, growth, 3),
                )
                layer = _Growing(("bn_ac_func1", narrowing), ("bn_ac_func2", growing))
                if dropout:
                    layer.add_sublayer("dropout_func", scaling_dropout(dropout))
                block.add_sublayer(f"conv{stage}_{place}", layer)
                width += growth
            if stage < 5:
                halving = chain(conv_ac_func=_preactivated(width, width // 2, 1), pool2d_avg=nn.AvgPool2D(2, 2))
                self.add_sublayer(f"tr_conv{stage}_blk", halving)
                width //= 2
        self.batch_norm = nn.BatchNorm(width, act="relu")
        self._finish("pool2d_avg", lambda: {"out": nn.Linear(width, num_classes, even(width))})


alexnet = builder("alexnet", "AlexNet_pretrained", AlexNet)
squeezenet1_0 = builder("squeezenet1_0", "SqueezeNet1_0_pretrained", SqueezeNet, "1.0")
squeezenet1_1 = builder("squeezenet1_1", "SqueezeNet1_1_pretrained", SqueezeNet, "1.1")
densenet121 = builder("densenet121", "DenseNet121_pretrained", DenseNet, 121)
densenet161 = builder("densenet161", "DenseNet161_pretrained", DenseNet, 161)
densenet169 = builder("densenet169", "DenseNet169_pretrained", DenseNet, 169)
densenet201 = builder("densenet201", "DenseNet201_pretrained", DenseNet, 201)
densenet264 = builder("densenet264", "DenseNet264_pretrained", DenseNet, 264)
