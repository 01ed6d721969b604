"""`tf.saved_model`: reading what TensorFlow exported."""

from typing import Any, NoReturn

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow.saved_model._loading import contains_saved_model, load

__all__ = ["DEFAULT_SERVING_SIGNATURE_DEF_KEY", "SERVING", "TRAINING", "contains_saved_model", "load"]

SERVING, TRAINING = "serve", "train"
DEFAULT_SERVING_SIGNATURE_DEF_KEY = "serving_default"


def save(obj: Any, export_dir: Any, signatures: Any = None, options: Any = None) -> NoReturn:
    raise UnsupportedError(
        "pangrad reads SavedModels but doesn't write them. Keep the variables with tf.train.Checkpoint, or a Keras "
        "model with model.save('NAME.keras')."
    )
