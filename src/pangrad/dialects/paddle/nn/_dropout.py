"""Dropout layers. They act only in training."""

from __future__ import annotations

from pangrad.dialects.paddle._arguments import Ints
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._base import Layer


class Dropout(Layer):
    """Zeroes each element with probability `p` in training, and scales up the rest. After `eval()` it does nothing.

    With `axis`, one draw serves each place along those axes. The mode "downscale_in_infer" scales down after `eval()`
    instead.

        Sequential(Linear(784, 128), ReLU(), Dropout(0.2), Linear(128, 10))
    """

    _shown = ("p", "axis", "mode", "inplace")
    inplace = False  # older pickles lack it

    def __init__(
        self,
        p: float = 0.5,
        inplace: bool = False,
        axis: Ints | None = None,
        mode: str = "upscale_in_train",
        name: str | None = None,
    ) -> None:
        super().__init__()
        if not isinstance(inplace, bool):  # Paddle 2 has (p, axis, mode)
            inplace, axis, mode = False, inplace, axis if isinstance(axis, str) else mode
        self.p, self.inplace, self.axis, self.mode, self.name = p, inplace, axis, mode, name

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout(input, self.p, self.axis, self.training, self.inplace, self.mode)


class Dropout2D(Layer):
    """Zeroes whole channels of images."""

    _shown = ("p", "data_format")

    def __init__(self, p: float = 0.5, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__()
        self.p, self.data_format, self.name = p, data_format, name

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout2d(input, self.p, self.training, self.data_format)


class Dropout3D(Layer):
    """Zeroes whole channels of volumes."""

    _shown = ("p", "data_format")

    def __init__(self, p: float = 0.5, data_format: str = "NCDHW", name: str | None = None) -> None:
        super().__init__()
        self.p, self.data_format, self.name = p, data_format, name

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout3d(input, self.p, self.training, self.data_format)


class AlphaDropout(Layer):
    """Dropout for `SELU`, which keeps the mean and the variance."""

    _shown = ("p",)

    def __init__(self, p: float = 0.5, name: str | None = None) -> None:
        super().__init__()
        self.p, self.name = p, name

    def forward(self, input: Tensor) -> Tensor:
        return F.alpha_dropout(input, self.p, self.training)


class FeatureAlphaDropout(AlphaDropout):
    """`AlphaDropout` of whole channels."""

    def forward(self, input: Tensor) -> Tensor:
        return F.feature_alpha_dropout(input, self.p, self.training)
