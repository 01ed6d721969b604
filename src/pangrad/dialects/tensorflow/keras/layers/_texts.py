"""From texts to the numbers of their words."""

from __future__ import annotations

import string
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras import _configs
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._composites import as_tensor, is_ragged
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Config,
    Identifier,
    Options,
    PathLike,
    Tensors,
)
from pangrad.dialects.tensorflow.keras.layers._categories import StringLookup
from pangrad.dialects.tensorflow.keras.layers._vocabulary import Vocabulary, _looked_up, _Vocabulary, output_mode_of

_STANDARDIZATIONS = ("lower_and_strip_punctuation", "lower", "strip_punctuation")
_SPLITS = ("whitespace", "character")


class TextVectorization(_Vocabulary):
    """Turns texts into the numbers of their words, or into counts. `adapt` finds the vocabulary, unless it is given."""

    _unstored = ("idf_weights", "encoding")
    _stored_again_in = ("_lookup_layer/",)  # Keras has a layer inside this one, which wants the same
    ragged = False  # for older pickles

    def __init__(
        self, max_tokens: int | None = None, standardize: Identifier = "lower_and_strip_punctuation",
        split: Identifier = "whitespace", ngrams: int | Sequence[int] | None = None, output_mode: str | None = "int",
        output_sequence_length: int | None = None, pad_to_max_tokens: bool = False, vocabulary: Vocabulary = None,
        idf_weights: Sequence[float] | None = None, sparse: bool = False, ragged: bool = False, encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:  # fmt: skip
        kwargs.setdefault("dtype", "string")
        super().__init__(encoding=encoding, **kwargs)
        if ragged and (output_mode != "int" or output_sequence_length is not None):
            raise ValueError("`ragged` needs the `output_mode` 'int', and no `output_sequence_length`.")
        if standardize is not None and not callable(standardize):
            standardize = one_of(standardize, "standardize", *_STANDARDIZATIONS)
        self.max_tokens, self.standardize, self.ngrams = max_tokens, standardize, ngrams
        self.split = split if split is None or callable(split) else one_of(split, "split", *_SPLITS)
        self.output_mode = output_mode and output_mode_of(output_mode, sparse, "int", "multi_hot", "count", "tf_idf")
        self.sparse, self.ragged = sparse, ragged
        self.output_sequence_length, self.pad_to_max_tokens = output_sequence_length, pad_to_max_tokens
        self._special = ("", "[UNK]") if output_mode in ("int", None) else ("[UNK]",)
        self._start_with(vocabulary, idf_weights)

    def save_assets(self, dir_path: PathLike) -> None:
        for folder in (Path(dir_path), Path(dir_path, *self._stored_again_in)):
            folder.mkdir(exist_ok=True)
            super().save_assets(folder)

    @classmethod
    def from_config(cls, config: Config) -> Self:
        functions = {
            name: _configs.restored(config[name], {}, None, f"`{name}` function")
            for name, built_in in (("standardize", _STANDARDIZATIONS), ("split", _SPLITS))
            if name in config and config[name] not in built_in
        }
        return cls(**dict(config) | functions)

    def get_config(self) -> Options:
        config = super().get_config()
        return config | {
            name: {
                "module": "builtins",
                "class_name": "function",
                "config": config[name],
                "registered_name": "function",
            }
            for name, step in (("standardize", self.standardize), ("split", self.split))
            if callable(step)
        }

    def _lengths(self) -> Sequence[int]:
        return self.ngrams if isinstance(self.ngrams, Sequence) else range(1, (self.ngrams or 1) + 1)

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
        lengths = self._lengths()
        return [
            b" ".join(words[start : start + length]) for length in lengths for start in range(len(words) - length + 1)
        ]

    def _standardized(self, x: Tensor) -> Tensor:
        return self.standardize(x) if callable(self.standardize) else x

    def _tokens(self, batch: AnyTensor) -> list[list[bytes]]:
        if self._needs_ops(batch):
            return super()._tokens(self._cut_by_ops(batch))
        texts = np.asarray(self._standardized(batch))
        documents = texts.reshape(len(texts) if texts.ndim else 1, -1)
        return [[token for text in document for token in self._cut(text)] for document in documents]

    def _width(self) -> int | None:
        if self.output_mode == "int":
            return self.output_sequence_length
        return self._vector_width()

    def _takes_tokens(self) -> bool:
        return not self.split and not self.ngrams

    def _result_spec(self, x: Tensor) -> tf.TensorSpec:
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
            encoded = encoded if self.output_mode in ("count", "tf_idf") else np.sign(encoded)
        return encoded.reshape(*outer, width)

    def _needs_ops(self, texts: Tensor) -> bool:
        """One op does all the steps for dense texts and results, but it can't show the tokens to anyone."""
        return callable(self.split) or self.ragged or self.output_mode is None or is_ragged(texts)

    def _cut_by_ops(self, texts: AnyTensor) -> AnyTensor:
        steps, x = self.standardize if isinstance(self.standardize, str) else "", self._standardized(texts)
        x = tf.strings.lower(x) if "lower" in steps else x
        x = tf.strings.regex_replace(x, "[[:punct:]]", "") if "strip_punctuation" in steps else x
        if self.split:
            x = tf.squeeze(x, -1) if x.shape.rank > 1 else x
            cuts = {"whitespace": tf.strings.split, "character": lambda x: tf.strings.unicode_split(x, "UTF-8")}
            x = (cuts[self.split] if isinstance(self.split, str) else self.split)(x)
        return tf.strings.ngrams(x, list(self._lengths())) if self.ngrams else x

    def _lookup(self) -> StringLookup:
        if vars(self).get("_looked_up_terms") is not self._terms:
            mode = "count" if self.output_mode == "tf_idf" else self.output_mode
            lookup = StringLookup(
                self.max_tokens, mask_token="", vocabulary=self.get_vocabulary(False), encoding=self.encoding,
                output_mode=mode, pad_to_max_tokens=self.pad_to_max_tokens, name=self.name,
            )  # fmt: skip
            lookup._has_vocabulary = self._has_vocabulary
            self._keep(_looked_up_terms=self._terms, _terms_lookup=lookup)
        return vars(self)["_terms_lookup"]

    def call(self, inputs: Tensors) -> AnyTensor:
        texts = as_tensor(inputs)
        if not self._needs_ops(texts):
            return self._weighed(_looked_up(self, self._standardized(texts)))
        tokens = self._cut_by_ops(texts)
        if self.output_mode is None:
            return tokens
        numbers = self._lookup().call(tokens)
        if self.output_mode != "int" or self.ragged:
            return self._weighed(numbers)
        rows: Any = (
            numbers
            if is_ragged(numbers)
            else tf.RaggedTensor.from_tensor(tf.reshape(numbers, [-1, tf.shape(numbers)[-1]]))
        )
        result = rows.to_tensor(0, shape=[*[None] * (rows.shape.rank - 1), self.output_sequence_length])
        return result[0] if numbers.shape.rank == 1 else result
