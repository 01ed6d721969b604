"""What the layers with a vocabulary share."""

from __future__ import annotations

import codecs
import itertools
import os
from collections import Counter
from collections.abc import Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow.keras import _configs
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._composites import (
    is_composite,
    is_ragged,
    on_values,
)
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Data, LayerOptions, Options, PathLike, Tensors, Term
from pangrad.dialects.tensorflow.keras._sessions import batch_get_value, batch_set_value, track
from pangrad.dialects.tensorflow.keras.layers._learning import PreprocessingLayer, parts_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Vocabulary = Sequence[str] | Sequence[int] | PathLike | Any  # the terms, or a file with one in each line


@op("Lookup", result=lambda layer, x: layer._result_spec(x), gradient=False)
def _looked_up(layer: Opaque, x: Input) -> Tensor:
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


class _Vocabulary(PreprocessingLayer):
    max_tokens: int | None
    _special: tuple[Term, ...]
    _terms: tuple[Term, ...]
    _numbers: dict[Term, int]

    output_mode: Any
    pad_to_max_tokens: bool

    _has_vocabulary = sparse = False
    idf_weights: Any = None  # a variable with a weight for each term, in the mode "tf_idf"
    _unstored: ClassVar[tuple[str, ...]] = ("idf_weights", "encoding", "vocabulary_dtype")

    @hints("vocabulary_size", "has_input_vocabulary")
    def __init__(
        self, *, encoding: str = "utf-8", vocabulary_size: int | None = None,
        has_input_vocabulary: bool | None = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        """The last two stand in stored configs, and follow from the vocabulary."""
        super().__init__(**kwargs)
        self.encoding = encoding

    def __setstate__(self, state: Options) -> None:
        """The first release's pickles lack two attributes."""
        vars(self).update({"encoding": "utf-8", "_has_vocabulary": state["_terms"] != state["_special"]} | state)

    def _start_with(self, vocabulary: Vocabulary, idf_weights: AnyTensor) -> None:
        if self.output_mode == "tf_idf":
            self.idf_weights = track(tf.Variable(np.zeros(len(self._special), np.float32), False, shape=[None]))
        if vocabulary is None:
            self._set_terms(())
        else:
            self.set_vocabulary(vocabulary, idf_weights)
        self._has_vocabulary = vocabulary is not None

    def _term(self, value: Term | bytes) -> Term:
        return value.decode(self.encoding, "surrogateescape") if isinstance(value, bytes) else str(value)

    def _is_reserved(self, term: Term) -> bool:
        return term in ("", *self._special)

    def set_vocabulary(self, vocabulary: Vocabulary, idf_weights: AnyTensor = None) -> None:
        """Take these terms, or the lines of this file. The mode "tf_idf" needs a weight for each."""
        if (idf_weights is None) == (self.output_mode == "tf_idf"):
            raise ValueError(
                f"`idf_weights` goes with the `output_mode` 'tf_idf', and {self.name} has {self.output_mode!r}."
            )
        if idf_weights is not None and (given := np.asarray(idf_weights).shape) != np.asarray(vocabulary).shape:
            raise ValueError(f"Each term needs one of the `idf_weights`, whose shape is {given}.")
        self._set_terms(vocabulary)
        if idf_weights is not None:
            self._set_idf(np.asarray(idf_weights, np.float32))

    def _set_idf(self, weights: np.ndarray) -> None:
        """Unknown terms get the mean, unless they have their own."""
        weights = np.pad(weights, (len(self._terms) - len(weights), 0), constant_values=weights.mean())
        batch_set_value([(self.idf_weights, np.pad(weights, (0, self._vector_width() - len(weights))))])

    def _vector_width(self) -> int:
        return self.max_tokens if self.pad_to_max_tokens and self.max_tokens else len(self._terms)

    def _weighed(self, counts: Tensor) -> AnyTensor:
        """Vectors as they are to be given: with the terms' weights, and sparse, if those were asked for."""
        if self.idf_weights is not None and self._has_vocabulary:
            counts = counts * tf.reshape(self.idf_weights, [self._vector_width()])
        return tf.sparse.from_dense(counts) if self.sparse else counts

    def get_weights(self) -> list[np.ndarray]:
        """As in Keras, an adapted vocabulary is among them, and with "tf_idf" a count of documents, which is spent."""
        if self._has_vocabulary and not self.is_adapted:
            return super().get_weights()
        terms = [
            x.encode(self.encoding, "surrogateescape") if isinstance(x, str) else x for x in self.get_vocabulary(False)
        ]
        learned = np.array(terms, np.int64 if terms and isinstance(terms[0], int) else object)
        return [*super().get_weights(), learned, *([np.zeros((), np.int64)] if self.idf_weights is not None else [])]

    def set_weights(self, weights: Sequence[ArrayLike]) -> None:
        count = len(self.weights)
        if len(weights) == 2 * count + 1:
            self._set_terms(weights[count])
            weights, self.is_adapted = weights[:count], True
        super().set_weights(weights)

    def save_own_variables(self, store: MutableMapping[str, np.ndarray]) -> None:
        if self.idf_weights is not None:
            store["idf_weights"] = batch_get_value([self.idf_weights])[0]

    def load_own_variables(self, store: Mapping[str, np.ndarray]) -> None:
        if self.idf_weights is not None:
            batch_set_value([(self.idf_weights, store["idf_weights"])])

    def _set_terms(self, vocabulary: Vocabulary) -> None:
        if isinstance(vocabulary, str | os.PathLike):
            if _configs.reads_file.get() and not _configs.may_run_stored_code.get():
                raise ValueError(
                    f"Layer {self.name!r} wants to read the file {vocabulary!r} on this machine. "
                    "If you trust the model, pass `safe_mode=False` to the function that loads it."
                )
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

    def save_assets(self, dir_path: PathLike) -> None:
        Path(dir_path, "vocabulary.txt").write_bytes("\n".join(map(str, self._terms)).encode(errors="surrogateescape"))

    def load_assets(self, dir_path: PathLike) -> None:
        """An adapted vocabulary, which Keras leaves out of the config. Windows ends its lines with CR LF."""
        if not self._has_vocabulary and (path := Path(dir_path, "vocabulary.txt")).is_file():
            self._set_terms(_decoded_text(path.read_bytes()).replace("\r\n", "\n").split("\n"))

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[Term]:
        return list(self._terms[0 if include_special_tokens else len(self._special) :])

    def vocabulary_size(self) -> int:
        return len(self._terms)

    def _tokens(self, batch: Tensors) -> list[list[bytes]]:
        """Those of each document."""
        if is_composite(batch):
            rows = batch if is_ragged(batch) else tf.RaggedTensor.from_sparse(batch)
            return [nest.flatten(row) for row in rows.to_list()]
        values = np.asarray(batch)
        return list(values.reshape(len(values) if values.ndim > 1 else 1, -1).tolist())

    def adapt(self, data: Data, batch_size: int | None = None, steps: int | None = None) -> None:
        counts, appearances, documents = Counter[Any](), Counter[Any](), 0
        for batch in parts_of(data, batch_size, steps):
            rows = self._tokens(batch)
            counts.update(itertools.chain.from_iterable(rows))
            if self.output_mode == "tf_idf":
                appearances.update(itertools.chain.from_iterable(map(set, rows)))
                documents += len(rows)
        ranked = sorted(counts, key=lambda x: (counts[x], x), reverse=True)
        ranked = [x for x in ranked if not self._is_reserved(self._term(x))]
        ranked = ranked[: self.max_tokens and self.max_tokens - len(self._special)]
        self._set_terms(ranked)
        if appearances:
            self._set_idf(np.log1p(documents / (1 + np.array([appearances[x] for x in ranked]))).astype(np.float32))
        self.is_adapted = True

    def _option(self, name: str) -> object:
        if name == "vocabulary":  # with weights, the special terms too, since they have theirs
            return self.get_vocabulary(self.idf_weights is not None) if self.get_vocabulary(False) else None
        return super()._option(name)

    def get_config(self) -> Options:
        config = super().get_config()
        if self.idf_weights is not None and config["vocabulary"]:
            config["idf_weights"] = batch_get_value([self.idf_weights])[0][: len(self._terms)].tolist()
        return config | ({} if self.encoding == "utf-8" else {"encoding": self.encoding})

    def _prepared(self, x: Tensors) -> Tensors:
        return x

    def call(self, inputs: Tensors) -> AnyTensor:
        return on_values(lambda x: _looked_up(self, x), inputs)


def output_mode_of(mode: str, sparse: bool, *choices: str) -> str:
    mode = one_of({"binary": "multi_hot", "tf-idf": "tf_idf"}.get(mode, mode), "output_mode", *choices)
    if sparse and mode == "int":
        raise ValueError("`sparse` is for the modes that give vectors, not for the `output_mode` 'int'.")
    return mode
