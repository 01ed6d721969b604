"""`keras.regularizers`."""

from __future__ import annotations

import math
from typing import SupportsFloat

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._configs import Catalog, Configurable, serialized
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, CustomObjects, Identifier, Options, Penalty

__all__ = [
    "Regularizer", "L1", "L2", "L1L2", "l1_l2", "l1", "l2", "get", "serialize", "deserialize", "OrthogonalRegularizer",
    "orthogonal_regularizer",
]  # fmt: skip

_catalog = Catalog("regularizers", "regularizer")


class Regularizer(Configurable):
    """The base of regularizers. A subclass's `__call__(x)` gives what is added to the loss."""

    @hints("x")
    def __call__(self, x: AnyTensor) -> Tensor | float:
        return 0.0


def _factor(value: SupportsFloat | None) -> float:
    factor = float(value or 0)
    if not math.isfinite(factor):
        raise ValueError(f"A regularization factor must be a finite number, not {value}.")
    return factor


class L1(Regularizer):
    """`l1` times the sum of the sizes."""

    def __init__(self, l1: float = 0.01, *, l: float | None = None) -> None:  # noqa: E741
        self.l1 = _factor(l if l is not None else 0.01 if l1 is None else l1)

    def __call__(self, x: AnyTensor) -> Tensor:
        return self.l1 * tf.reduce_sum(tf.abs(x))


class L2(Regularizer):
    """`l2` times the sum of the squares."""

    def __init__(self, l2: float = 0.01, *, l: float | None = None) -> None:  # noqa: E741
        self.l2 = _factor(l if l is not None else 0.01 if l2 is None else l2)

    def __call__(self, x: AnyTensor) -> Tensor:
        return self.l2 * tf.reduce_sum(tf.square(x))


class L1L2(Regularizer):
    """The sum of an L1 and an L2 penalty."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = _factor(l1), _factor(l2)

    def __call__(self, x: AnyTensor) -> Tensor:
        penalty = self.l2 * tf.reduce_sum(tf.square(x))
        return penalty + self.l1 * tf.reduce_sum(tf.abs(x)) if self.l1 else penalty


class OrthogonalRegularizer(Regularizer):
    """`factor` times the mean size of the cosines between a matrix's "rows", or its "columns"."""

    def __init__(self, factor: float = 0.01, mode: str = "rows") -> None:
        if mode not in ("rows", "columns"):
            raise ValueError(f"`mode` is 'rows' or 'columns', not {mode!r}.")
        self.factor, self.mode = _factor(factor), mode

    def __call__(self, x: AnyTensor) -> Tensor:
        x = tf.convert_to_tensor(x)
        if x.shape.rank != 2:
            raise ValueError(f"OrthogonalRegularizer needs a matrix, not the shape {x.shape}.")
        rows = tf.math.l2_normalize(x if self.mode == "rows" else tf.transpose(x), 1)
        count = rows.shape[0]
        cosines = tf.matmul(rows, rows, transpose_b=True) * (1 - tf.eye(count, dtype=x.dtype))
        return self.factor * tf.reduce_sum(tf.abs(cosines)) / (count * (count - 1.0))


@public
def l1_l2(l1: float = 0.01, l2: float = 0.01) -> L1L2:
    """An `L1L2` whose factors are 0.01 by default."""
    return L1L2(l1, l2)


l1, l2, orthogonal_regularizer = L1, L2, OrthogonalRegularizer


@public
def get(identifier: Identifier) -> Penalty | None:
    """The regularizer that a name or a config stands for. One that is ready, or None, is returned as it is."""
    return l1_l2() if identifier == "l1_l2" else _catalog.get(identifier)


@public
def serialize(regularizer: object, use_legacy_format: bool = False) -> str | Options | None:
    """The config or name from which `deserialize` makes this regularizer again."""
    return serialized(regularizer, use_legacy_format)


@public(hints=("use_legacy_format",))
def deserialize(
    config: Identifier, custom_objects: CustomObjects = None, use_legacy_format: bool = False
) -> Penalty | None:
    """The regularizer that a config of either format, or a name, stands for."""
    return _catalog.deserialize(config, custom_objects)
