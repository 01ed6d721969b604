"""A cell that attends to memories."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Nested, TensorFunction, TensorLike
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1._spellings import either
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq import _mechanisms
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq._mechanisms import (
    AttentionMechanism,
    BahdanauAttention,
    BahdanauMonotonicAttention,
    LuongAttention,
    LuongMonotonicAttention,
    hardmax,
    monotonic_attention,
    safe_cumprod,
)
from pangrad.dialects.tensorflow.compat.v1.nn.rnn_cell import Cell, RNNCell

__all__ = [
    "AttentionMechanism", "AttentionWrapper", "AttentionWrapperState", "BahdanauAttention",
    "BahdanauMonotonicAttention", "LuongAttention", "LuongMonotonicAttention", "hardmax", "monotonic_attention",
    "safe_cumprod",
]  # fmt: skip

# Programs build their own mechanisms from these.
_BaseAttentionMechanism = _mechanisms.BaseAttentionMechanism
_BaseMonotonicAttentionMechanism = _mechanisms.BaseMonotonicAttentionMechanism
_bahdanau_score, _luong_score = _mechanisms.bahdanau_score, _mechanisms.luong_score


class AttentionWrapperState(NamedTuple):
    """The state of the wrapped cell, and what has been attended to. For several mechanisms, the last 3 are tuples."""

    cell_state: Nested
    attention: Nested
    time: Nested
    alignments: Nested
    alignment_history: Nested
    attention_state: Nested

    def clone(self, **kwargs: Nested) -> AttentionWrapperState:
        return self._replace(**kwargs)


def _compute_attention(
    attention_mechanism: Any, cell_output: Tensor, attention_state: Nested, attention_layer: TensorFunction | None
) -> tuple[Tensor, Tensor, Nested]:
    alignments, state = attention_mechanism(cell_output, state=attention_state)
    context = tf.matmul(alignments[:, None], attention_mechanism.values)[:, 0]
    return (
        context if attention_layer is None else attention_layer(tf.concat([cell_output, context], 1)),
        alignments,
        state,
    )


def _listed(x: Any) -> list[Any]:
    return list(x) if isinstance(x, list | tuple) else [x]


class AttentionWrapper(RNNCell):
    """A cell that is fed its last attention beside its inputs, and attends with its output as the query."""

    def __init__(
        self, cell: Cell, attention_mechanism: AttentionMechanism | Sequence[AttentionMechanism],
        attention_layer_size: int | Sequence[int] | None = None, alignment_history: bool = False,
        cell_input_fn: Callable[[Tensor, Tensor], Tensor] | None = None, output_attention: bool = True,
        initial_cell_state: Nested = None, name: str | None = None, attention_layer: Nested = None,
        attention_fn: Callable[..., Nested] | None = None, dtype: DTypeLike | None = None,
    ) -> None:  # fmt: skip
        super().__init__(name=name, dtype=dtype)
        self._is_multi = isinstance(attention_mechanism, list | tuple)
        self._cell, self._attention_mechanisms = cell, _listed(attention_mechanism)
        either(attention_layer_size=attention_layer_size, attention_layer=attention_layer)
        if attention_layer_size is not None:
            sizes = _listed(attention_layer_size)
            attention_layer = [v1.layers.Dense(size, use_bias=False, name="attention_layer") for size in sizes]
        self._attention_layers = None if attention_layer is None else _listed(attention_layer)
        widths = [int(mechanism.values.shape[-1]) for mechanism in self._attention_mechanisms]
        if self._attention_layers is not None:
            if len(self._attention_layers) != len(widths):
                raise ValueError(
                    f"There are {len(widths)} mechanisms, but {len(self._attention_layers)} attention layers."
                )
            widths = [
                getattr(layer, "units", None) or int(layer.compute_output_shape([None, cell.output_size + width])[-1])
                for layer, width in zip(self._attention_layers, widths, strict=True)
            ]
        self._attention_layer_size, self._attention_fn = sum(widths), attention_fn or _compute_attention
        self._cell_input_fn = cell_input_fn or (lambda inputs, attention: tf.concat([inputs, attention], -1))
        self._output_attention, self._alignment_history = output_attention, alignment_history
        self._initial_cell_state = initial_cell_state

    def _item_or_tuple(self, seq: Iterable[Nested]) -> Nested:
        items = tuple(seq)
        return items if self._is_multi else items[0]

    @property
    def output_size(self) -> Nested:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> AttentionWrapperState:
        sizes = [mechanism.alignments_size for mechanism in self._attention_mechanisms]
        return AttentionWrapperState(
            self._cell.state_size,
            self._attention_layer_size,
            tf.TensorShape([]),
            self._item_or_tuple(sizes),
            self._item_or_tuple(size if self._alignment_history else () for size in sizes),
            self._item_or_tuple(mechanism.state_size for mechanism in self._attention_mechanisms),
        )

    def zero_state(self, batch_size: TensorLike, dtype: DTypeLike) -> AttentionWrapperState:
        mechanisms, start = self._attention_mechanisms, self._initial_cell_state
        alignments = [mechanism.initial_alignments(batch_size, dtype) for mechanism in mechanisms]
        histories = [
            tf.TensorArray(dtype, 0, True, element_shape=x.shape) if self._alignment_history else () for x in alignments
        ]
        return AttentionWrapperState(
            self._cell.zero_state(batch_size, dtype) if start is None else start,
            tf.zeros([batch_size, self._attention_layer_size], dtype),
            tf.zeros([], tf.int32),
            self._item_or_tuple(alignments),
            self._item_or_tuple(histories),
            self._item_or_tuple(mechanism.initial_state(batch_size, dtype) for mechanism in mechanisms),
        )

    def call(self, inputs: Tensor, state: AttentionWrapperState) -> tuple[Tensor, AttentionWrapperState]:
        if not isinstance(state, AttentionWrapperState):
            raise TypeError(
                f"Expected state to be instance of AttentionWrapperState. Received type {type(state)} instead."
            )
        output, cell_state = self._cell(self._cell_input_fn(inputs, state.attention), state.cell_state)
        states, histories = (x if self._is_multi else [x] for x in (state.attention_state, state.alignment_history))
        layers = self._attention_layers or [None] * len(states)
        each = zip(self._attention_mechanisms, states, layers, strict=True)
        attentions, alignments, states = zip(
            *[self._attention_fn(mechanism, output, own, layer) for mechanism, own, layer in each], strict=True
        )
        if self._alignment_history:
            histories = [history.write(state.time, x) for history, x in zip(histories, alignments, strict=True)]
        attention, rest = tf.concat(attentions, 1), map(self._item_or_tuple, (alignments, histories, states))
        return attention if self._output_attention else output, AttentionWrapperState(
            cell_state, attention, state.time + 1, *rest
        )
