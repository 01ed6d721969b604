"""One layer that prepares all the columns of a table."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeGuard

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow.keras import _configs, layers
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyDType,
    AnyTensor,
    Config,
    Options,
    PathLike,
    Tensors,
)
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._saving import save_model
from pangrad.dialects.tensorflow.keras._state import unique_name

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.data import Dataset
    from pangrad.dialects.tensorflow.keras._symbolic import KerasTensor
    from pangrad.dialects.tensorflow.keras.layers._learning import PreprocessingLayer


@dataclass
class Cross(_configs.Configurable):
    """Several features as one, by the hash of their combination."""

    feature_names: Sequence[str]
    crossing_dim: int
    output_mode: str = "one_hot"

    @property
    def name(self) -> str:
        return "_X_".join(self.feature_names)


class Feature(_configs.Configurable):
    """A column's type, the layer that prepares it, and whether its results are "int", "one_hot" or "float"."""

    def __init__(self, dtype: AnyDType, preprocessor: Layer | Config, output_mode: str) -> None:
        self.dtype, self.preprocessor = dtype, _configs.layer_from(preprocessor)
        self.output_mode = one_of(output_mode, "output_mode", "int", "one_hot", "float")


def _name(name: str | None, kind: str) -> str:
    return f"{name or unique_name(kind)}_preprocessor"


def _category_count(layer: Any) -> int:
    if hasattr(layer, "vocabulary_size"):
        return int(layer.vocabulary_size())
    if isinstance(layer, layers.Discretization) and not layer.num_bins:
        return len(layer.bin_boundaries) + 1
    if (count := getattr(layer, "num_bins", getattr(layer, "num_tokens", None))) is None:
        raise ValueError(f"Layer {layer.name!r} has no known number of categories, so it can't be 'one_hot'.")
    return int(count)


def _learns(layer: Layer) -> TypeGuard[PreprocessingLayer]:
    if isinstance(layer, layers.Normalization):
        return layer.get_config()["mean"] is None
    return bool(layer.num_bins) if isinstance(layer, layers.Discretization) else hasattr(layer, "adapt")


