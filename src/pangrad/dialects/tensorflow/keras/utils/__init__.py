"""`keras.utils`."""

from __future__ import annotations

import random as _random
from typing import Any

import numpy as np

from pangrad.dialects import tensorflow as _tf
from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.tensorflow.keras._batches import Sequence, pack_x_y_sample_weight, unpack_x_y_sample_weight
from pangrad.dialects.tensorflow.keras._configs import (
    custom_object_scope,
    deserialize_keras_object,
    get_custom_objects,
    get_registered_name,
    get_registered_object,
    register_keras_serializable,
    serialize_keras_object,
)  # fmt: skip
from pangrad.dialects.tensorflow.keras._progress import Progbar

CustomObjectScope = custom_object_scope

lazy(
    __name__,
    {
        "._files": ["get_file"],
        "._folders": ["image_dataset_from_directory", "text_dataset_from_directory"],
        "._drawing": ["plot_model"],
        "..preprocessing.sequence": ["pad_sequences"],
        "..preprocessing.image": ["array_to_img", "img_to_array", "load_img", "save_img"],
    },
)
paths(__name__, dict.fromkeys(["data_utils", "generic_utils", "np_utils", "vis_utils"], "."))


def to_categorical(y: Any, num_classes: int | None = None, dtype: Any = "float32") -> np.ndarray:
    labels = np.asarray(y).astype(int)
    labels = labels[..., 0] if labels.ndim > 1 and labels.shape[-1] == 1 else labels
    rows = np.zeros((*labels.shape, num_classes or labels.max() + 1), dtype)
    np.put_along_axis(rows, labels[..., None], 1, -1)
    return rows


def normalize(x: Any, axis: int = -1, order: int = 2) -> np.ndarray:
    norms = np.expand_dims(np.atleast_1d(np.linalg.norm(x, order, axis)), axis)
    return np.asarray(x / np.where(norms == 0, 1, norms))


def set_random_seed(seed: int) -> None:
    _random.seed(seed)
    np.random.seed(seed)
    _tf.random.set_seed(seed)
