"""`keras.saving`."""

from pangrad.dialects.tensorflow.keras._configs import (
    custom_object_scope,
    deserialize_keras_object,
    get_custom_objects,
    get_registered_name,
    get_registered_object,
    register_keras_serializable,
    serialize_keras_object,
)
from pangrad.dialects.tensorflow.keras._loading import load_model
from pangrad.dialects.tensorflow.keras._saving import save_model

__all__ = [
    "custom_object_scope", "get_custom_objects", "load_model", "register_keras_serializable", "save_model",
    "get_registered_name", "get_registered_object", "serialize_keras_object", "deserialize_keras_object",
]  # fmt: skip
