"""Keras 3's configs in the terms of Keras 2."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow.keras._keras3_ops import MEANINGS
from pangrad.dialects.tensorflow.keras._kinds import (
    Config,
    Options,
)
from pangrad.dialects.tensorflow.keras._network import BY_ARGUMENTS

# Options that Keras 2 lacks, with the values at which they change nothing.
_NEUTRAL = {
    "optional": False, "quantization_config": None, "input_axes": None, "output_axes": None, "renorm_clipping": None,
    "loss_scale_factor": None, "gradient_accumulation_steps": None, "use_gate": False, "sliding_window": None,
    "rms_scaling": False, "oov_method": "floormod", "lora_rank": None, "lora_alpha": None, "flash_attention": None,
}  # fmt: skip
_OF_IMAGES = {"data_format": "channels_last"}
_NEUTRAL_BY_CLASS: dict[str, Mapping[str, object]] = {
    "Resizing": _OF_IMAGES | {"pad_to_aspect_ratio": False, "antialias": False},
    "RandomContrast": _OF_IMAGES | {"value_range": (0, 255)},
    "StringLookup": {"salt": None},
    "IntegerLookup": {"salt": None},
    **dict.fromkeys(["CenterCrop", "RandomBrightness", "RandomCrop", "RandomFlip", "RandomRotation"], _OF_IMAGES),
    **dict.fromkeys(["RandomTranslation", "RandomZoom", "Rescaling", "ZeroPadding1D"], _OF_IMAGES),
}  # fmt: skip
_WITHOUT_EFFECT = {"Resizing": ("fill_mode", "fill_value"), "BatchNormalization": ("renorm_momentum",)}
_UNSEEDED = re.compile(r".*(LSTM|GRU|RNN|Attention).*")  # their dropout draws from the global stream here
_RENAMED = {"InputLayer": {"batch_shape": "batch_input_shape"}, "LeakyReLU": {"negative_slope": "alpha"}}
_ACTIVATIONS = {"hard_sigmoid": "hard_sigmoid_by_sixths", "hard_swish": "hard_silu"}


def is_of_keras_3(config: object) -> bool:
    """By what only its configs have."""
    if isinstance(config, Mapping):
        kind = config.get("class_name")
        if str(kind).endswith("DTypePolicy") or (kind == "InputLayer" and "batch_shape" in config["config"]):
            return True
    return nest.is_nested(config) and any(map(is_of_keras_3, nest.children(config)))


def _policy(kind: str, options: Config) -> str:
    if kind not in ("DTypePolicy", "FloatDTypePolicy"):
        raise UnsupportedError(f"pangrad doesn't load a model whose weights are quantized, as by a {kind}.")
    return options["name"]


def _without_neutral(kind: str, options: Config) -> Options:
    neutral, kept = {**_NEUTRAL, **_NEUTRAL_BY_CLASS.get(kind, {})}, {}
    for name, value in options.items():
        if name in neutral and (tuple(value) if isinstance(value, list) else value) != neutral[name]:
            raise UnsupportedError(f"pangrad doesn't load Keras 3's {kind} with {name}={value!r}.")
        is_idle = name in _WITHOUT_EFFECT.get(kind, ()) or (name == "seed" and _UNSEEDED.fullmatch(kind))
        if name not in neutral and not is_idle:
            kept[_RENAMED.get(kind, {}).get(name, name)] = value
    return kept


def _function(stored: Config) -> Options:
    if stored["class_name"] == "__lambda__":
        parts = [stored["config"][name] for name in ("code", "defaults", "closure")]
        return {"function": parts, "function_type": "lambda", "module": "__main__"}
    return {"function": stored["config"], "function_type": "function", "module": stored.get("module")}


def _ends(ends: Any, kinds: Mapping[str, str]) -> Any:
    """Here alone, the calls of a functional model count from 1."""
    if isinstance(ends, list | tuple) and ends and isinstance(ends[0], str):
        return [ends[0], max(ends[1] - (kinds[ends[0]] == "Functional"), 0), ends[2]]
    return nest.like(ends, [_ends(each, kinds) for each in nest.children(ends)])


def _options(kind: str, home: str, options: Options) -> Options:
    """Of a built-in class."""
    options = _without_neutral(kind, options)
    for name in ("activation", "recurrent_activation"):
        if isinstance(options.get(name), str):
            options[name] = _ACTIVATIONS.get(options[name], options[name])
    if home.endswith("optimizers"):
        return options | {"is_legacy_optimizer": False}
    if (
        home.endswith(("losses", "metrics")) or kind.endswith("IoU") or "reduction" in options
    ):  # whose sums are floats here
        options = {name: value for name, value in options.items() if name != "dtype"}
        return options | ({"reduction": options["reduction"] or "none"} if "reduction" in options else {})
    if kind == "Discretization" and options["bin_boundaries"] is not None:
        return options | {"num_bins": None}
    if kind == "Bidirectional":  # it names both of its layers already
        for name, prefix in (("layer", "forward_"), ("backward_layer", "backward_")):
            options[name]["config"]["name"] = options[name]["config"]["name"].removeprefix(prefix)
    return options | _function(options["function"]) if kind == "Lambda" else options


def _call(node: Config) -> Options:
    """Whatever a stored call says, a layer trains when its model does."""
    kwargs = {name: x for name, x in node["kwargs"].items() if name != "training" and x is not None}
    return {"args": node["args"], "kwargs": kwargs}


def translated(value: Any) -> Any:
    """A config, whose tuples and arrays have been decoded."""
    if not nest.is_nested(value):
        return value
    value = nest.like(value, [translated(each) for each in nest.children(value)])
    if not isinstance(value, Mapping) or "class_name" not in value:
        return value
    kind, options, home = value["class_name"], value.get("config", {}), value.get("module", "keras") or ""
    if kind == "__keras_tensor__":
        return list(options["keras_history"])
    if kind in ("__slice__", "__ellipsis__"):
        return slice(options["start"], options["stop"], options["step"]) if options else ...
    if kind.endswith("DTypePolicy"):
        return _policy(kind, options)
    if not isinstance(options, Mapping):
        return value
    if "inbound_nodes" in value:
        value = {**value, "inbound_nodes": list(map(_call, value["inbound_nodes"]))}
    if "output_layers" in options:
        kinds = {entry["name"]: entry["class_name"] for entry in options["layers"]}
        options = {**options, BY_ARGUMENTS: True} | {
            key: _ends(options[key], kinds) for key in ("input_layers", "output_layers")
        }
    elif home.startswith("keras.src.ops") or (
        kind in MEANINGS and "module" not in value and "trainable" not in options
    ):
        options = {"kind": kind, "options": {name: x for name, x in options.items() if name != "name"}}
        return {**value, "class_name": "Keras3Operation", "registered_name": None, "config": options}
    elif home.partition(".")[0] == "keras" and kind != "__lambda__":
        options = _options(kind, "optimizers" if "clipnorm" in options else home, dict(options))
    return {**value, "config": options}
