"""Layers that learn from data through `adapt`, not through gradients."""

from __future__ import annotations

import codecs
import os
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Unpack

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.dialects.tensorflow.keras import _batches, _configs
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Axes, Identifier, LayerOptions, PathLike, Shape, Tensors
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras.layers._core import as_floats
from pangrad.dialects.tensorflow.keras.layers._options import known_size

_STANDARDIZATIONS = ("lower_and_strip_punctuation", "lower", "strip_punctuation")
Vocabulary = Sequence[str] | Sequence[int] | PathLike | Any  # the terms, or a file with one in each line


def _parts(data: Any, batch_size: int | None, steps: int | None) -> Iterator[Any]:
    for count, batch in enumerate(_batches.batches(data, batch_size=batch_size or 1024, steps=steps)):
        if count == steps:
            return
        yield batch


class Normalization(Layer):
    """Gives each feature along `axis` a mean of 0 and a variance of 1, by statistics given or found by `adapt`."""

    def __init__(
        self, axis: Axes | None = -1, mean: AnyTensor = None, variance: AnyTensor = None, invert: bool = False,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(**kwargs)
        if (mean is None) != (variance is None):
            raise ValueError("Normalization needs both `mean` and `variance`, or neither.")
        self.axis, self.invert = () if axis is None else tuple(tf.nest.flatten(axis)), invert
        self._given_moments = {"mean": mean, "variance": variance}

    def _option(self, name: str) -> Any:
        return self._given_moments[name] if name in self._given_moments else super()._option(name)

    def build(self, input_shape: Shape) -> None:
        rank = len(input_shape)
        kept = sorted(axis % rank for axis in self.axis)
        self._spread = [known_size(self, input_shape, axis) if axis in kept else 1 for axis in range(rank)]
        self._reduced = tuple(axis for axis in range(rank) if axis not in kept)
        sizes = [self._spread[axis] for axis in kept]
        if self._given_moments["mean"] is None:
            self.adapt_mean = self.add_weight("mean", sizes, initializer="zeros", trainable=False)
            self.adapt_variance = self.add_weight("variance", sizes, initializer="ones", trainable=False)
            self.count = self.add_weight("count", (), "int64", trainable=False)
        else:
            moments = (np.broadcast_to(np.asarray(x), sizes) for x in self._given_moments.values())
            self.adapt_mean, self.adapt_variance = (tf.constant(x, self.dtype) for x in moments)
        self.built = True

    @property
    def mean(self) -> Any:
        return tf.reshape(self.adapt_mean, self._spread)

    @property
    def variance(self) -> Any:
        return tf.reshape(self.adapt_variance, self._spread)

    def adapt(self, data: Any, batch_size: int | None = None, steps: int | None = None) -> None:
        count, mean, squares = 0, np.zeros(()), np.zeros(())
        for batch in _parts(data, batch_size, steps):
            self._build_for(batch)
            values = np.asarray(batch, np.float64)
            size, shift = values.size // int(np.prod(self._spread)), values.mean(self._reduced) - mean
            count += size
            squares = squares + values.var(self._reduced) * size + shift**2 * size * (count - size) / count
            mean = mean + shift * size / count
        self.set_weights([mean, squares / count, count])

    def call(self, inputs: Tensors) -> Any:
        x, spread = as_floats(self, inputs), tf.maximum(tf.sqrt(self.variance), 1e-7)
        return self.mean + x * spread if self.invert else (x - self.mean) / spread


@op("Lookup", result=lambda layer, x: layer._result_spec(x), gradient=False)
def _looked_up(layer: Opaque, x: Input) -> Any:
    if not layer._has_vocabulary:
        raise tf.errors.FailedPreconditionError(
            None, None, f"Layer {layer.name!r} has no vocabulary yet: call its `adapt` or `set_vocabulary`."
        )
    return from_array(layer._encode(x._peek()))


def _decoded_text(content: bytes) -> str:
    """Keras writes in the system's encoding, which on Windows is seldom UTF-8."""
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content.decode("cp1252")


class _Vocabulary(Layer):
    max_tokens: int | None
    _special: tuple[Any, ...]
    _terms: tuple[Any, ...]
    _numbers: dict[Any, int]

    _has_vocabulary = False
    _unstored: ClassVar[tuple[str, ...]] = ("idf_weights", "encoding", "vocabulary_dtype")

    @hints("vocabulary_size", "has_input_vocabulary")
    def __init__(
        self, *, idf_weights: Any = None, encoding: str = "utf-8", vocabulary_size: int | None = None,
        has_input_vocabulary: bool | None = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        """The last two stand in stored configs, and follow from the vocabulary."""
        super().__init__(**kwargs)
        if idf_weights is not None:
            raise UnsupportedError(f"pangrad's {type(self).__name__} has no 'tf_idf' mode, and so no `idf_weights`.")
        self.encoding = encoding

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release's pickles lack two attributes."""
        vars(self).update({"encoding": "utf-8", "_has_vocabulary": state["_terms"] != state["_special"]} | state)

    def _start_with(self, vocabulary: Vocabulary) -> None:
        self.set_vocabulary(() if vocabulary is None else vocabulary)
        self._has_vocabulary = vocabulary is not None

    def _term(self, value: Any) -> Any:
        return value.decode(self.encoding, "surrogateescape") if isinstance(value, bytes) else str(value)

    def _is_reserved(self, term: Any) -> bool:
        return term in ("", *self._special)

    def set_vocabulary(self, vocabulary: Vocabulary) -> None:
        if isinstance(vocabulary, str | os.PathLike):
            with open(vocabulary, "rb") as file:
                vocabulary = file.read().removeprefix(codecs.BOM_UTF8).splitlines()
        terms = [self._term(x) for x in np.asarray(vocabulary, object)]
        terms = terms[len(self._special) :] if tuple(terms[: len(self._special)]) == self._special else terms
        if repeated := [term for term, count in Counter(terms).items() if count > 1]:
            raise ValueError(f"The vocabulary of {self.name!r} has repeated terms, such as {repeated[:5]}.")
        terms = [*self._special, *terms]
        if self.max_tokens and len(terms) > self.max_tokens:
            raise ValueError(f"The vocabulary of {self.name!r} has {len(terms)} terms, more than `max_tokens`.")
        self._keep(_terms=tuple(terms), _numbers={term: place for place, term in enumerate(terms)})
        self._has_vocabulary = True

    def save_assets(self, dir_path: Any) -> None:
        Path(dir_path, "vocabulary.txt").write_bytes("\n".join(map(str, self._terms)).encode(errors="surrogateescape"))

    def load_assets(self, dir_path: Any) -> None:
        """An adapted vocabulary, which Keras leaves out of the config. Windows ends its lines with CR LF."""
        if not self._has_vocabulary and (path := Path(dir_path, "vocabulary.txt")).is_file():
            self.set_vocabulary(_decoded_text(path.read_bytes()).replace("\r\n", "\n").split("\n"))

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[Any]:
        return list(self._terms[0 if include_special_tokens else len(self._special) :])

    def vocabulary_size(self) -> int:
        return len(self._terms)

    def _tokens(self, batch: Any) -> list[list[bytes]]:
        return [list(np.asarray(batch).flat)]

    def adapt(self, data: Any, batch_size: int | None = None, steps: int | None = None) -> None:
        counts = Counter(
            token for batch in _parts(data, batch_size, steps) for row in self._tokens(batch) for token in row
        )
        ranked = [
            x
            for x in sorted(counts, key=lambda x: (counts[x], x), reverse=True)
            if not self._is_reserved(self._term(x))
        ]
        self.set_vocabulary(ranked[: self.max_tokens and self.max_tokens - len(self._special)])

    def _option(self, name: str) -> Any:
        return self.get_vocabulary(False) or None if name == "vocabulary" else super()._option(name)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | ({} if self.encoding == "utf-8" else {"encoding": self.encoding})

    def _prepared(self, x: Any) -> Any:
        return x

    def call(self, inputs: Tensors) -> Any:
        return _looked_up(self, inputs)


class TextVectorization(_Vocabulary):
    """Turns texts into the numbers of their words, or into counts. `adapt` finds the vocabulary, unless it is given."""

    _unstored = ("idf_weights", "sparse", "ragged", "encoding")

    def __init__(
        self, max_tokens: int | None = None, standardize: Identifier = "lower_and_strip_punctuation",
        split: str | None = "whitespace", ngrams: int | Sequence[int] | None = None, output_mode: str = "int",
        output_sequence_length: int | None = None, pad_to_max_tokens: bool = False, vocabulary: Vocabulary = None,
        idf_weights: Sequence[float] | None = None, sparse: bool = False, ragged: bool = False, encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:  # fmt: skip
        kwargs.setdefault("dtype", "string")
        super().__init__(idf_weights=idf_weights, encoding=encoding, **kwargs)
        if sparse or ragged:
            raise UnsupportedError("pangrad's TextVectorization gives dense results, not sparse or ragged ones.")
        if standardize is not None and not callable(standardize):
            standardize = one_of(standardize, "standardize", *_STANDARDIZATIONS)
        self.max_tokens, self.standardize, self.ngrams = max_tokens, standardize, ngrams
        self.split = split and one_of(split, "split", "whitespace", "character")
        self.output_mode = one_of(output_mode, "output_mode", "int", "multi_hot", "binary", "count")
        self.output_sequence_length, self.pad_to_max_tokens = output_sequence_length, pad_to_max_tokens
        self._special = ("", "[UNK]") if output_mode == "int" else ("[UNK]",)
        self._start_with(vocabulary)

    def save_assets(self, dir_path: Any) -> None:
        """Keras has a layer inside this one, which wants the file too."""
        for folder in (Path(dir_path), Path(dir_path, "_lookup_layer")):
            folder.mkdir(exist_ok=True)
            super().save_assets(folder)

    @classmethod
    def from_config(cls, config: Any) -> Any:
        standardize = config.get("standardize", _STANDARDIZATIONS[0])
        if standardize not in _STANDARDIZATIONS:  # the name of a function of the user's
            standardize = _configs.restored(standardize, {}, None, "`standardize` function")
        return cls(**config | {"standardize": standardize})

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        if callable(self.standardize):
            name = config["standardize"]
            config["standardize"] = {
                "module": "builtins",
                "class_name": "function",
                "config": name,
                "registered_name": "function",
            }
        return config

    def _cut(self, text: bytes) -> list[bytes]:
        steps = self.standardize if isinstance(self.standardize, str) else ""
        text = text.lower() if "lower" in steps else text
        text = text.translate(None, string.punctuation.encode()) if "strip_punctuation" in steps else text
        words = (
            [x.encode() for x in text.decode(errors="replace")]
            if self.split == "character"
            else text.split()
            if self.split
            else [text]
        )
        lengths = range(1, (self.ngrams or 1) + 1) if not isinstance(self.ngrams, Sequence) else self.ngrams
        return [
            b" ".join(words[start : start + length]) for length in lengths for start in range(len(words) - length + 1)
        ]

    def _standardized(self, x: Any) -> Any:
        return self.standardize(x) if callable(self.standardize) else x

    def _tokens(self, batch: Any) -> list[list[bytes]]:
        return [self._cut(text) for text in np.asarray(self._standardized(batch)).flat]

    def _width(self) -> int | None:
        if self.output_mode == "int":
            return self.output_sequence_length
        return self.max_tokens if self.pad_to_max_tokens else len(self._terms)

    def _takes_tokens(self) -> bool:
        return not self.split and not self.ngrams

    def _result_spec(self, x: Any) -> Any:
        sizes, dtype = x.shape.sizes, "int64" if self.output_mode == "int" else "float32"
        if not self._takes_tokens():
            return tf.TensorSpec((*sizes[:1], self._width()), dtype)
        return tf.TensorSpec((*sizes[:-1], self._width()) if self._width() else sizes, dtype)

    def _encode(self, texts: np.ndarray) -> np.ndarray:
        unknown = len(self._special) - 1
        empty = 0 if self.output_mode == "int" else -1  # the mask, for which vectors have no place
        rows = [
            [self._numbers.get(self._term(token), unknown) if token else empty for token in self._cut(text)]
            for text in texts.flat
        ]
        outer = texts.shape[:1]
        if self._takes_tokens():  # the last axis is that of one sample's tokens
            numbers = np.array(rows, np.int64).reshape(texts.shape)
            if not self._width():
                return numbers
            rows, outer = numbers.reshape(-1, *texts.shape[-1:] or (1,)).tolist(), texts.shape[:-1]
        width = self._width() or max(map(len, rows), default=0)
        if self.output_mode == "int":
            encoded = np.array([(row + [0] * width)[:width] for row in rows], np.int64)
        else:
            kept = ([number for number in row if number >= 0] for row in rows)
            encoded = np.array([np.bincount(np.array(row, int), minlength=width) for row in kept], np.float32)
            encoded = encoded if self.output_mode == "count" else np.sign(encoded)
        return encoded.reshape(*outer, width)

    def call(self, inputs: Tensors) -> Any:
        return _looked_up(self, self._standardized(tf.convert_to_tensor(inputs)))
