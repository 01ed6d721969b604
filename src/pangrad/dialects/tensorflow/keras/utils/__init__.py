"""`keras.utils`."""

from __future__ import annotations

import os
import random
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import ON_FIRST_USE, paths, placeholders
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras import initializers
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
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, AnyTensor, Identifier, PathLike
from pangrad.dialects.tensorflow.keras._network import get_source_inputs
from pangrad.dialects.tensorflow.keras._progress import Progbar
from pangrad.dialects.tensorflow.keras._state import Settings

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.keras.preprocessing._arrays import split_dataset, timeseries_dataset_from_array
    from pangrad.dialects.tensorflow.keras.preprocessing._folders import (
        audio_dataset_from_directory,
        image_dataset_from_directory,
        text_dataset_from_directory,
    )
    from pangrad.dialects.tensorflow.keras.preprocessing.image import array_to_img, img_to_array, load_img, save_img
    from pangrad.dialects.tensorflow.keras.preprocessing.sequence import pad_sequences
    from pangrad.dialects.tensorflow.keras.utils._drawing import plot_model
    from pangrad.dialects.tensorflow.keras.utils._enqueuers import GeneratorEnqueuer, OrderedEnqueuer, SequenceEnqueuer
    from pangrad.dialects.tensorflow.keras.utils._feature_space import FeatureSpace
    from pangrad.dialects.tensorflow.keras.utils._files import get_file

__all__ = [
    "CustomObjectScope", "Progbar", "Sequence", "custom_object_scope", "deserialize_keras_object", "get_custom_objects",
    "get_registered_name", "get_registered_object", "normalize", "pack_x_y_sample_weight",
    "register_keras_serializable", "serialize_keras_object", "set_random_seed", "to_categorical",
    "unpack_x_y_sample_weight", "to_ordinal", "warmstart_embedding_matrix", "disable_interactive_logging",
    "enable_interactive_logging", "is_interactive_logging_enabled", "get_source_inputs",
]  # fmt: skip

CustomObjectScope = custom_object_scope
paths(__name__, dict.fromkeys(["data_utils", "generic_utils", "layer_utils", "legacy", "np_utils", "vis_utils"], "."))
placeholders("tensorflow", {"keras.utils": ["model_to_dot", "multi_gpu_model"]})


@public
def to_categorical(y: ArrayLike, num_classes: int | None = None, dtype: AnyDType = "float32") -> np.ndarray:
    """Class numbers as an array of one-hot rows."""
    labels = np.asarray(y).astype(int)
    labels = labels[..., 0] if labels.ndim > 1 and labels.shape[-1] == 1 else labels
    rows = np.zeros((*labels.shape, num_classes or labels.max() + 1), dtype)
    np.put_along_axis(rows, labels[..., None], 1, -1)
    return rows


@public
def to_ordinal(y: ArrayLike, num_classes: int | None = None, dtype: AnyDType = "float32") -> np.ndarray:
    """Class numbers as rows that start with that many ones, and have one place less than there are classes."""
    return (to_categorical(y, num_classes, int).cumsum(-1)[..., :-1] == 0).astype(dtype)


@public
def warmstart_embedding_matrix(
    base_vocabulary: PathLike | ArrayLike,
    new_vocabulary: PathLike | ArrayLike,
    base_embeddings: AnyTensor,
    new_embeddings_initializer: Identifier = "uniform",
) -> tf.Tensor:
    """A table for the new vocabulary, with the old rows of the terms that both have. Either may be a file."""

    def terms(vocabulary: PathLike | ArrayLike) -> list[str]:
        if isinstance(vocabulary, str | os.PathLike):
            return Path(vocabulary).read_text("utf-8-sig").splitlines()
        return [x.decode() if isinstance(x, bytes) else x for x in np.asarray(vocabulary, object)]

    places, old = (
        {term: place for place, term in enumerate(terms(base_vocabulary))},
        tf.convert_to_tensor(base_embeddings),
    )
    sources = np.array([places.get(term, -1) for term in terms(new_vocabulary)])
    fresh = initializers.get(new_embeddings_initializer)((len(sources), old.shape[1]), dtype=old.dtype)
    return tf.where(sources[:, None] >= 0, tf.gather(old, np.maximum(sources, 0)), fresh)


@public
def disable_interactive_logging() -> None:
    """Never redraw the progress line, even on a terminal."""
    Settings.interactive = False


@public
def enable_interactive_logging() -> None:
    """Redraw the progress line on a terminal or in a notebook, as at first."""
    Settings.interactive = True


@public
def is_interactive_logging_enabled() -> bool:
    """Whether the progress line may be redrawn."""
    return Settings.interactive


@public
def normalize(x: ArrayLike, axis: int = -1, order: int = 2) -> np.ndarray:
    """An array scaled to a norm of 1 along `axis`."""
    norms = np.expand_dims(np.atleast_1d(np.linalg.norm(x, order, axis)), axis)
    return np.asarray(x / np.where(norms == 0, 1, norms))


@public
def set_random_seed(seed: int) -> None:
    """Seed Python's, NumPy's and TensorFlow's random numbers."""
    random.seed(seed)
    np.random.seed(seed)
    tf.random.set_seed(seed)
