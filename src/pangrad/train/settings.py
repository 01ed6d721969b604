"""What a Trainer's run was given, so that a `fit` into its folder can tell a resumed run from a different one."""

from __future__ import annotations

import inspect
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad import ops
from pangrad.data.loader import BaseLoader, DataLoader
from pangrad.train.fingerprints import agree, checksum, checksums_of, count_of

if TYPE_CHECKING:
    from pangrad.nn.module import Module

Settings = dict[str, Any]
_UNCHANGEABLE = ("optimizer", "schedule", "data", "validation", "monitor")
_PLACES = ("device", "name", "verbose")  # arguments that change no result


def describe(name: str, part: object) -> Settings:
    """An object's class or a function's name, and the arguments that it has kept as attributes."""
    kind: type = type(part)
    kept = {key: value for key, value in getattr(part, "__dict__", {}).items() if key in _argument_names(kind)}
    return {name: getattr(part, "__name__", type(part).__name__), **_plain_items(name, kept)}


def describe_model(model: Module) -> Settings:
    settings: Settings = {"model.frozen": sum(not ops.requires_grad(x) for x in model.parameters())}
    for path, module in model.named_modules():
        settings |= describe(f"model.{path}".rstrip("."), module)
    return settings


def describe_loss(loss: object) -> Settings:
    settings = describe("loss", getattr(loss, "func", loss)) | _plain_items("loss", getattr(loss, "keywords", {}))
    if code := getattr(loss, "__code__", None):  # all lambdas have one name
        settings["loss.constants"] = [value for value in code.co_consts if isinstance(value, int | float)]
    if hasattr(loss, "buffers"):
        settings["loss.weights"] = summed(checksum(list(loss.buffers())))
    return settings


def describe_groups(groups: Iterable[Mapping[str, object]]) -> Settings:
    settings: Settings = {}
    for place, group in enumerate(groups):
        options = {key: value for key, value in group.items() if key not in ("params", "param_names")}
        settings |= _plain_items(f"optimizer.{place}" if place else "optimizer", options)
    return settings


def describe_schedule(schedule: object) -> Settings:
    """Its whole state, which a checkpoint would replace. Some keep their arguments in another form."""
    state = schedule.state_dict() if hasattr(schedule, "state_dict") else {}
    return describe("schedule", schedule) | _plain_items("schedule", state)


def describe_data(name: str, data: Iterable[object] | None) -> Settings:
    settings = {f"{name}.{key}": summed(value) for key, value in checksums_of(data).items()}
    return {**settings, f"{name}.length": count_of(data)} if settings else {}


def describe_batches(data: object) -> Settings:
    if not isinstance(data, BaseLoader):
        return {}
    settings = {"batch_size": data.batch_size, "drop_last": data.drop_last, "sampler": type(data.sampler).__name__}
    return settings | ({"data.seed": data.seed} if isinstance(data, DataLoader) and data._seed_was_given else {})


def summed(value: complex) -> tuple[float, float]:
    """A checksum as a setting. No other setting is a tuple."""
    return value.real, value.imag


def implied_settings(state: Mapping[str, Any], *, rates_moved: bool) -> Settings:
    """What a checkpoint without settings shows of them."""
    settings = describe_groups((state.get("optimizer") or {}).get("param_groups", ()))
    if rates_moved:
        settings = {key: value for key, value in settings.items() if not key.endswith((".lr", ".momentum", ".betas"))}
    loader = (state["loop"]["position"] or {}).get("data")
    if isinstance(loader, Mapping) and loader.get("dataset_length") is not None:
        settings["data.length"] = loader["dataset_length"]
    return settings


def differences(old: Settings, new: Settings) -> dict[str, str]:
    """Each setting that both have and that differs, with a sentence about it."""
    found = {}
    for key in filter(old.__contains__, new):
        if isinstance(old[key], tuple) and isinstance(new[key], tuple):
            if not agree(complex(*old[key]), complex(*new[key])):
                found[key] = f"{key} changed"
        elif repr(old[key]) != repr(new[key]) and old[key] != new[key]:  # NaN equals itself only as text
            found[key] = f"{key} was {old[key]!r} and is now {new[key]!r}"
    return found


def may_change(key: str) -> bool:
    """The checkpoint would override the others, or its scores would not compare with the new ones."""
    return key.partition(".")[0] not in _UNCHANGEABLE


class Stages:
    """The settings of each stage of a run. All stages but the first hold only what changed."""

    def __init__(self, changes: list[Settings]) -> None:
        self.changes = changes

    def __iter__(self) -> Iterator[Settings]:
        return itertools.accumulate(self.changes, operator.or_)

    @property
    def last(self) -> Settings:
        return [{}, *self][-1]

    def go_on_with(self, settings: Settings) -> None:
        last = self.last
        if changed := differences(last, settings):
            self.changes.append({key: value for key, value in settings.items() if key in changed or key not in last})
        else:
            self.changes[-1] |= {key: value for key, value in settings.items() if key not in last}


class GivenSettings:
    """Settings as the user last gave them, whatever schedules, callbacks and checkpoints have made of them since."""

    def __init__(self, read: Callable[[], Settings]) -> None:
        self._read = read
        self._given: Settings = {}
        self._left: Settings = {}

    def get(self) -> Settings:
        now = self._read()
        untouched = self._left.keys() - differences(self._left, now).keys()
        kept = {key: value for key, value in self._given.items() if key in untouched}
        return {key: value for key, value in now.items() if key not in untouched} | kept

    @contextmanager
    def unaffected(self) -> Iterator[None]:
        """What changes inside the block is not the user's doing."""
        self._given, self._left = self.get(), self._read()
        try:
            yield
        finally:
            self._left = self._read()


@cache
def _argument_names(cls: type) -> frozenset[str]:
    makers = [vars(base)["__init__"] for base in cls.__mro__ if inspect.isfunction(vars(base).get("__init__"))]
    return frozenset(name for maker in makers for name in inspect.signature(maker).parameters) - {*_PLACES}


def _plain_items(name: str, values: Mapping[str, object]) -> Settings:
    settings: Settings = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            settings[f"{name}.{key}.keys"] = sorted(item for item in value if isinstance(item, int))  # milestones
            settings |= _plain_items(f"{name}.{key}", value)
        elif isinstance(value, list | tuple) and not all(isinstance(item, int | float | str) for item in value):
            settings |= _plain_items(f"{name}.{key}", {str(place): item for place, item in enumerate(value)})
        elif isinstance(value, list | tuple):
            settings[f"{name}.{key}"] = list(value)
        elif isinstance(value, int | float | str | np.number | None):
            settings[f"{name}.{key}"] = value.item() if isinstance(value, np.generic) else value
    return settings
