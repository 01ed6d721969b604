"""Invertible maps, which turn one distribution into another."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pangrad import ops
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.ops.special import logit
from pangrad.probability.base import epsilon, tiny


class Bijection:
    def forward(self, x: TensorT) -> TensorT:
        raise NotImplementedError

    def inverse(self, y: TensorT) -> TensorT:
        raise NotImplementedError

    def log_slope(self, x: TensorT) -> TensorT:
        """`log |dy/dx|` at `x`: by how much the logarithm of a density falls there."""
        raise NotImplementedError


class Exp(Bijection):
    def forward(self, x: TensorT) -> TensorT:
        return ops.exp(x)

    def inverse(self, y: TensorT) -> TensorT:
        return ops.log(y)

    def log_slope(self, x: TensorT) -> TensorT:
        return x


class Tanh(Bijection):
    def forward(self, x: TensorT) -> TensorT:
        return ops.tanh(x)

    def inverse(self, y: TensorT) -> TensorT:
        return ops.atanh(y)

    def log_slope(self, x: TensorT) -> TensorT:
        return 2 * (math.log(2) - ops.logaddexp(x, -x))


class Sigmoid(Bijection):
    """Results stay just inside (0, 1), where the inverse is finite."""

    def forward(self, x: TensorT) -> TensorT:
        return _inside_unit_interval(ops.sigmoid(x))

    def inverse(self, y: TensorT) -> TensorT:
        return logit(_inside_unit_interval(y))

    def log_slope(self, x: TensorT) -> TensorT:
        return -ops.logaddexp(x, 0) - ops.logaddexp(-x, 0)


def _inside_unit_interval(x: TensorT) -> TensorT:
    return ops.clip(x, tiny(x), 1 - epsilon(x))


@dataclass(eq=False)
class Affine(Bijection):
    shift: Operand
    scale: Operand

    def forward(self, x: TensorT) -> TensorT:
        return x * self.scale + self.shift

    def inverse(self, y: TensorT) -> TensorT:
        return (y - self.shift) / self.scale

    def log_slope(self, x: TensorT) -> TensorT:
        return ops.log(ops.abs(ops.zeros_like(x) + self.scale))


@dataclass(eq=False)
class Power(Bijection):
    exponent: BaseTensor

    def forward(self, x: TensorT) -> TensorT:
        return ops.pow(x, self.exponent)

    def inverse(self, y: TensorT) -> TensorT:
        return ops.pow(y, 1 / self.exponent)

    def log_slope(self, x: TensorT) -> TensorT:
        return ops.log(ops.abs(self.forward(x) * self.exponent / x))


class Softplus(Bijection):
    def forward(self, x: TensorT) -> TensorT:
        return ops.logaddexp(x, 0)

    def inverse(self, y: TensorT) -> TensorT:
        return ops.log(-ops.expm1(-y)) + y

    def log_slope(self, x: TensorT) -> TensorT:
        return -ops.logaddexp(-x, 0)


class StickBreaking(Bijection):
    """From vectors to shares, which are one more: each element takes its part of what the earlier ones have left."""

    def _centered(self, x: TensorT) -> TensorT:
        """So that zeros give equal shares."""
        return x - _log_countdown(x)

    def forward(self, x: TensorT) -> TensorT:
        parts = Sigmoid().forward(self._centered(x))
        left = ops.cumulative_prod(1 - parts, axis=-1, include_initial=True)
        return ops.concat([parts, ops.ones_like(ops.slice_axis(left, -1, 0, 1))], axis=-1) * left

    def inverse(self, y: TensorT) -> TensorT:
        taken = ops.slice_axis(y, -1, 0, -1)
        left = ops.clip(1 - ops.cumulative_sum(taken, axis=-1), min=tiny(y))
        return ops.log(taken / left) + _log_countdown(taken)

    def log_slope(self, x: TensorT) -> TensorT:
        """The terms of the determinant's logarithm."""
        return ops.log(ops.slice_axis(self.forward(x), -1, 0, -1)) - ops.logaddexp(self._centered(x), 0)


def _log_countdown(x: TensorT) -> TensorT:
    return ops.log(ops.flip(ops.cumulative_sum(ops.ones_like(x), axis=-1), axis=-1))
