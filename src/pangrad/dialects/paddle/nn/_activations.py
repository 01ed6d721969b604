"""Activations as layers."""

from __future__ import annotations

from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.nn._parameters import Attr
from pangrad.dialects.paddle.nn.initializer import Constant


class ReLU(Layer):
    """max(x, 0), the usual activation between layers.

    Sequential(Linear(784, 128), ReLU(), Linear(128, 10))
    """

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x)


class ReLU6(Layer):
    """Keeps values between 0 and 6."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.relu6(x)


class LeakyReLU(Layer):
    """Multiplies negative values by `negative_slope`."""

    _shown = ("negative_slope",)

    def __init__(self, negative_slope: float = 0.01, name: str | None = None) -> None:
        super().__init__()
        self.negative_slope, self.name = negative_slope, name

    def forward(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x, self.negative_slope)


class RReLU(Layer):
    """Multiplies negative values by random slopes, or outside training by their mean."""

    _shown = ("lower", "upper")

    def __init__(self, lower: float = 0.125, upper: float = 1 / 3, name: str | None = None) -> None:
        super().__init__()
        self.lower, self.upper, self.name = lower, upper, name

    def forward(self, x: Tensor) -> Tensor:
        return F.rrelu(x, self.lower, self.upper, self.training)


class ThresholdedReLU(Layer):
    """Replaces what doesn't pass `threshold` with `value`."""

    _shown = ("threshold", "value")

    def __init__(self, threshold: float = 1.0, value: float = 0.0, name: str | None = None) -> None:
        super().__init__()
        self.threshold, self.value, self.name = threshold, value, name

    def forward(self, x: Tensor) -> Tensor:
        return F.thresholded_relu(x, self.threshold, self.value)


class ELU(Layer):
    """Replaces negative values with alpha * (exp(x) - 1)."""

    _shown = ("alpha",)

    def __init__(self, alpha: float = 1.0, name: str | None = None) -> None:
        super().__init__()
        self.alpha, self.name = alpha, name

    def forward(self, x: Tensor) -> Tensor:
        return F.elu(x, self.alpha)


class CELU(Layer):
    """Replaces negative values with alpha * (exp(x / alpha) - 1)."""

    _shown = ("alpha",)

    def __init__(self, alpha: float = 1.0, name: str | None = None) -> None:
        super().__init__()
        self.alpha, self.name = alpha, name

    def forward(self, x: Tensor) -> Tensor:
        return F.celu(x, self.alpha)


class SELU(Layer):
    """A scaled `ELU`, which keeps a mean of 0 and a variance of 1."""

    _shown = ("scale", "alpha")

    def __init__(
        self, scale: float = 1.0507009873554805, alpha: float = 1.6732632423543772, name: str | None = None
    ) -> None:
        super().__init__()
        self.scale, self.alpha, self.name = scale, alpha, name

    def forward(self, x: Tensor) -> Tensor:
        return F.selu(x, self.scale, self.alpha)


class GELU(Layer):
    """Weighs each value by the normal distribution function of it."""

    _shown = ("approximate",)

    def __init__(self, approximate: bool | str = False, name: str | None = None) -> None:
        super().__init__()
        self.approximate, self.name = approximate, name

    def forward(self, x: Tensor) -> Tensor:
        return F.gelu(x, self.approximate)


class GLU(Layer):
    """Gates the first half of `axis` by the sigmoid of the second."""

    _shown = ("axis",)

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__()
        self.axis, self.name = axis, name

    def forward(self, x: Tensor) -> Tensor:
        return F.glu(x, self.axis)


class Sigmoid(Layer):
    """1 / (1 + exp(-x)), which turns scores into probabilities."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.sigmoid(x)


class LogSigmoid(Layer):
    """log(sigmoid(x))."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.log_sigmoid(x)


