"""`tf.saved_model` of 1.x."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._sessions.saved_models import (
    ASSETS_KEY,
    CLASSIFY_INPUTS,
    CLASSIFY_METHOD_NAME,
    CLASSIFY_OUTPUT_CLASSES,
    CLASSIFY_OUTPUT_SCORES,
    LEGACY_INIT_OP_KEY,
    MAIN_OP_KEY,
    PREDICT_INPUTS,
    PREDICT_METHOD_NAME,
    PREDICT_OUTPUTS,
    REGRESS_INPUTS,
    REGRESS_METHOD_NAME,
    REGRESS_OUTPUTS,
    SavedModelBuilder,
    build_signature_def,
    build_tensor_info,
    classification_signature_def,
    load,
    predict_signature_def,
    regression_signature_def,
    simple_save,
)
from pangrad.dialects.tensorflow.saved_model import contains_saved_model as maybe_saved_model_directory
from pangrad.dialects.tensorflow.saved_model import load as load_v2

__all__ = [
    "ASSETS_KEY", "CLASSIFY_INPUTS", "CLASSIFY_METHOD_NAME", "CLASSIFY_OUTPUT_CLASSES", "CLASSIFY_OUTPUT_SCORES",
    "LEGACY_INIT_OP_KEY", "MAIN_OP_KEY", "PREDICT_INPUTS", "PREDICT_METHOD_NAME", "PREDICT_OUTPUTS", "REGRESS_INPUTS",
    "REGRESS_METHOD_NAME", "REGRESS_OUTPUTS", "Builder", "SavedModelBuilder", "build_signature_def",
    "build_tensor_info", "classification_signature_def", "load", "load_v2", "maybe_saved_model_directory",
    "predict_signature_def", "regression_signature_def", "simple_save",
]  # fmt: skip

Builder = SavedModelBuilder

_OLD_MODULES = (
    "builder", "constants", "loader", "signature_constants", "signature_def_utils", "tag_constants", "utils",
)  # fmt: skip
paths(__name__, dict.fromkeys(_OLD_MODULES, __name__))
