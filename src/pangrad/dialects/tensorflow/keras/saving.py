"""`keras.saving`."""

from pangrad.dialects.tensorflow.keras._configs import (
    custom_object_scope,
    get_custom_objects,
    register_keras_serializable,
)
from pangrad.dialects.tensorflow.keras._loading import load_model
from pangrad.dialects.tensorflow.keras._saving import save_model

__all__ = ["custom_object_scope", "get_custom_objects", "load_model", "register_keras_serializable", "save_model"]
