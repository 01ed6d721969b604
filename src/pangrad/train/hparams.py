"""Hyperparameters, pangrad's own sets of them, and the optimizer and schedule that they describe."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pangrad import optim
from pangrad.core.tensor import BaseTensor
from pangrad.train.registry import HPARAMS, SettingError, register_hparams, suggest

_CHOICES = {
    "optimizer": ("adam", "sgd", "rmsprop"),
    "schedule": ("one_cycle", "cosine", "constant"),
}
_RANGES = {  # from the first up to, but without, the second
    "epochs": (1, math.inf),
    "batch_size": (1, math.inf),
    "accumulate": (1, math.inf),
    "image_size": (0, 4097),
    "momentum": (0, 1),
    "label_smoothing": (0, 1),
    "shift": (0, 1),
    "validation_fraction": (0, 1),
}
_KINDS: dict[type, tuple[str, tuple[type, ...]]] = {
    bool: ("true or false", (bool,)),
    int: ("a whole number", (int,)),
    float: ("a number", (int, float)),
    str: ("a word", (str,)),
    tuple: ("a list such as [1,2]", (list, tuple)),
    dict: ("a JSON object", (dict,)),
}


def require_like(name: str, value: object, default: object) -> None:
    """A setting must be of its default's kind, if that is one which a command line can give."""
    description, types = _KINDS.get(type(default), ("", ()))
    if types and type(value) not in types:
        raise SettingError(f"{name} must be {description}, not {value!r}.")


@dataclass(frozen=True)
class Hparams:
    """What decides a run's result, besides its data, model and seed."""

    epochs: int = 10
    batch_size: int = 64
    accumulate: int = 1  # batches for each update
    optimizer: str = "adam"
    learning_rate: float = 0.004  # the peak, under a schedule
    schedule: str = "one_cycle"
    momentum: float = 0.9  # for Adam, its first beta
    weight_decay: float = 0.0
    max_grad_norm: float = 0.0  # 0 doesn't clip
    label_smoothing: float = 0.0
    balance: float = 0.0  # a class weighs its number of images to the power of minus this; 1 makes all count alike
    head_first: bool = False  # with --pretrained: fit the new last layer to the frozen rest before the first epoch
    patience: int = 0  # epochs without a better held-out accuracy before stopping; 0 never stops
    flip: bool = False  # mirror half of the training images
    shift: float = 0.0  # move each training image by up to this share of its size
    image_size: int = 0  # 0 is the problem's own
    validation_fraction: float = 0.2  # of one's own data, if it has no validation part
    model: Mapping[str, Any] = field(default_factory=dict)  # arguments for the model

    def __post_init__(self) -> None:
        for entry in dataclasses.fields(self):
            name, value = entry.name, getattr(self, entry.name)
            require_like(name, value, {} if name == "model" else entry.default)
            if name in _CHOICES and value not in _CHOICES[name]:
                raise SettingError(f"There is no {name} {value!r}. {suggest(value, _CHOICES[name])}")
            low, high = _RANGES.get(name, (0, math.inf))
            if type(value) in (int, float) and not low <= value < high:
                limit = "" if high == math.inf else f" and below {high}"
                raise SettingError(f"{name} must be at least {low}{limit}, not {value}.")

    def updated(self, changes: Mapping[str, Any]) -> Hparams:
        """A copy with other values. The key "model.NAME" sets one argument of the model."""
        values = dataclasses.asdict(self)
        for key, value in changes.items():
            if key.startswith("model.") and isinstance(values["model"], dict):
                values["model"][key.removeprefix("model.")] = value
            elif key in values:
                values[key] = value
            else:
                raise SettingError(f"There is no hyperparameter {key!r}. {suggest(key, values)}")
        return Hparams(**values)


def changed_names(hparams: Hparams, usual: Hparams) -> list[str]:
    return [name for name, value in vars(hparams).items() if value != getattr(usual, name)]


def named_hparams(name: str) -> Hparams:
    """A registered set. Its function returns `Hparams`, or a dict of what differs from the defaults."""
    values = HPARAMS[name]()
    return values if isinstance(values, Hparams) else Hparams().updated(values)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`key=value` texts. A value is JSON if it can be, and else a word."""
    changes = {}
    for assignment in assignments:
        key, sign, text = map(str.strip, assignment.partition("="))
        if not sign:
            raise SettingError(f"--set takes key=value, not {assignment!r}.")
        changes[key] = _parse_value(text)
    return changes


def _parse_value(text: str) -> object:
    for parse in (json.loads, float):  # JSON has no .5
        try:
            return parse(text.lower() if text in ("True", "False") else text)
        except ValueError:
            continue
    return text


def make_optimizer(hparams: Hparams, parameters: Iterable[BaseTensor]) -> optim.Optimizer:
    rate, decay = hparams.learning_rate, hparams.weight_decay
    if hparams.optimizer == "adam":
        return optim.AdamW(parameters, rate, (hparams.momentum, 0.999), weight_decay=decay)
    kind = optim.SGD if hparams.optimizer == "sgd" else optim.RMSprop
    return kind(parameters, rate, momentum=hparams.momentum, weight_decay=decay)


def make_schedule(
    hparams: Hparams, optimizer: optim.Optimizer, total_steps: int
) -> optim.lr_scheduler.LRScheduler | None:
    if hparams.schedule == "one_cycle":
        return optim.lr_scheduler.OneCycleLR(optimizer, hparams.learning_rate, total_steps, cycle_momentum=False)
    return optim.lr_scheduler.CosineAnnealingLR(optimizer, total_steps) if hparams.schedule == "cosine" else None


@register_hparams
def default() -> Hparams:
    """Adam on a one-cycle schedule; used for a problem unless you choose another"""
    return Hparams()


@register_hparams
def photos() -> Hparams:
    """small batches, mirrored and shifted images, rare classes weighted; the usual set for --data"""
    augmented = Hparams(flip=True, shift=0.125, balance=0.5)
    return dataclasses.replace(augmented, epochs=20, batch_size=32, learning_rate=0.002, weight_decay=0.01)


@register_hparams
def fine_tune() -> Hparams:
    """the new last layer first, then all for a few epochs, on larger images; the usual set for --pretrained"""
    gently = {"head_first": True, "learning_rate": 0.001, "label_smoothing": 0.1, "batch_size": 16}
    return photos().updated({**gently, "epochs": 8, "image_size": 224})


@register_hparams
def cifar() -> Hparams:
    """SGD with momentum and weight decay, mirrored and shifted images, for a ResNet"""
    sgd = {"optimizer": "sgd", "learning_rate": 0.2, "weight_decay": 5e-4}
    return Hparams(epochs=30, batch_size=128, flip=True, shift=0.125).updated(sgd)
