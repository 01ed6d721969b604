"""`tf.saved_model`."""

from pangrad.dialects.tensorflow._sessions.saved_models import (
    CLASSIFY_METHOD_NAME,
    PREDICT_METHOD_NAME,
    REGRESS_METHOD_NAME,
)
from pangrad.dialects.tensorflow.saved_model._loading import contains_saved_model, load
from pangrad.dialects.tensorflow.saved_model._options import Asset, LoadOptions, SaveOptions
from pangrad.dialects.tensorflow.saved_model._saving import DEFAULT_SERVING_SIGNATURE_DEF_KEY, SERVING, save

__all__ = [
    "ASSETS_DIRECTORY", "CLASSIFY_METHOD_NAME", "DEFAULT_SERVING_SIGNATURE_DEF_KEY", "PREDICT_METHOD_NAME",
    "REGRESS_METHOD_NAME", "SAVED_MODEL_FILENAME_PB", "SAVED_MODEL_FILENAME_PBTXT", "SERVING", "TRAINING",
    "VARIABLES_DIRECTORY", "VARIABLES_FILENAME", "Asset", "LoadOptions", "SaveOptions", "contains_saved_model", "load",
    "save",
]  # fmt: skip

TRAINING = "train"
ASSETS_DIRECTORY, VARIABLES_DIRECTORY, VARIABLES_FILENAME = "assets", "variables", "variables"
SAVED_MODEL_FILENAME_PB, SAVED_MODEL_FILENAME_PBTXT = "saved_model.pb", "saved_model.pbtxt"
