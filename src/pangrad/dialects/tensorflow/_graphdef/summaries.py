"""The ops of 1.x that give serialized summaries, which meta graphs hold too."""

from __future__ import annotations

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Input, Message, TextList
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.formats import events

_SERIALIZED = tf.TensorSpec((), tf.string)


def _pixels(picture: np.ndarray) -> np.ndarray:
    """Floats are scaled to fill the range, around 128 if some are negative."""
    if picture.dtype == np.uint8:
        return picture
    finite = np.where(np.isfinite(picture), picture, 0)
    offset, span = (128, 127) if finite.min() < 0 else (0, 255)
    return (finite * (span / max(np.abs(finite).max(), 1e-6)) + offset).astype(np.uint8)


def _encoded(kind: str, tag: str, values: np.ndarray, limit: int) -> list[Message]:
    if kind == "image":
        tags = [f"{tag}/image/{place}" for place in range(limit)] if limit > 1 else [f"{tag}/image"]
        return [events.image(each, _pixels(picture)) for each, picture in zip(tags, values, strict=False)]
    if kind == "text":
        return [events.text(tag, b"\n\n".join(values.flat).decode())]
    if kind == "histogram":
        if not np.isfinite(values).all():
            raise tf.errors.InvalidArgumentError(f"Nan or infinity in summary histogram for: {tag}")
        return [events.histogram(tag, values)]
    if values.ndim:
        raise tf.errors.InvalidArgumentError(f"The scalar summary {tag} got a tensor of shape {values.shape}.")
    return [events.scalar(tag, values.item())]


@op("Summary", result=lambda *_: _SERIALIZED, gradient=False)
def summary(values: Input, kind: str, tag: str, limit: int, name: str | None = None) -> Tensor:
    return from_array(b"".join(each.SerializeToString() for each in _encoded(kind, tag, values._peek(), limit)))


@op("MergeSummary", result=lambda *_: _SERIALIZED, gradient=False)
def merged(summaries: TextList, name: str | None = None) -> Tensor:
    return from_array(b"".join(text for each in summaries for text in each.array.flat))
