"""GoogLeNet and Inception 3, whose blocks have branches side by side."""

from __future__ import annotations

import functools

from pangrad import ops
from pangrad.dialects.paddle import nn
from pangrad.dialects.paddle._arguments import Window
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.vision.models._parts import (
    Branches,
    Stack,
    builder,
    chain,
    even,
    scaling_dropout,
    unit,
)


def _bare(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Sequential:
    return chain(_conv=nn.Conv2D(inputs, outputs, size, stride, size // 2, bias_attr=False))


class _Inception(Branches):
    def __init__(
        self, inputs: int, ones: int, before_3: int, threes: int, before_5: int, fives: int, pooled: int
    ) -> None:
        super().__init__(
            {"_conv1": _bare(inputs, ones)},
            {"_conv3r": _bare(inputs, before_3), "_conv3": _bare(before_3, threes, 3)},
            {"_conv5r": _bare(inputs, before_5), "_conv5": _bare(before_5, fives, 5)},
            {"_pool": nn.MaxPool2D(3, 1, 1), "_convprj": _bare(inputs, pooled)},
        )

    def forward(self, x: Tensor) -> Tensor:
        return ops.relu(super().forward(x))


class GoogLeNet(nn.Layer):
    """Gives three results: that of its last layer, and those of two heads on the way."""

    def __init__(self, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__()
        self.num_classes, self.with_pool = num_classes, with_pool
        self._conv, self._pool = _bare(3, 64, 7, 2), nn.MaxPool2D(3, 2)
        self._conv_1, self._conv_2 = _bare(64, 64), _bare(64, 192, 3)
        self._ince3a = _Inception(192, 64, 96, 128, 16, 32, 32)
        self._ince3b = _Inception(256, 128, 128, 192, 32, 96, 64)
        self._ince4a = _Inception(480, 192, 96, 208, 16, 48, 64)
        self._ince4b = _Inception(512, 160, 112, 224, 24, 64, 64)
        self._ince4c = _Inception(512, 128, 128, 256, 24, 64, 64)
        self._ince4d = _Inception(512, 112, 144, 288, 32, 64, 64)
        self._ince4e = _Inception(528, 256, 160, 320, 32, 128, 128)
        self._ince5a = _Inception(832, 256, 160, 320, 32, 128, 128)
        self._ince5b = _Inception(832, 384, 192, 384, 48, 128, 128)
        if with_pool:
            self._pool_5, self._pool_o = nn.AdaptiveAvgPool2D(1), nn.AvgPool2D(5, 3)
        if num_classes > 0:
            last = functools.partial(nn.Linear, 1024, num_classes, even(1024 / 3))
            hidden = functools.partial(nn.Linear, 1152, 1024, even(2048 / 3))
            self._drop, self._drop_o, self._fc_out = scaling_dropout(0.4), scaling_dropout(0.7), last()
            self._conv_o1, self._fc_o1, self._out1 = _bare(512, 128), hidden(), last()
            self._conv_o2, self._fc_o2, self._out2 = _bare(528, 128), hidden(), last()

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x = self._pool(self._conv_2(self._conv_1(self._pool(self._conv(inputs)))))
        early = self._ince4a(self._pool(self._ince3b(self._ince3a(x))))
        late = self._ince4d(self._ince4c(self._ince4b(early)))
        last = self._ince5b(self._ince5a(self._pool(self._ince4e(late))))
        if self.with_pool:
            last, early, late = self._pool_5(last), self._pool_o(early), self._pool_o(late)
        if self.num_classes <= 0:
            return last, early, late
        return (
            self._fc_out(ops.flatten(self._drop(last), 1)),
            self._out1(self._drop_o(ops.relu(self._fc_o1(ops.flatten(self._conv_o1(early), 1))))),
            self._out2(self._drop_o(self._fc_o2(ops.flatten(self._conv_o2(late), 1)))),
        )


_ROW, _COLUMN = (1, 7), (7, 1)


def _branch(name: str, inputs: int, *steps: tuple[int, Window], halves: bool = False) -> dict[str, nn.Layer]:
    """Units of these widths and kernels. If the branch `halves` the image, its last one does."""
    layers: dict[str, nn.Layer] = {}
    for place, (width, size) in enumerate(steps, 1):
        strided = halves and place == len(steps)
        key = name if len(steps) == 1 else f"{name}_{place}"
        layers[key], inputs = unit(inputs, width, size, 1 + strided, padded=not strided), width
    return layers


def _averaging(inputs: int, outputs: int) -> dict[str, nn.Layer]:
    return {"branch_pool": nn.AvgPool2D(3, 1, 1, exclusive=False), "branch_pool_conv": unit(inputs, outputs)}


def _early_block(inputs: int, pooled: int) -> Branches:
    return Branches(
        _branch("branch1x1", inputs, (64, 1)),
        _branch("branch5x5", inputs, (48, 1), (64, 5)),
        _branch("branch3x3dbl", inputs, (64, 1), (96, 3), (96, 3)),
        _averaging(inputs, pooled),
    )


def _middle_block(inner: int) -> Branches:
    return Branches(
        _branch("branch1x1", 768, (192, 1)),
        _branch("branch7x7", 768, (inner, 1), (inner, _ROW), (192, _COLUMN)),
        _branch("branch7x7dbl", 768, (inner, 1), (inner, _COLUMN), (inner, _ROW), (inner, _COLUMN), (192, _ROW)),
        _averaging(768, 192),
    )


class _LateBlock(Branches):
    """Two of its branches fork at their ends, into a row and a column."""

    def __init__(self, inputs: int) -> None:
        super().__init__(
            _branch("branch1x1", inputs, (320, 1)),
            {"branch3x3_1": unit(inputs, 384)},
            {"branch3x3_2a": unit(384, 384, (1, 3))},
            {"branch3x3_2b": unit(384, 384, (3, 1))},
            _branch("branch3x3dbl", inputs, (448, 1), (384, 3)),
            {"branch3x3dbl_3a": unit(384, 384, (1, 3))},
            {"branch3x3dbl_3b": unit(384, 384, (3, 1))},
            _averaging(inputs, 192),
        )

    def forward(self, x: Tensor) -> Tensor:
        first, *forked, pooled = self._routes
        parts = [self._along(first, x)]
        for stem, *ends in (forked[:3], forked[3:]):
            shared = self._along(stem, x)
            parts += [self._along(end, shared) for end in ends]
        return ops.concat([*parts, self._along(pooled, x)], axis=1)


class InceptionV3(Stack):
    """Inception with factored convolutions, for images of 299 pixels a side."""

    def __init__(self, num_classes: int = 1000, with_pool: bool = True) -> None:
        super().__init__(num_classes, with_pool)
        self.inception_stem = chain(
            conv_1a_3x3=unit(3, 32, 3, 2, padded=False),
            conv_2a_3x3=unit(32, 32, 3, padded=False),
            conv_2b_3x3=unit(32, 64, 3),
            max_pool=nn.MaxPool2D(3, 2),
            conv_3b_1x1=unit(64, 80),
            conv_4a_3x3=unit(80, 192, 3, padded=False),
            last_pool=nn.MaxPool2D(3, 2),
        )
        self.inception_block_list = nn.Sequential(
            *map(_early_block, (192, 256, 288), (32, 64, 64)),
            Branches(
                _branch("branch3x3", 288, (384, 3), halves=True),
                _branch("branch3x3dbl", 288, (64, 1), (96, 3), (96, 3), halves=True),
                {"branch_pool": nn.MaxPool2D(3, 2)},
            ),
            *map(_middle_block, (128, 160, 160, 192)),
            Branches(
                _branch("branch3x3", 768, (192, 1), (320, 3), halves=True),
                _branch("branch7x7x3", 768, (192, 1), (192, _ROW), (192, _COLUMN), (192, 3), halves=True),
                {"branch_pool": nn.MaxPool2D(3, 2)},
            ),
            *map(_LateBlock, (1280, 2048)),
        )
        self._finish(
            "avg_pool", lambda: {"dropout": scaling_dropout(0.2), "fc": nn.Linear(2048, num_classes, even(2048))}
        )


googlenet = builder("googlenet", "GoogLeNet_pretrained", GoogLeNet)
inception_v3 = builder("inception_v3", "inception_v3", InceptionV3)
