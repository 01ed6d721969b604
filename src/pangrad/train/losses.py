"""What the Trainer can tell of a loss. It knows those of `nn`, and assumes nothing of others."""

from __future__ import annotations

import numpy as np

from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor
from pangrad.nn import losses as layers
from pangrad.nn.functional import losses

_ON_LOGITS = (losses.binary_cross_entropy_with_logits, losses.soft_margin_loss)
_ON_VALUES = (losses.binary_cross_entropy, losses.mse_loss, losses.l1_loss, losses.huber_loss, losses.smooth_l1_loss)
_ON_LABELS = (losses.cross_entropy, losses.nll_loss)


def _function_of(loss: object) -> object:
    is_layer = getattr(type(loss), "forward", None) is layers._Loss.forward
    return getattr(loss, "_function", None) if is_layer else loss


def takes_logits(loss: object) -> bool | None:
    """Of a model with one output. None if there is no telling."""
    function = _function_of(loss)
    return True if function in _ON_LOGITS else False if function in _ON_VALUES else None


def is_mean_of_samples(loss: object) -> bool:
    """Whether the loss of a batch follows from those of its parts, by `sample_weights`."""
    known = _function_of(loss) in (*_ON_LOGITS, *_ON_VALUES, *_ON_LABELS)
    return known and getattr(loss, "reduction", "mean") == "mean"


def scored_labels(loss: object, outputs: object, targets: object) -> tuple[object, object]:
    """As the metrics of classes take them: the classes last, and no place whose label the loss ignores."""
    if _function_of(loss) not in _ON_LABELS or not (
        isinstance(outputs, BaseTensor) and isinstance(targets, BaseTensor)
    ):
        return outputs, targets
    scores, labels = peek(outputs), peek(targets)
    if labels.dtype.kind not in "iu" or not labels.ndim or scores.ndim != labels.ndim + 1:
        return outputs, targets
    counted = labels != getattr(loss, "ignore_index", -100)
    return np.moveaxis(scores, 1, -1)[counted], labels[counted]


def sample_weights(loss: object, targets: object) -> np.ndarray | None:
    """How much each sample counts in that mean, given class weights and ignored labels. None if all count alike."""
    if _function_of(loss) not in _ON_LABELS or not is_mean_of_samples(loss) or not isinstance(targets, BaseTensor):
        return None
    labels = peek(targets)
    if labels.dtype.kind not in "iu" or not labels.ndim or not labels.size:
        return None
    weights = (labels != getattr(loss, "ignore_index", -100)).astype(np.float64)
    if (by_class := getattr(loss, "weight", None)) is not None:
        weights *= peek(by_class).take(labels, mode="clip")  # the loss itself refuses a label that is out of range
    return weights.reshape(len(labels), -1).sum(1)
