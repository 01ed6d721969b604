"""Arguments that many layers share."""

from __future__ import annotations

import operator
from typing import Any

from pangrad.data.seeding import fresh_seed
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.graph import outermost_graph
from pangrad.dialects.tensorflow._framework.seeds import global_seed
from pangrad.dialects.tensorflow.keras import constraints, initializers, regularizers
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._state import Settings


class Weighted(Layer):
    """A layer whose weight NAME has the options NAME_initializer, NAME_regularizer and NAME_constraint."""

    def _options(self, weight: str, initializer: Any, regularizer: Any = None, constraint: Any = None) -> None:
        setattr(self, f"{weight}_initializer", initializers.get(initializer))
        setattr(self, f"{weight}_regularizer", regularizers.get(regularizer))
        setattr(self, f"{weight}_constraint", constraints.get(constraint))

    def _weight(self, weight: str, shape: Any, name: str | None = None, **overrides: Any) -> Any:
        options = {kind: getattr(self, f"{weight}_{kind}") for kind in ("initializer", "regularizer", "constraint")}
        return self.add_weight(name or weight, shape, **(options | overrides))


class Seeded(Layer):
    """With a `seed`, it has a random stream of its own. So two such layers with one seed draw alike."""

    seed: int | None = None
    _generator: Any
    _streams_in_functions = False  # else its ops there start afresh in each pass over a dataset

    def _stream(self) -> Any:
        """What its ops take as their `seed`."""
        traced = self._streams_in_functions and tf.inside_function() and outermost_graph() is None
        if not (tf.executing_eagerly() or traced) or (self.seed is None and not (traced and global_seed() is not None)):
            return self.seed
        if "_generator" not in vars(self):  # threads that race get the same one
            seed = fresh_seed() if self.seed is None else self.seed
            vars(self).setdefault("_generator", tf.random.Generator.from_seed(seed))
        return self._generator


def per_axis(value: Any, rank: int, name: str, least: int = 1) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, value if hasattr(value, "__len__") else [value] * rank))
    except TypeError:
        sizes = ()
    if len(sizes) != rank or min(sizes) < least:
        raise ValueError(
            f"`{name}` must be an integer or a tuple of {rank} integers, each at least {least}, not {value!r}."
        )
    return sizes


def one_of(value: Any, name: str, *choices: str) -> str:
    if str(value).lower() not in choices:
        raise ValueError(f"`{name}` must be one of {choices}, not {value!r}.")
    return str(value).lower()


def data_format_of(value: str | None) -> str:
    return one_of(value or Settings.data_format, "data_format", "channels_last", "channels_first")


def op_format(data_format: str) -> str:
    return "NHWC" if data_format == "channels_last" else "NCHW"


def known_size(layer: Layer, shape: Any, axis: int = -1) -> int:
    sizes = tuple(shape)
    size = getattr(sizes[axis], "value", sizes[axis])
    if size is None:
        raise ValueError(f"Layer {layer.name!r} needs to know the size of axis {axis} of its input, but got {shape}.")
    return int(size)
