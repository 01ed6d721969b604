"""Layers that number categories, and that spread those numbers over vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import hashing
from pangrad.dialects.tensorflow.keras._composites import on_values, padded
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, LayerOptions, Tensors, Term
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras.layers._vocabulary import Vocabulary, _Vocabulary, output_mode_of

_VECTOR_MODES = ("one_hot", "multi_hot", "count")


def _spread(numbers: Tensor, width: int, mode: str, weights: AnyTensor = None) -> Tensor:
    """A negative number counts for nothing."""
    numbers, weights = padded(numbers, -1), padded(weights)
    if not numbers.shape.rank or (mode == "one_hot" and numbers.shape[-1] != 1):
        numbers = tf.expand_dims(numbers, -1)
    hot = tf.one_hot(numbers, width)
    if weights is not None:
        hot = hot * tf.expand_dims(tf.cast(weights, hot.dtype), -1)
    return tf.reduce_sum(hot, -2) if mode in ("count", "tf_idf") else tf.reduce_max(hot, -2)


class Encoding(Layer):
    """A layer that ends in numbers, and gives those as its `output_mode` says."""

    _casts_inputs = False

    def __init__(self, output_mode: str, sparse: bool, *, modes: Sequence[str], **kwargs: Unpack[LayerOptions]) -> None:
        output_mode, dtype = output_mode_of(output_mode, sparse, *modes), kwargs.get("dtype")
        if output_mode == "int" and not (isinstance(dtype, str | tf.DType) and str(dtype).count("int")):
            kwargs["dtype"] = "int64"
        super().__init__(**kwargs)
        self.output_mode, self.sparse = output_mode, sparse

    def _encoded(self, numbers: Tensor, width: int, weights: AnyTensor = None) -> AnyTensor:
        if self.output_mode == "int":
            return tf.cast(numbers, self.dtype)
        vectors = tf.cast(_spread(numbers, width, self.output_mode, weights), self.dtype or "float32")
        return tf.sparse.from_dense(vectors) if self.sparse else vectors


@op("CheckCategories", result=lambda layer, x: tf.TensorSpec(x.shape, x.dtype), gradient=False)
def _checked(layer: Opaque, x: Input) -> Tensor:
    values = x._peek()
    if values.size and not 0 <= values.min() <= values.max() < layer.num_tokens:
        found = f"{values.min()} to {values.max()}"
        raise tf.errors.InvalidArgumentError(
            None, None, f"{layer.name} takes values with 0 <= value < num_tokens={layer.num_tokens}, not {found}."
        )
    return tf.identity(x)


class CategoryEncoding(Encoding):
    """Turns numbers below `num_tokens` into "one_hot", "multi_hot" or "count" vectors."""

    def __init__(
        self, num_tokens: int | None = None, output_mode: str = "multi_hot", sparse: bool = False,
        **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(output_mode, sparse, modes=_VECTOR_MODES, **kwargs)
        if num_tokens is None:
            raise ValueError("CategoryEncoding needs `num_tokens`, the number of categories.")
        self.num_tokens = num_tokens

    def call(self, inputs: Tensors, count_weights: AnyTensor = None) -> tf.Tensor:
        if count_weights is not None and self.output_mode != "count":
            raise ValueError(f"`count_weights` needs the `output_mode` 'count', not {self.output_mode!r}.")
        numbers = on_values(lambda x: _checked(self, tf.cast(x, "int64")), inputs)
        return self._encoded(numbers, self.num_tokens, count_weights)


class _Lookup(_Vocabulary):
    """Numbers go to the mask, then to the unknown terms, then to the vocabulary. Vectors have no place for the mask."""

    _term_dtype: str

    def __init__(
        self, max_tokens: int | None, num_oov_indices: int, mask_token: Any, oov_token: Any,
        vocabulary: Vocabulary, invert: bool, output_mode: str, sparse: bool, pad_to_max_tokens: bool, *,
        idf_weights: AnyTensor, vocabulary_dtype: str | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        output_mode = output_mode_of(output_mode, sparse, "int", *(() if invert else (*_VECTOR_MODES, "tf_idf")))
        kwargs["dtype"] = "int64" if output_mode == "int" else "float32"
        super().__init__(**kwargs)
        if vocabulary_dtype not in (None, self._term_dtype):
            raise UnsupportedError(f"pangrad's {type(self).__name__} has terms of {self._term_dtype} only.")
        self.max_tokens, self.num_oov_indices, self.mask_token = max_tokens, num_oov_indices, mask_token
        self.oov_token = oov_token
        self.invert, self.sparse, self.pad_to_max_tokens = invert, sparse, pad_to_max_tokens
        self.output_mode = output_mode
        self._first_unknown = int(mask_token is not None and output_mode == "int")
        self._special = (mask_token,) * self._first_unknown + (self.oov_token,) * num_oov_indices
        self._start_with(vocabulary, idf_weights)

    def _is_reserved(self, term: Term | None) -> bool:
        return term in (self.mask_token, self.oov_token)

    def _result_spec(self, x: Tensor) -> tf.TensorSpec:
        return tf.TensorSpec(x.shape, self._term_dtype if self.invert else "int64")

    def _number(self, term: Any) -> int:
        if term == self.mask_token:
            return self._first_unknown - 1
        if term in self._numbers and term != self.oov_token:
            return self._numbers[term]
        if not self.num_oov_indices:
            message = f"{term!r} is not in the vocabulary of {self.name}. Set `num_oov_indices=1` to allow that."
            raise tf.errors.InvalidArgumentError(None, None, message)
        if self.num_oov_indices == 1:
            return self._first_unknown
        code = hashing.fingerprint(term.encode(self.encoding, "surrogateescape")) if isinstance(term, str) else term
        return self._first_unknown + int(code) % self.num_oov_indices

    def _encode(self, values: np.ndarray) -> np.ndarray:
        if self.invert:
            terms = np.array([*self._terms, self.oov_token], object if self._term_dtype == "string" else np.int64)
            return terms[np.where((values >= 0) & (values < len(self._terms)), values, -1)]
        return np.array([self._number(self._term(x)) for x in values.flat], np.int64).reshape(values.shape)

    def call(self, inputs: Tensors) -> tf.Tensor:
        numbers = super().call(inputs)
        if self.output_mode == "int":
            return numbers
        return self._weighed(_spread(numbers, self._vector_width(), self.output_mode))


class StringLookup(_Lookup):
    """Numbers strings by a vocabulary, given or found by `adapt`; with `invert`, it gives the strings back."""

    _term_dtype = "string"

    def __init__(
        self, max_tokens: int | None = None, num_oov_indices: int = 1, mask_token: str | None = None,
        oov_token: str = "[UNK]", vocabulary: Vocabulary = None, idf_weights: Sequence[float] | None = None,
        encoding: str = "utf-8", invert: bool = False, output_mode: str = "int", sparse: bool = False,
        pad_to_max_tokens: bool = False, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(
            max_tokens, num_oov_indices, mask_token, oov_token, vocabulary, invert, output_mode, sparse,
            pad_to_max_tokens, idf_weights=idf_weights, encoding=encoding, **kwargs,
        )  # fmt: skip


class IntegerLookup(_Lookup):
    """Numbers any integers by a vocabulary, given or found by `adapt`; with `invert`, it gives them back."""

    _term_dtype = "int64"

    def __init__(
        self, max_tokens: int | None = None, num_oov_indices: int = 1, mask_token: int | None = None,
        oov_token: int = -1, vocabulary: Vocabulary = None, vocabulary_dtype: str = "int64",
        idf_weights: Sequence[float] | None = None, invert: bool = False, output_mode: str = "int",
        sparse: bool = False, pad_to_max_tokens: bool = False, **kwargs: Any,
    ) -> None:  # fmt: skip
        super().__init__(
            max_tokens, num_oov_indices, mask_token, oov_token, vocabulary, invert, output_mode, sparse,
            pad_to_max_tokens, vocabulary_dtype=vocabulary_dtype, idf_weights=idf_weights, **kwargs,
        )  # fmt: skip

    def _term(self, value: Term | bytes) -> int:
        return int(value)
