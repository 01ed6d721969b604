"""The layers, sequences and control flow of `fluid`, recorded from release 1.8."""

from paddle import fluid
from paddle.fluid import layers as L
from paddle.fluid import nets


def weights():
    return sorted((x.name, list(x.shape)) for x in fluid.default_main_program().all_parameters())


def seq(x, offsets=(0, 2, 3, 6)):
    rows = L.lod_reset(free(x), target_lod=list(offsets))
    if hasattr(rows, "desc"):  # release 1.8 forgets that they are sequences now
        rows.desc.set_lod_level(1)
    return rows


def free(x):
    """With a number of rows that is unknown until the run."""
    rows = L.assign(x)
    if hasattr(rows, "desc"):
        rows.desc.set_shape([-1, *x.shape[1:]])
    return rows


def number(value, dtype="int64"):
    return L.fill_constant([1], dtype, value)


def powers(x):
    count, limit = number(0), number(3)
    array, going = L.array_write(x, count), L.less_than(count, limit)
    with L.While(going).block():
        longer = L.array_read(array, count) * x
        L.array_write(longer, L.increment(count), array)
        L.less_than(count, limit, cond=going)
    return L.array_read(array, limit), L.array_length(array), L.tensor_array_to_tensor(array, 0)[0]


def switched(x):
    rate = L.create_global_var([1], 0.0, "float32", True)
    with L.Switch() as switch:
        with switch.case(x < 1.0):
            L.assign(number(1, "float32"), rate)
        with switch.case(x < 3.0):
            L.assign(number(2, "float32"), rate)
        with switch.default():
            L.assign(number(3, "float32"), rate)
    return rate


def stepped(x):
    rnn = L.StaticRNN()
    with rnn.step():
        word = rnn.step_input(x)
        before = rnn.memory(shape=[-1, 2], batch_ref=word, init_value=0.5)
        hidden = L.fc([word, before], 2, act="tanh")
        rnn.update_memory(before, hidden)
        rnn.step_output(hidden)
    return rnn()


def ragged(x, **memory):
    rnn = L.DynamicRNN()
    with rnn.block():
        word, before = rnn.step_input(x), rnn.memory(**memory)
        hidden = L.fc([word, before], 2, act="tanh")
        rnn.update_memory(before, hidden)
        rnn.output(hidden)
    return rnn(), L.sequence_last_step(rnn())


def either(x):
    choice = L.IfElse(L.less_than(L.slice(x, [1], [0], [1]), L.fill_constant([4, 1], "float32", 0.5)))
    with choice.true_block():
        choice.output(choice.input(x) * 2.0)
    with choice.false_block():
        choice.output(L.tanh(choice.input(x)))
    return choice()


def boxes(x):
    corner, size = L.split(x, 2, -1)
    return L.concat([corner * 0.5, corner * 0.5 + size * 0.7], -1)


def detected(features, small):
    image = L.zeros([1, 1, 12, 12], "float32")
    codes, logits, priors, spread = L.multi_box_head([features, small], image, 12, 3, [[2.0], []], None, None, [4.0, 8.0], [7.0, []])
    return codes, logits, priors, spread


def beams(state):
    decoder = L.BeamSearchDecoder(L.GRUCell(3), 0, 1, 2, lambda x: fluid.embedding(x, [5, 3]), lambda x: L.fc(x, 5, 2) * 4.0)
    tokens, last, lengths = L.dynamic_decode(decoder, state, 3, return_length=True)
    return tokens, lengths, last.log_probs, last.lengths, L.BeamSearchDecoder.tile_beam_merge_with_batch(state, 2)


def doubled(x):
    out = L.create_tensor("float32")
    return L.py_func(lambda values: np.array(values) * 2, x, L.assign(x, out))


