"""Cross-entropies of logits, and the squared norm."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import Shape
from pangrad.dialects.tensorflow._framework.annotations import Alike, Input, Int, Operand
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.dialects.tensorflow._ops.reductions import in_working_precision
from pangrad.ops import losses


@op("L2Loss")
def l2_loss(t: Input, name: str | None = None) -> Tensor:
    """Half the sum of squares."""
    return ops.multiply(ops.sum(ops.square(t)), 0.5)


def _require_same_shape(labels: Tensor, sizes: Shape) -> None:
    if not labels.shape.is_compatible_with(sizes):
        raise ShapeError(f"The labels must have shape {sizes} to match the logits, not {labels.shape}.")


@op("softmax_cross_entropy_with_logits")
def softmax_cross_entropy_with_logits(labels: Input, logits: Input, axis: Int = -1, name: str | None = None) -> Tensor:
    """The cross-entropy of each row of `labels`, which are probabilities, with the softmax of its logits.

    The logits' gradient is `softmax - labels`, even where the labels don't add up to 1.
    """

    def loss(scores: EagerTensor) -> EagerTensor:
        shifted = ops.subtract(scores, ops.max(ops.detach(scores), axis=axis, keepdims=True))
        scale = ops.log(ops.sum(ops.exp(shifted), axis=axis, keepdims=True))
        surprise = ops.multiply(ops.astype(labels, ops.dtype(scores), copy=False), ops.detach(scale) - shifted)
        return ops.squeeze(ops.sum(surprise, axis=axis, keepdims=True) + (scale - ops.detach(scale)), axis)

    return in_working_precision(loss, logits)


@op("SparseSoftmaxCrossEntropyWithLogits")
def sparse_softmax_cross_entropy_with_logits(labels: Input, logits: Input, name: str | None = None) -> Tensor:
    """For each row of logits, minus the logarithm of the chance that its softmax gives the class in `labels`.

    >>> tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[0], logits=[[0.0, 0.0]]).numpy()
    array([0.6931472], dtype=float32)
    """
    _require_same_shape(labels, ops.shape(logits)[:-1])
    return losses.class_loss(logits, labels, axis=ops.ndim(logits) - 1, reduction="none")


@op("logistic_loss")
def sigmoid_cross_entropy_with_logits(labels: Alike, logits: Alike, name: str | None = None) -> Tensor:
    """The cross-entropy of each label, from 0 to 1, with the sigmoid of its logit."""
    _require_same_shape(labels, ops.shape(logits))
    return ops.binary_cross_entropy_with_logits(logits, labels)


@op("logistic_loss", key="weighted_logistic_loss")
def weighted_cross_entropy_with_logits(
    labels: Alike, logits: Alike, pos_weight: Operand, name: str | None = None
) -> Tensor:
    """Like `sigmoid_cross_entropy_with_logits`, where positive labels count `pos_weight` times."""
    return losses.weighted_binary_cross_entropy_with_logits(logits, labels, pos_weight)


@op("log_poisson_loss")
def log_poisson_loss(
    targets: Alike, log_input: Alike, compute_full_loss: bool = False, name: str | None = None
) -> Tensor:
    """The negative log-likelihood of counts under the rates `exp(log_input)`; in full, with Stirling's term."""
    loss = ops.exp(log_input) - log_input * targets
    if not compute_full_loss:
        return loss
    return loss + losses.stirling_term(targets)
