"""`tf.saved_model` of 1.x."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._sessions.saved_models import (
    CLASSIFY_METHOD_NAME,
    PREDICT_INPUTS,
    PREDICT_METHOD_NAME,
    PREDICT_OUTPUTS,
    REGRESS_METHOD_NAME,
    SavedModelBuilder,
    build_signature_def,
    build_tensor_info,
    load,
    predict_signature_def,
    simple_save,
)
from pangrad.dialects.tensorflow.saved_model import load as load_v2

__all__ = [
    "CLASSIFY_METHOD_NAME", "PREDICT_INPUTS", "PREDICT_METHOD_NAME", "PREDICT_OUTPUTS", "REGRESS_METHOD_NAME",
    "Builder", "SavedModelBuilder", "build_signature_def", "build_tensor_info", "load", "load_v2",
    "predict_signature_def", "simple_save",
]  # fmt: skip

Builder = SavedModelBuilder

_OLD_MODULES = ("builder", "loader", "signature_constants", "signature_def_utils", "tag_constants", "utils")
paths(__name__, dict.fromkeys(_OLD_MODULES, __name__))
