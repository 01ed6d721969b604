"""`keras.optimizers`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._configs import serialized
from pangrad.dialects.tensorflow.keras._kinds import Config, CustomObjects, Options
from pangrad.dialects.tensorflow.keras.optimizers import legacy, schedules
from pangrad.dialects.tensorflow.keras.optimizers._base import Optimizer
from pangrad.dialects.tensorflow.keras.optimizers._rules import (
    SGD,
    Adadelta,
    Adafactor,
    Adagrad,
    Adam,
    Adamax,
    AdamW,
    Ftrl,
    Lion,
    Nadam,
    RMSprop,
)
from pangrad.dialects.tensorflow.keras.optimizers._scaling import LossScaleOptimizer
from pangrad.dialects.tensorflow.keras.optimizers._stored import optimizer_from

__all__ = [
    "SGD", "Adadelta", "Adagrad", "Adam", "AdamW", "Adamax", "Ftrl", "Lion", "Nadam", "RMSprop", "Optimizer",
    "deserialize", "get", "legacy", "schedules", "serialize", "Adafactor",
]  # fmt: skip

paths(__name__, {"experimental": "._rules", "adam_v2": "._rules"})


@public
def serialize(optimizer: Optimizer, use_legacy_format: bool = False) -> str | Options | None:
    """The config of an optimizer, with its class but without its state."""
    return serialized(optimizer, use_legacy_format)


@public(hints=("use_legacy_format",))
def deserialize(config: Config, custom_objects: CustomObjects = None, use_legacy_format: bool = False) -> Optimizer:
    """A new optimizer, from a config of either format."""
    if config["class_name"].removeprefix("Custom>").startswith("LossScaleOptimizer"):
        return LossScaleOptimizer.from_config(config["config"], custom_objects)
    return optimizer_from(config, custom_objects)


@public
def get(identifier: str | Config | Optimizer) -> Optimizer:
    """The optimizer that a name or a config stands for. One that is ready is returned as it is."""
    if isinstance(identifier, str):
        identifier = {"class_name": identifier, "config": {}}
    if isinstance(identifier, Mapping):
        return deserialize(identifier)
    if not hasattr(identifier, "apply_gradients") or isinstance(identifier, type):
        raise ValueError(f"Could not interpret optimizer identifier: {identifier!r}")
    return identifier