class Hardsigmoid(Layer):
    """x / 6 + 0.5, kept between 0 and 1."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.hardsigmoid(x)


class Silu(Layer):
    """x * sigmoid(x)."""

    _shown = ("inplace",)
    inplace = False  # older pickles lack it

    def __init__(self, inplace: bool = False, name: str | None = None) -> None:
        super().__init__()
        self.inplace, self.name = inplace, name

    def forward(self, x: Tensor) -> Tensor:
        return F.silu(x, self.inplace)


class Swish(Layer):
    """x * sigmoid(x)."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.swish(x)


class Hardswish(Layer):
    """x * relu6(x + 3) / 6."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.hardswish(x)


class Mish(Layer):
    """x * tanh(softplus(x))."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.mish(x)


class Tanh(Layer):
    """The hyperbolic tangent, which lies between -1 and 1."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.tanh(x)


class Hardtanh(Layer):
    """Keeps values between `min` and `max`."""

    _shown = ("min", "max")

    def __init__(self, min: float = -1.0, max: float = 1.0, name: str | None = None) -> None:
        super().__init__()
        self.min, self.max, self.name = min, max, name

    def forward(self, x: Tensor) -> Tensor:
        return F.hardtanh(x, self.min, self.max)


class Tanhshrink(Layer):
    """x - tanh(x)."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.tanhshrink(x)


class Hardshrink(Layer):
    """Zeroes the values that are nearer to 0 than `threshold`."""

    _shown = ("threshold",)

    def __init__(self, threshold: float = 0.5, name: str | None = None) -> None:
        super().__init__()
        self.threshold, self.name = threshold, name

    def forward(self, x: Tensor) -> Tensor:
        return F.hardshrink(x, self.threshold)


class Softshrink(Layer):
    """Moves values towards 0 by at most `threshold`."""

    _shown = ("threshold",)

    def __init__(self, threshold: float = 0.5, name: str | None = None) -> None:
        super().__init__()
        self.threshold, self.name = threshold, name

    def forward(self, x: Tensor) -> Tensor:
        return F.softshrink(x, self.threshold)


class Softplus(Layer):
    """log(1 + exp(beta * x)) / beta, a smooth `ReLU`."""

    _shown = ("beta", "threshold")

    def __init__(self, beta: float = 1, threshold: float = 20, name: str | None = None) -> None:
        super().__init__()
        self.beta, self.threshold, self.name = beta, threshold, name

    def forward(self, x: Tensor) -> Tensor:
        return F.softplus(x, self.beta, self.threshold)


class Softsign(Layer):
    """x / (1 + abs(x))."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.softsign(x)


class Softmax(Layer):
    """Turns scores into probabilities that add up to 1 along `axis`."""

    _shown = ("axis",)

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__()
        self.axis, self.name = axis, name

    def forward(self, x: Tensor) -> Tensor:
        return F.softmax(x, self.axis)


class LogSoftmax(Layer):
    """Turns scores into log-probabilities along `axis`."""

    _shown = ("axis",)

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__()
        self.axis, self.name = axis, name

    def forward(self, x: Tensor) -> Tensor:
        return F.log_softmax(x, self.axis)


class Maxout(Layer):
    """Keeps the largest of each run of `groups` channels."""

    _shown = ("groups", "axis")

    def __init__(self, groups: int, axis: int = 1, name: str | None = None) -> None:
        super().__init__()
        self.groups, self.axis, self.name = groups, axis, name

    def forward(self, x: Tensor) -> Tensor:
        return F.maxout(x, self.groups, self.axis)


class Softmax2D(Layer):
    """The softmax over the channels of each pixel."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name

    def forward(self, x: Tensor) -> Tensor:
        return F.softmax(x, -3)


SiLU = Silu


class PReLU(Layer):
    """A `LeakyReLU` that learns its slopes: one in all, or one for each channel."""

    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        weight_attr: Attr = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._data_format = data_format
        self._weight = self.create_parameter([num_parameters], weight_attr, default_initializer=Constant(init))

    def forward(self, x: Tensor) -> Tensor:
        return F.prelu(x, self._weight, self._data_format)
