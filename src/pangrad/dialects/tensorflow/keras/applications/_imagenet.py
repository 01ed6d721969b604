"""The inputs and outputs of models trained on ImageNet."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras._arguments import data_format_of, one_of
from pangrad.dialects.tensorflow.keras.utils._files import get_file

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_SHIFTS_AND_SPREADS = {
    "caffe": ([103.939, 116.779, 123.68], [1.0] * 3),
    "tf": ([127.5] * 3, [127.5] * 3),
    "torch": ([123.675, 116.28, 103.53], [58.395, 57.12, 57.375]),
}


@public
def preprocess_input(
    x: np.ndarray | Operators, data_format: str | None = None, mode: str = "caffe"
) -> np.ndarray | Operators:
    """Images as a model that was trained on ImageNet takes them, from RGB pixels of 0 to 255.

    The mode "caffe" also turns the channels to BGR.
    """
    last = data_format_of(data_format) == "channels_last"
    numbers = np.array(_SHIFTS_AND_SPREADS[one_of(mode, "mode", *_SHIFTS_AND_SPREADS)], np.float32)
    shift, spread = numbers.reshape((2, 3) if last else (2, 3, 1, 1))
    if mode == "tf":  # for any number of channels
        shift = spread = 127.5
    if isinstance(x, np.ndarray):
        x = x if x.dtype.kind == "f" else x.astype(np.float32)
        return ((np.flip(x, -1 if last else -3) if mode == "caffe" else x) - shift) / spread
    x = x if x.dtype.is_floating else tf.cast(x, "float32")
    return ((tf.reverse(x, [-1 if last else -3]) if mode == "caffe" else x) - shift) / spread


@public(name="preprocess_input")
def around_zero(x: np.ndarray | Operators, data_format: str | None = None) -> np.ndarray | Operators:
    """Pixels of 0 to 255 as numbers from -1 to 1."""
    return preprocess_input(x, data_format, "tf")


@public(name="preprocess_input")
def standardized(x: np.ndarray | Operators, data_format: str | None = None) -> np.ndarray | Operators:
    """Pixels of 0 to 255, less ImageNet's means and over its spreads."""
    return preprocess_input(x, data_format, "torch")


@public(name="preprocess_input", hints=("data_format",))
def as_they_are(x: np.ndarray | Operators, data_format: str | None = None) -> np.ndarray | Operators:
    """The pixels themselves: these models prepare their own input."""
    return x


@public
def decode_predictions(preds: ArrayLike, top: int = 5) -> list[list[tuple[str, str, np.floating]]]:
    """For each row of 1000 scores, the `top` classes as (identifier, name, score)."""
    scores = np.asarray(preds)
    if scores.shape[1:] != (1000,):
        raise ValueError(f"`decode_predictions` expects a batch of shape (samples, 1000), not {scores.shape}.")
    origin = "https://storage.googleapis.com/download.tensorflow.org/data/imagenet_class_index.json"
    with open(get_file(origin=origin, cache_subdir="models"), encoding="utf-8") as file:
        names = json.load(file)
    return [[(*names[str(place)], row[place]) for place in row.argsort()[::-1][:top]] for row in scores]
