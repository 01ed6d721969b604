"""Invertible element-wise maps, which turn one distribution into another."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pangrad import ops
from pangrad.core.tensor import Operand, TensorT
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