class FeatureSpace(Layer):
    """Turns a dictionary of raw features into one matrix, or into a dictionary of prepared ones.

    Each of the `features` is described by what one of the class's methods gives, or by that method's name.

        space = keras.utils.FeatureSpace({"age": "float_normalized", "city": "string_categorical"})
        space.adapt(dataset_of_dictionaries)
    """

    def __init__(
        self, features: Mapping[str, str | Feature | Config], output_mode: str = "concat",
        crosses: Sequence[Any] | None = None, crossing_dim: int = 32, hashing_dim: int = 32,
        num_discretization_bins: int = 32,
    ) -> None:  # fmt: skip
        super().__init__()
        if not features:
            raise ValueError("A FeatureSpace needs some `features`.")
        self.output_mode = one_of(output_mode, "output_mode", "concat", "dict")
        self.crossing_dim, self.hashing_dim = crossing_dim, hashing_dim
        self.num_discretization_bins = num_discretization_bins
        self.features = {name: self._feature(name, kind) for name, kind in features.items()}
        given = [_configs.restored(x, {"Cross": Cross}, None, "cross") for x in crosses or ()]
        self.crosses = [x if isinstance(x, Cross) else Cross(tuple(x), crossing_dim) for x in given]
        if unknown := {name for cross in self.crosses for name in cross.feature_names} - set(features):
            raise ValueError(f"The `crosses` name {sorted(unknown)}, which are not among the features.")
        self.inputs = {name: layers.Input((1,), name=name, dtype=x.dtype) for name, x in self.features.items()}
        self.preprocessors = {name: x.preprocessor for name, x in self.features.items()}
        self.crossers = {x.name: layers.HashedCrossing(x.crossing_dim, name=x.name) for x in self.crosses}
        self._keep(_encoders={}, _encoded=None)

    _encoders: dict[tuple[str, int], Layer]
    _encoded: Tensors
    _is_adapted = False

    def _feature(self, name: str, kind: str | Feature | Config) -> Feature:
        if not isinstance(kind, str):
            return _configs.restored(kind, {"Feature": Feature}, None, "feature")
        makers: dict[str, Callable[..., Feature]] = {
            "float": self.float, "float_normalized": self.float_normalized, "float_rescaled": self.float_rescaled,
            "float_discretized": functools.partial(self.float_discretized, self.num_discretization_bins),
            "integer_categorical": self.integer_categorical, "string_categorical": self.string_categorical,
            "integer_hashed": functools.partial(self.integer_hashed, self.hashing_dim),
            "string_hashed": functools.partial(self.string_hashed, self.hashing_dim),
        }  # fmt: skip
        return makers[one_of(kind, name, *makers)](name=name)

    cross, feature = Cross, Feature

    @classmethod
    def float_rescaled(cls, scale: float = 1.0, offset: float = 0.0, name: str | None = None) -> Feature:
        return Feature("float32", layers.Rescaling(scale, offset, name=_name(name, "float_rescaled")), "float")

    @classmethod
    def float(cls, name: str | None = None) -> Feature:
        return Feature("float32", layers.Identity(name=_name(name, "float")), "float")

    @classmethod
    def float_normalized(cls, name: str | None = None) -> Feature:
        return Feature("float32", layers.Normalization(name=_name(name, "float_normalized")), "float")

    @classmethod
    def float_discretized(
        cls,
        num_bins: int | None,
        bin_boundaries: AnyTensor = None,
        output_mode: str = "one_hot",
        name: str | None = None,
    ) -> Feature:
        layer = layers.Discretization(bin_boundaries, num_bins, name=_name(name, "float_discretized"))
        return Feature("float32", layer, output_mode)

    @classmethod
    def integer_categorical(
        cls,
        max_tokens: int | None = None,
        num_oov_indices: int = 1,
        output_mode: str = "one_hot",
        name: str | None = None,
    ) -> Feature:
        layer = layers.IntegerLookup(max_tokens, num_oov_indices, name=_name(name, "integer_categorical"))
        return Feature("int64", layer, output_mode)

    @classmethod
    def integer_hashed(cls, num_bins: int, output_mode: str = "one_hot", name: str | None = None) -> Feature:
        return Feature("int64", layers.Hashing(num_bins, name=_name(name, "integer_hashed")), output_mode)

    @classmethod
    def string_categorical(
        cls,
        max_tokens: int | None = None,
        num_oov_indices: int = 1,
        output_mode: str = "one_hot",
        name: str | None = None,
    ) -> Feature:
        layer = layers.StringLookup(max_tokens, num_oov_indices, name=_name(name, "string_categorical"))
        return Feature("string", layer, output_mode)

    @classmethod
    def string_hashed(cls, num_bins: int, output_mode: str = "one_hot", name: str | None = None) -> Feature:
        return Feature("string", layers.Hashing(num_bins, name=_name(name, "string_hashed")), output_mode)

    def adapt(self, dataset: Dataset) -> None:
        """Learn the vocabularies, bins and statistics from a dataset of dictionaries, without labels."""
        batches = dataset if nest.flatten(dataset.element_spec)[0].shape.rank else dataset.batch(32)
        for name, layer in self.preprocessors.items():
            if _learns(layer):
                layer.adapt(batches.map(lambda x, name=name: x[name] if x[name].shape.rank > 1 else x[name][:, None]))
        self._keep(_is_adapted=True, _encoded=None)
        self.get_encoded_features()

    def get_inputs(self) -> dict[str, KerasTensor]:
        """A Keras input for each feature."""
        return self.inputs

    def get_encoded_features(self) -> Tensors:
        """What the Keras inputs become."""
        if self._encoded is None:
            self._keep(_encoded=self._merged(self.inputs), built=True)
        return self._encoded

    def _merged(self, columns: Mapping[str, AnyTensor]) -> Tensors:
        if not self._is_adapted and any(map(_learns, self.preprocessors.values())):
            raise ValueError("Call the FeatureSpace's `adapt` before you use it.")
        results = {name: self.preprocessors[name](columns[name]) for name in sorted(self.features)}
        crosses = {x.name: x for x in sorted(self.crosses, key=lambda x: x.name)}
        results |= {
            name: self.crossers[name]([results[x] for x in cross.feature_names]) for name, cross in crosses.items()
        }
        for name, described in (self.features | crosses).items():
            if described.output_mode == "one_hot":
                key = name, _category_count((self.preprocessors | self.crossers)[name])
                if key not in self._encoders:
                    self._encoders[key] = layers.CategoryEncoding(key[1])
                results[name] = self._encoders[key](results[name])
        if self.output_mode == "dict":
            return results
        if whole := [name for name, x in results.items() if not x.dtype.is_floating]:
            raise ValueError(f"The features {whole} give no floats, and so need the `output_mode` 'dict'.")
        return tf.concat(list(results.values()), -1)

    def __call__(self, data: Mapping[str, AnyTensor]) -> Tensors:
        columns = {name: tf.convert_to_tensor(data[name]) for name in self.features}
        merged = self._merged({name: x if x.shape.rank > 1 else tf.reshape(x, [-1, 1]) for name, x in columns.items()})
        is_one_sample = any(x.shape.rank == 0 for x in columns.values())
        return nest.map_structure(lambda x: x[0], merged) if is_one_sample else merged

    def get_config(self) -> Options:
        return _configs.Configurable.get_config(self)

    def get_build_config(self) -> Options:
        return {name: layer.get_build_config() for name, layer in self.preprocessors.items()}

    def build_from_config(self, config: Config) -> None:
        for name, shapes in config.items():
            if shapes:
                self.preprocessors[name].build_from_config(shapes)
        self._keep(_is_adapted=True, built=True)

    def save(self, filepath: PathLike) -> None:
        """Write a .keras file, which `load_model` reads."""
        save_model(self, filepath, save_format="keras")
