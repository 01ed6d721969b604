"""Activations as cells."""

from __future__ import annotations

from collections.abc import Callable

from pangrad import ops
from pangrad.dialects.mindspore._arguments import Sizes, choice
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.ops import _neural


class ReLU(Cell):
    """Each element, or 0 if it is negative."""

    def construct(self, input: Tensor) -> Tensor:
        return ops.relu(input)


class ReLU6(Cell):
    """Each element, kept between 0 and 6."""

    def construct(self, x: Tensor) -> Tensor:
        return _neural.relu6(x)


class LeakyReLU(Cell):
    """Negative elements are multiplied by `alpha`."""

    def __init__(self, alpha: float = 0.2) -> None:
        super().__init__()
        self.alpha = alpha

    def construct(self, x: Tensor) -> Tensor:
        return _neural.leaky_relu(x, self.alpha)


class ELU(Cell):
    """Negative elements become `alpha * (exp(x) - 1)`."""

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__()
        self.alpha = alpha

    def construct(self, x: Tensor) -> Tensor:
        return _neural.elu(x, self.alpha)


class CELU(Cell):
    """Negative elements become `alpha * (exp(x / alpha) - 1)`."""

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__()
        self.alpha = alpha

    def construct(self, x: Tensor) -> Tensor:
        return _neural.celu(x, self.alpha)


class SeLU(Cell):
    """An exponential linear unit, scaled so that activations keep their mean and variance."""

    def construct(self, input_x: Tensor) -> Tensor:
        return _neural.selu(input_x)


class GELU(Cell):
    """Each element times the normal distribution's share below it: in the tanh form by default."""

    def __init__(self, approximate: bool = True) -> None:
        super().__init__()
        self.approximate = approximate

    def construct(self, x: Tensor) -> Tensor:
        return _neural.gelu(x, "tanh" if self.approximate else "none")


class FastGelu(Cell):
    """`x * sigmoid(1.702 * x)`, which is close to `GELU`."""

    def construct(self, x: Tensor) -> Tensor:
        return _neural.fast_gelu(x)


class GLU(Cell):
    """The first half of an axis, gated by the sigmoid of the second."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__()
        self.axis = axis

    def construct(self, x: Tensor) -> Tensor:
        return _neural.glu(x, self.axis)


class SiLU(Cell):
    """`x * sigmoid(x)`."""

    def construct(self, x: Tensor) -> Tensor:
        return _neural.silu(x)


class Mish(Cell):
    """`x * tanh(softplus(x))`."""

    def construct(self, input_x: Tensor) -> Tensor:
        return _neural.mish(input_x)


class Sigmoid(Cell):
    """`1 / (1 + exp(-x))`."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.sigmoid(x)


class LogSigmoid(Cell):
    """The logarithm of the sigmoid, without overflow."""

    def construct(self, input_x: Tensor) -> Tensor:
        return _neural.logsigmoid(input_x)


class HSigmoid(Cell):
    """`input / 6 + 1 / 2`, kept between 0 and 1."""

    def construct(self, input: Tensor) -> Tensor:
        return _neural.hardsigmoid(input)


class HSwish(Cell):
    """`input * hardsigmoid(input)`."""

    def construct(self, input: Tensor) -> Tensor:
        return _neural.hardswish(input)


class Tanh(Cell):
    """The hyperbolic tangent of each element."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.tanh(x)


class Tanhshrink(Cell):
    """`x - tanh(x)`."""

    def construct(self, x: Tensor) -> Tensor:
        return _neural.tanhshrink(x)


class Hardtanh(Cell):
    """Each element, kept between two bounds."""

    def __init__(self, min_val: float = -1.0, max_val: float = 1.0) -> None:
        super().__init__()
        self.min_val, self.max_val = min_val, max_val

    def construct(self, x: Tensor) -> Tensor:
        return _neural.hardtanh(x, self.min_val, self.max_val)


class HShrink(Cell):
    """Zero for the elements within `lambd` of it; the others stay."""

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def construct(self, input: Tensor) -> Tensor:
        return _neural.hardshrink(input, self.lambd)


class SoftShrink(Cell):
    """Each element moved towards zero by `lambd`, but not past it."""

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def construct(self, input: Tensor) -> Tensor:
        return _neural.softshrink(input, self.lambd)


class Softsign(Cell):
    """`x / (1 + abs(x))`."""

    def construct(self, x: Tensor) -> Tensor:
        return _neural.softsign(x)


class Threshold(Cell):
    """The elements above `threshold` stay, and the others become `value`."""

    def __init__(self, threshold: float, value: float) -> None:
        super().__init__()
        self.threshold, self.value = threshold, value

    def construct(self, input_x: Tensor) -> Tensor:
        return _neural.threshold(input_x, self.threshold, self.value)


class Softmax(Cell):
    """Scores as probabilities that add up to 1 along an axis."""

    def __init__(self, axis: Sizes = -1) -> None:
        super().__init__()
        self.axis = axis

    def construct(self, input: Tensor) -> Tensor:
        return _neural.softmax(input, self.axis)


class Softmin(Cell):
    """The softmax of the negated scores."""

    def __init__(self, axis: Sizes = -1) -> None:
        super().__init__()
        self.axis = axis

    def construct(self, x: Tensor) -> Tensor:
        return _neural.softmax(-x, self.axis)


class LogSoftmax(Cell):
    """The logarithm of the softmax, without overflow."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__()
        self.axis = axis

    def construct(self, x: Tensor) -> Tensor:
        return _neural.log_softmax(x, self.axis)


_BY_NAME: dict[str, Callable[..., Cell]] = {
    kind.__name__.lower(): kind
    for kind in (
        ReLU,
        ReLU6,
        LeakyReLU,
        ELU,
        CELU,
        SeLU,
        GELU,
        FastGelu,
        GLU,
        SiLU,
        Mish,
        Sigmoid,
        LogSigmoid,
        HSigmoid,
        HSwish,
        Tanh,
        Tanhshrink,
        Hardtanh,
        HShrink,
        SoftShrink,
        Softsign,
        Softmax,
        Softmin,
        LogSoftmax,
    )
}


@public
def get_activation(name: str | None, prim_name: str | None = None) -> Cell | None:
    """A new activation cell from its name in lower case, such as "relu". An error names `prim_name` as the caller."""
    return None if name is None else _BY_NAME[choice(prim_name or "get_activation", "name", name, list(_BY_NAME))]()
