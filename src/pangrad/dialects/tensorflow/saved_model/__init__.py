"""`tf.saved_model`."""

from pangrad.dialects.tensorflow.saved_model._loading import contains_saved_model, load
from pangrad.dialects.tensorflow.saved_model._saving import save

__all__ = ["DEFAULT_SERVING_SIGNATURE_DEF_KEY", "SERVING", "TRAINING", "contains_saved_model", "load", "save"]

SERVING, TRAINING = "serve", "train"
DEFAULT_SERVING_SIGNATURE_DEF_KEY = "serving_default"
