"""Loops over time, and connectionist temporal classification."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Tensors,
)
from pangrad.dialects.tensorflow.keras._samples import weighted
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.dialects.tensorflow.keras.layers._recurrent import step_through, swapped
from pangrad.dialects.tensorflow.sparse._sequences import beam_search


@public(hints=("unroll", "input_length"))
def rnn(
    step_function: Callable[[Tensors, Sequence[Tensor]], tuple[Tensors, Tensors]], inputs: AnyTensor,
    initial_states: Sequence[AnyTensor], go_backwards: bool = False, mask: AnyTensor = None,
    constants: Sequence[AnyTensor] | None = None, unroll: bool = False, input_length: int | None = None,
    time_major: bool = False, zero_output_for_mask: bool = False, return_all_outputs: bool = True,
) -> tuple[Tensor, Tensor, list[Tensor]]:  # fmt: skip
    """Run `output, states = step_function(x, states + constants)` along time.

    Gives the last output, all outputs, and the last states.
    """

    def ordered(x: Tensor) -> Tensor:
        x = swapped(x) if time_major else x
        return tf.reverse(x, [1]) if go_backwards else x

    def step(x: Tensor, states: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        output, new = step_function(x, (*states, *(constants or ())))
        return output, nest.flatten(new)

    if mask is not None:
        mask = tf.cast(mask, "bool")
        mask = ordered(mask[..., 0] if mask.shape.rank == 3 else mask)
    first = [tf.convert_to_tensor(x) for x in initial_states]
    outputs, states = step_through(step, ordered(tf.convert_to_tensor(inputs)), first, mask)
    outputs = weighted(outputs, mask) if zero_output_for_mask else outputs
    kept = outputs if return_all_outputs else outputs[:, -1:]
    return outputs[:, -1], swapped(kept) if time_major else kept, states


def _scores(y_pred: AnyTensor) -> tf.Tensor:
    return tf.math.log(tf.transpose(y_pred, [1, 0, 2]) + Settings.epsilon)


@public
def ctc_label_dense_to_sparse(labels: AnyTensor, label_lengths: AnyTensor) -> tf.SparseTensor:
    """The first `label_lengths` labels of each row, as a sparse tensor."""
    places = tf.where(tf.sequence_mask(label_lengths, tf.shape(labels)[1]))
    return tf.SparseTensor(places, tf.gather_nd(labels, places), tf.shape(labels, tf.int64))


@public
def ctc_batch_cost(y_true: AnyTensor, y_pred: AnyTensor, input_length: AnyTensor, label_length: AnyTensor) -> tf.Tensor:
    """Each sample's CTC loss, as a column, from probabilities (batch, time, classes) whose last class is the blank."""
    times, lengths = (tf.cast(tf.squeeze(x, -1), "int32") for x in (input_length, label_length))
    return tf.nn.ctc_loss(tf.cast(y_true, "int32"), _scores(y_pred), lengths, times, blank_index=-1)[:, None]


@public
def ctc_decode(
    y_pred: AnyTensor, input_length: AnyTensor, greedy: bool = True, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[tf.Tensor], tf.Tensor]:
    """The best paths, each a matrix of labels that is padded with -1, and their scores."""
    scores, times = _scores(y_pred), tf.cast(input_length, "int32")
    paths, totals = (
        tf.nn.ctc_greedy_decoder(scores, times) if greedy else beam_search(scores, times, beam_width, top_paths, True)
    )
    sizes = tf.shape(y_pred, tf.int64)[:2]
    return [tf.sparse.to_dense(tf.SparseTensor(x.indices, x.values, sizes), -1) for x in paths], totals
