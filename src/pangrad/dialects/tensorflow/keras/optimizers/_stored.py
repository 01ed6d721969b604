"""Optimizers from configs."""

from __future__ import annotations

from pangrad.dialects.tensorflow.keras import _configs
from pangrad.dialects.tensorflow.keras._kinds import Config, CustomObjects
from pangrad.dialects.tensorflow.keras.optimizers import _rules, legacy
from pangrad.dialects.tensorflow.keras.optimizers._base import Optimizer


def optimizer_from(config: Config, custom_objects: CustomObjects) -> Optimizer:
    """Names have any letter case. A config with options, but without `is_legacy_optimizer`, is of before 2.11."""
    options, name = config["config"], config["class_name"].removeprefix("Custom>")
    is_old = bool(options) and options.get("is_legacy_optimizer", True)
    source = vars(_rules) | (vars(legacy) if is_old else {})
    built_in = {key.lower(): source[key] for key in _rules.__all__}
    table = {name: built_in.get(name.lower())}
    return _configs.restored({**config, "class_name": name}, table, custom_objects, "optimizer")