L.fc(T(2, 3, 2), 4, act="softmax"), L.fc([T(2, 3, 2), T(2, 3, 1)], 2, 2, bias_attr=False), L.fc(T(2, 3), 2, param_attr="w", name="n"), weights()
L.embedding(I(5, 3, 1), [5, 2]), fluid.embedding(I(5, 3, 1), [5, 2], padding_idx=-1), weights()
L.conv2d(T(1, 4, 5, 5), 2, 3, 2, 1, groups=2, act="leaky_relu"), L.conv2d(T(1, 4, 4, 2), 2, [2, 3], padding="SAME", data_format="NHWC"), L.conv3d(T(1, 1, 3, 3, 3), 2, 2), weights()
L.conv2d_transpose(T(1, 2, 3, 3), 2, [6, 6], 3, 1, 2), L.conv2d_transpose(T(1, 2, 3, 3), 1, 7, stride=2), weights()
L.batch_norm(T(3, 2, 2, 2), "relu"), L.batch_norm(T(4, 3), use_global_stats=True), weights()
L.layer_norm(T(2, 3, 2)), L.layer_norm(T(2, 3), False), L.group_norm(T(2, 4, 2, 2), 2, param_attr="g", bias_attr="b"), L.instance_norm(T(2, 2, 2, 2)), weights()
L.group_norm(T(2, 4, 2, 2), 2), weights()  # no gradient
L.prelu(T(2, 3), "all"), L.prelu(T(2, 3, 2, 2), "channel"), L.prelu(T(2, 3, 1, 2), "element"), L.bilinear_tensor_product(T(2, 3), T(2, 2), 2)
T(2) * L.create_parameter([2], "float32"), L.Print(C([1]), 1), weights()
nets.simple_img_conv_pool(T(1, 1, 6, 6), 2, 3, 2, 2, act="relu"), nets.img_conv_group(T(2, 1, 4, 4), [2, 2], 2, conv_act="tanh", conv_with_batchnorm=[True, False])
nets.glu(T(2, 4)), nets.scaled_dot_product_attention(T(2, 3, 4), T(2, 2, 4), T(2, 2, 4), 2), nets.scaled_dot_product_attention(T(2, 3, 4), T(2, 2, 4), T(2, 2, 4))
x = seq(T(6, 2)); [L.sequence_pool(x, kind) for kind in ("sum", "average", "sqrt", "max")], L.sequence_first_step(x), L.sequence_last_step(x)  # by value
x = seq(T(3, 2), [0, 2, 2, 3]); [L.sequence_pool(x, kind, pad_value=7.0) for kind in ("sum", "max", "last")]  # by value, no gradient
L.sequence_conv(seq(T(6, 2)), 3, act="tanh"), L.sequence_conv(seq(T(6, 2)), 2, 4), nets.sequence_conv_pool(seq(T(6, 2)), 2, 2), weights()  # by value
L.sequence_softmax(seq(T(6, 1))), L.sequence_reverse(seq(T(6, 2))), L.sequence_expand_as(T(3, 2), seq(I(2, 6, 1))), L.sequence_expand(T(3, 2), seq(I(2, 6, 1)))  # by value
L.sequence_expand(seq(T(4, 2), [0, 1, 3, 4]), seq(I(2, 6, 1))), L.sequence_concat([seq(T(6, 1)), seq(T(4, 1), [0, 1, 3, 4])])  # by value
L.sequence_last_step(L.sequence_reshape(seq(T(6, 4)), 2)), L.sequence_pad(seq(T(6, 2)), number(9, "float32"), 4), L.sequence_first_step(L.sequence_unpad(T(2, 3, 2), C([1, 3], "int64")))  # by value
L.sequence_first_step(L.lod_reset(free(T(6, 1)), seq(I(2, 6, 1))))  # by value
L.dynamic_lstm(seq(T(6, 8)), 8)[0], L.dynamic_lstm(seq(T(6, 8)), 8, free(T(3, 2)), free(T(3, 2)), use_peepholes=False, is_reverse=True)[0], weights()  # by value
L.dynamic_lstm(seq(T(6, 8)), 8, candidate_activation="relu", cell_activation="sigmoid", is_reverse=True)  # by value, no gradient
L.dynamic_gru(seq(T(6, 6)), 2), L.dynamic_gru(seq(T(6, 6)), 2, is_reverse=True, h_0=free(T(3, 2)), origin_mode=True), weights()  # by value
L.gru_unit(T(3, 6), T(3, 2), 6)[0], L.gru_unit(T(3, 6), T(3, 2), 6, origin_mode=True)[0], L.lstm_unit(T(3, 4), T(3, 2), T(3, 2), 0.5), weights()
L.gru_unit(T(3, 6), T(3, 2), 6)  # no gradient
x = seq(T(6, 3)); L.linear_chain_crf(x, seq(I(3, 6, 1)), fluid.ParamAttr("t")), L.crf_decoding(x, fluid.ParamAttr("t")), L.crf_decoding(x, fluid.ParamAttr("t"), seq(I(3, 6, 1)))  # by value
x = T(2, 4, 3); n = C([[4], [2]], "int64"); L.linear_chain_crf(x, I(3, 2, 4, 1), fluid.ParamAttr("t"), n), L.crf_decoding(x, fluid.ParamAttr("t"), length=n)  # by value
L.rnn(L.GRUCell(2), T(2, 3, 4), sequence_length=C([3, 1], "int64"), is_reverse=True), L.rnn(L.LSTMCell(2), T(3, 2, 4), time_major=True)  # by value
stepped(T(3, 2, 4))  # by value
ragged(seq(T(6, 3)), shape=[2], value=0.5), ragged(seq(T(6, 3)), init=free(T(3, 2)), need_reorder=True), ragged(seq(T(6, 3)), init=free(T(3, 2)))  # by value, no gradient
beams(free(T(2, 3)))  # by value, no gradient
powers(T(2)), switched(C([2])), switched(C([5])), L.array_length(L.create_array("float32"))  # by value, no gradient
x = T(3); L.cond(L.reduce_sum(x) > 0.0, lambda: x * 2, lambda: L.exp(x)), L.cond(L.reduce_sum(x) < 0.0, lambda: x * 2, lambda: L.exp(x))
x = C([2]); L.case([(x < 1.0, lambda: x + 1), (x < 3.0, lambda: x + 2)], lambda: x), L.switch_case(number(3, "int32"), {1: lambda: x, 2: lambda: x * 4})
L.while_loop(lambda n, x: n < 3, lambda n, x: (n + 1, x * 2), [number(0), C([1, 2])])
doubled(C([1, 2]))  # eager, by value
either(T(4, 2)), L.is_empty(T(2))  # by value
L.prior_box(T(1, 1, 2, 3), T(1, 1, 8, 9), [2.0], [3.0], [2.0]), L.box_coder(boxes(U(3, 4)), U(3, 4), boxes(U(2, 4))), L.iou_similarity(boxes(U(2, 4)), boxes(U(3, 4)), False)  # no gradient
L.yolo_box(T(1, 7, 2, 2), C([[20, 30]], "int32"), [4, 6], 2, 0.3, 8)  # no gradient
L.yolov3_loss(T(1, 7, 2, 2), C([[[0.3, 0.6, 0.2, 0.4]]]), C([[1]], "int32"), [4, 6], [0], 2, 0.7, 8)  # by value
L.multiclass_nms(boxes(U(2, 6, 4)), U(2, 3, 6), 0.3, 4, 3), L.multiclass_nms(boxes(U(1, 2, 4)), U(1, 2, 2), 0.95, -1, -1)  # by value, no gradient
L.detection_output(T(2, 6, 4), T(2, 6, 3), boxes(U(6, 4)), U(6, 4) * 0.2, score_threshold=0.3)  # by value, no gradient
detected(T(2, 2, 2, 2), T(2, 2, 1, 1))
L.ssd_loss(free(T(2, 12, 4)), free(T(2, 12, 3)), seq(boxes(C([[0.1, 0.2, 0.5, 0.6], [0.8, 0.7, 0.4, 0.3], [0.5, 0.5, 0.5, 0.6]])), (0, 2, 3)), seq(C([[1], [2], [2]], "int32"), (0, 2, 3)), boxes(L.sigmoid(L.reshape(L.sin(L.range(0, 48, 1, "float32")), [12, 4]))), L.fill_constant([12, 4], "float32", 0.2), neg_pos_ratio=1.5)  # by value
x = T(2, 1, 6, 6); rois = seq(C([[0, 0, 4, 3], [1, 2.4, 5, 5], [2, 1, 5, 4]]), (0, 1, 3)); L.roi_pool(x, rois, 2, 1), L.roi_align(x, rois, 1, 2, 0.9, 2)  # by value
# L.beam_search, L.beam_search_decode: tests/conformance/paddle/fluid_beam_search.py
L.im2sequence(T(2, 2, 3, 4), [2, 3], [1, 2], [1, 0, 0, 1])  # by value, no gradient
L.warpctc(seq(T(7, 4), (0, 4, 7)), seq(C([[1], [0], [2]], "int32"), (0, 2, 3)), 3, True)  # by value
L.warpctc(T(4, 2, 3), C([[1, 2], [2, 0]], "int32"), 0, False, C([4, 3], "int64"), C([2, 1], "int64"))  # by value
x = L.ctc_greedy_decoder(seq(T(9, 3), (0, 5, 9)), 2); x, L.edit_distance(x, seq(I(2, 5, 1), (0, 2, 5)))  # by value, no gradient
L.ctc_greedy_decoder(T(2, 5, 3), 0, C([[5], [3]], "int64"), 9), L.edit_distance(I(3, 2, 4), I(3, 2, 3), False, None, C([4, 2], "int64"), C([2, 3], "int64"))  # by value, no gradient
L.edit_distance(seq(I(4, 7, 1), (0, 4, 7)), seq(I(4, 6, 1), (0, 2, 6)), False, [0])  # by value
