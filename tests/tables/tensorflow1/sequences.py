"""Contrib's cells, decoders, attention and conditional random fields."""

import tensorflow as tf
from tensorflow.contrib import crf, rnn, seq2seq
from tensorflow.contrib import legacy_seq2seq as legacy


def waves(shape, dtype=tf.float32, partition_info=None):
    return tf.constant(np.sin(np.arange(1, 1 + np.prod(shape, dtype=int)) * 1.7).reshape(shape), dtype)


def built(function):
    """The result, with variables that start alike everywhere, and their names."""
    with tf.variable_scope("", initializer=waves):
        return function(), sorted((x.name, x.shape.as_list()) for x in tf.global_variables())


def over(cell, x):
    return built(lambda: tf.nn.dynamic_rnn(cell, x, [3, 2], dtype=tf.float32))


def decoded(helper, cell=None, **options):
    cell = cell or rnn.GRUCell(3)
    decoder = seq2seq.BasicDecoder(cell, helper, cell.zero_state(2, tf.float32), tf.layers.Dense(4, name="logits"))
    outputs, state, lengths = seq2seq.dynamic_decode(decoder, **options)
    return outputs, [x.stack() if isinstance(x, tf.TensorArray) else x for x in tf.nest.flatten(state)], lengths


def attended(mechanisms, x, **options):
    return built(lambda: decoded(seq2seq.TrainingHelper(x, [3, 2]), seq2seq.AttentionWrapper(rnn.GRUCell(3), mechanisms(), **options)))


def searched(memory, table, end, **options):
    tiled, lengths = seq2seq.tile_batch((memory, tf.constant([4, 2])), 3)
    cell = seq2seq.AttentionWrapper(rnn.LSTMCell(3), seq2seq.LuongAttention(3, tiled, lengths), 3, True)
    decoder = seq2seq.BeamSearchDecoder(cell, table * 3, tf.placeholder_with_default([1, 2], [None]), end, cell.zero_state(6, tf.float32), 3, tf.layers.Dense(5), **options)
    outputs, state, lengths = seq2seq.dynamic_decode(decoder, maximum_iterations=5)
    return outputs, state.log_probs, state.lengths, state.cell_state.alignment_history, lengths


def looping(x):
    def loop(time, output, state, own):
        return time >= [3, 2], tf.gather(x, tf.minimum(time, 2)), tf.zeros([2, 3]) if state is None else state, output, None

    emitted, state, _ = tf.nn.raw_rnn(rnn.GRUCell(3), loop)
    return emitted.stack(), state


def translating(x, y):
    return legacy.embedding_attention_seq2seq(x, y, rnn.MultiRNNCell([rnn.LSTMCell(2), rnn.GRUCell(3)]), 4, 5, 2)


over(rnn.LayerNormBasicLSTMCell(3, norm_gain=0.5), T(2, 3, 2))
over(rnn.LayerNormBasicLSTMCell(2, layer_norm=False), T(2, 3, 2))
over(rnn.NASCell(3, 2, True), T(2, 3, 2)), over(rnn.UGRNNCell(2), T(2, 3, 2))
over(rnn.GRUBlockCell(3), T(2, 3, 2)), over(rnn.DeviceWrapper(rnn.GRUBlockCellV2(2), "/cpu:0"), T(2, 3, 2))
over(rnn.IndRNNCell(3), T(2, 3, 2)), over(rnn.IndyLSTMCell(2), T(2, 3, 2))  # random
over(rnn.Conv1DLSTMCell(input_shape=[4, 2], output_channels=2, kernel_shape=[3]), T(2, 3, 4, 2))
over(rnn.HighwayWrapper(rnn.GRUCell(2), False), T(2, 3, 2)), over(rnn.InputProjectionWrapper(rnn.GRUCell(2), 3, tf.tanh), T(2, 3, 2))
over(rnn.AttentionCellWrapper(rnn.LSTMCell(3), 2, 4, 2), T(2, 3, 2))
built(lambda: rnn.TimeReversedFusedRNN(rnn.LSTMBlockFusedCell(3))(T(3, 2, 2), dtype=tf.float32, sequence_length=[3, 2]))
built(lambda: rnn.stack_bidirectional_rnn([rnn.GRUCell(2)], [rnn.GRUCell(1)], tf.unstack(T(3, 2, 2)), dtype=tf.float32)), rnn.transpose_batch_time(T(2, 3))
built(lambda: looping(T(3, 2, 2)))  # by value

