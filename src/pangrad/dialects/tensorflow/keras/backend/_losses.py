"""Cross-entropies, with no mean taken."""

from __future__ import annotations

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras import losses
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor


@public
def binary_crossentropy(target: AnyTensor, output: AnyTensor, from_logits: bool = False) -> tf.Tensor:
    """The cross-entropy of each yes-or-no prediction, with no mean taken."""
    return losses.each_binary_crossentropy(target, output, from_logits)


@public
def categorical_crossentropy(
    target: AnyTensor, output: AnyTensor, from_logits: bool = False, axis: int = -1
) -> tf.Tensor:
    """The cross-entropy of each sample against its one-hot target."""
    return losses.categorical_crossentropy(target, output, from_logits, axis=axis)


@public
def sparse_categorical_crossentropy(
    target: AnyTensor, output: AnyTensor, from_logits: bool = False, axis: int = -1, ignore_class: int | None = None
) -> tf.Tensor:
    """The cross-entropy of each sample against its class number."""
    return losses.sparse_categorical_crossentropy(target, output, from_logits, axis, ignore_class)


@public
def binary_focal_crossentropy(
    target: AnyTensor, output: AnyTensor, apply_class_balancing: bool = False, alpha: float = 0.25, gamma: float = 2.0,
    from_logits: bool = False,
) -> tf.Tensor:  # fmt: skip
    """The focal cross-entropy of each yes-or-no prediction, with no mean taken."""
    alpha_used = alpha if apply_class_balancing else None
    return losses.each_binary_focal_crossentropy(target, output, alpha_used, gamma, from_logits)


@public
def categorical_focal_crossentropy(
    target: AnyTensor, output: AnyTensor, alpha: float = 0.25, gamma: float = 2.0, from_logits: bool = False,
    axis: int = -1,
) -> tf.Tensor:  # fmt: skip
    """The focal cross-entropy of each sample against its one-hot target."""
    return losses.categorical_focal_crossentropy(target, output, alpha, gamma, from_logits, axis=axis)
