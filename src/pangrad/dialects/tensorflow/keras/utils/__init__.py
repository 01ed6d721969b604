"""`keras.utils`."""

from __future__ import annotations

import random
from typing import Any

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._batches import Sequence, pack_x_y_sample_weight, unpack_x_y_sample_weight
from pangrad.dialects.tensorflow.keras._configs import (
    custom_object_scope,
    deserialize_keras_object,
    get_custom_objects,
    get_registered_name,
    get_registered_object,
    register_keras_serializable,
    serialize_keras_object,
)
from pangrad.dialects.tensorflow.keras._kinds import AnyDType
from pangrad.dialects.tensorflow.keras._progress import Progbar

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.keras.preprocessing._folders import (
        image_dataset_from_directory,
        text_dataset_from_directory,
    )
    from pangrad.dialects.tensorflow.keras.preprocessing.image import array_to_img, img_to_array, load_img, save_img
    from pangrad.dialects.tensorflow.keras.preprocessing.sequence import pad_sequences
    from pangrad.dialects.tensorflow.keras.utils._drawing import plot_model
    from pangrad.dialects.tensorflow.keras.utils._files import get_file

__all__ = [
    "CustomObjectScope", "Progbar", "Sequence", "custom_object_scope", "deserialize_keras_object", "get_custom_objects",
    "get_registered_name", "get_registered_object", "normalize", "pack_x_y_sample_weight",
    "register_keras_serializable", "serialize_keras_object", "set_random_seed", "to_categorical",
    "unpack_x_y_sample_weight",
]  # fmt: skip

CustomObjectScope = custom_object_scope
paths(__name__, dict.fromkeys(["data_utils", "generic_utils", "np_utils", "vis_utils"], "."))


@public
def to_categorical(y: Any, num_classes: int | None = None, dtype: AnyDType = "float32") -> np.ndarray:
    """Class numbers as an array of one-hot rows."""
    labels = np.asarray(y).astype(int)
    labels = labels[..., 0] if labels.ndim > 1 and labels.shape[-1] == 1 else labels
    rows = np.zeros((*labels.shape, num_classes or labels.max() + 1), dtype)
    np.put_along_axis(rows, labels[..., None], 1, -1)
    return rows


@public
def normalize(x: Any, axis: int = -1, order: int = 2) -> np.ndarray:
    """An array scaled to a norm of 1 along `axis`."""
    norms = np.expand_dims(np.atleast_1d(np.linalg.norm(x, order, axis)), axis)
    return np.asarray(x / np.where(norms == 0, 1, norms))


@public
def set_random_seed(seed: int) -> None:
    """Seed Python's, NumPy's and TensorFlow's random numbers."""
    random.seed(seed)
    np.random.seed(seed)
    tf.random.set_seed(seed)