built(lambda: decoded(seq2seq.TrainingHelper(T(3, 2, 2), [3, 1], True), impute_finished=True, output_time_major=True))  # by value
built(lambda: decoded(seq2seq.GreedyEmbeddingHelper(T(4, 2), [0, 1], 3), maximum_iterations=4))  # by value
built(lambda: decoded(seq2seq.SampleEmbeddingHelper(T(4, 2), [0, 1], 9, 1e-6), maximum_iterations=3))  # by value
built(lambda: decoded(seq2seq.ScheduledEmbeddingTrainingHelper(T(2, 3, 2), [3, 2], T(4, 2), 0.0)))  # by value
built(lambda: decoded(seq2seq.ScheduledOutputTrainingHelper(T(2, 3, 4), [3, 2], 1.0, auxiliary_inputs=T(2, 3, 1))))  # by value
attended(lambda: seq2seq.LuongAttention(3, T(2, 4, 2), [4, 2], True), T(2, 3, 2), attention_layer_size=2, alignment_history=True)  # by value
attended(lambda: [seq2seq.BahdanauAttention(2, T(2, 4, 2), [4, 2], True), seq2seq.BahdanauAttention(2, T(2, 3, 1))], T(2, 3, 2), attention_layer_size=[2, 1], output_attention=False)  # by value
attended(lambda: [seq2seq.BahdanauMonotonicAttention(2, T(2, 4, 2), [4, 3]), seq2seq.LuongMonotonicAttention(3, T(2, 4, 2), mode="recursive", score_bias_init=-1.0)], T(2, 3, 2))  # by value
seq2seq.hardmax(T(2, 3)), seq2seq.safe_cumprod(U(2, 3), 1), seq2seq.monotonic_attention(C([[0, 1, 0, 1]]), C([[0, 0, 1, 0]]), "hard")
built(lambda: searched(T(2, 4, 2), T(5, 2), 0))  # no gradient, by value
built(lambda: searched(T(2, 4, 2), T(5, 2), 4, length_penalty_weight=0.7, coverage_penalty_weight=0.2))  # no gradient, by value
seq2seq.gather_tree(J(5, 4, 2, 3), J(3, 4, 2, 3), [4, 2], 1)

built(lambda: legacy.basic_rnn_seq2seq([T(2, 2), T(2, 2)], [T(2, 3)], rnn.GRUCell(2))), built(lambda: legacy.tied_rnn_seq2seq([T(2, 2)], [T(2, 2)], rnn.GRUCell(2)))
built(lambda: legacy.embedding_rnn_seq2seq([J(4, 2), J(4, 2)], [J(5, 2), J(5, 2)], rnn.LSTMCell(2), 4, 5, 3, feed_previous=tf.constant(True)))
built(lambda: legacy.embedding_tied_rnn_seq2seq([J(4, 2)], [J(4, 2), J(4, 2)], rnn.GRUCell(2), 4, 3, None, (T(2, 4), T(4)), True))
built(lambda: legacy.embedding_rnn_decoder([J(4, 2), J(4, 2)], T(2, 4), rnn.GRUCell(4), 4, 3, feed_previous=True))
built(lambda: legacy.attention_decoder([T(2, 2), T(2, 2)], T(2, 3), T(2, 4, 2), rnn.GRUCell(3), 2, 2, initial_state_attention=True))
built(lambda: legacy.embedding_attention_decoder([J(3, 2), J(3, 2)], T(2, 3), T(2, 4, 2), rnn.GRUCell(3), 3, 2, feed_previous=True))
built(lambda: legacy.model_with_buckets([J(4, 2), J(4, 2)], [J(5, 2), J(5, 2)], [J(5, 2), J(5, 2)], [P(2), P(2)], [(1, 1), (2, 2)], translating))

built(lambda: crf.crf_log_likelihood(T(3, 4, 3), J(3, 3, 4), tf.constant([4, 1, 0]))[0]), crf.crf_log_norm(T(2, 1, 3), tf.constant([1, 1]), T(3, 3))
crf.crf_unary_score(J(3, 2, 4), [4, 2], T(2, 4, 3)), crf.crf_binary_score(J(3, 2, 4), [4, 2], T(3, 3)), crf.crf_sequence_score(T(2, 4, 3), J(3, 2, 4), [4, 2], T(3, 3))
crf.crf_multitag_sequence_score(T(1, 2, 3), tf.constant([[[True, False, True], [False, True, True]]]), tf.constant([2]), T(3, 3))  # no gradient
crf.crf_decode(T(4, 5, 3), T(3, 3), tf.constant([5, 3, 1, 0])), crf.viterbi_decode(np.sin(np.arange(12.0)).reshape(4, 3), np.cos(np.arange(9.0)).reshape(3, 3))
