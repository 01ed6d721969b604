"""`keras.optimizers`."""

from collections.abc import Mapping
from typing import Any

from pangrad.dialects.declare import paths
from pangrad.dialects.tensorflow.keras import _configs
from pangrad.dialects.tensorflow.keras.optimizers import _rules, legacy, schedules
from pangrad.dialects.tensorflow.keras.optimizers._base import Optimizer
from pangrad.dialects.tensorflow.keras.optimizers._rules import *  # noqa: F403

paths(__name__, {"experimental": "._rules"})


def serialize(optimizer: Any, use_legacy_format: bool = False) -> Any:
    return _configs.serialize_keras_object(optimizer)


def deserialize(config: Mapping[str, Any], custom_objects: Any = None, use_legacy_format: bool = False) -> Any:
    options, name = config["config"], config["class_name"].removeprefix("Custom>")
    if name.startswith("LossScaleOptimizer"):
        from pangrad.dialects.tensorflow.keras.optimizers._scaling import LossScaleOptimizer

        return LossScaleOptimizer.from_config(options, custom_objects)
    is_old = bool(options) and options.get("is_legacy_optimizer", True)
    source = vars(_rules) | (vars(legacy) if is_old else {})
    built_in = {key.lower(): source[key] for key in _rules.__all__}
    table = {name: built_in[name.lower()]} if name.lower() in built_in else {}
    return _configs.deserialize_keras_object(
        {**config, "class_name": name}, table or {"": None}, custom_objects, "optimizer"
    )


def get(identifier: Any) -> Any:
    if isinstance(identifier, str):
        identifier = {"class_name": identifier, "config": {}}
    if isinstance(identifier, Mapping):
        return deserialize(identifier)
    if not hasattr(identifier, "apply_gradients") or isinstance(identifier, type):
        raise ValueError(f"Could not interpret optimizer identifier: {identifier!r}")
    return identifier
