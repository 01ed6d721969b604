"""Recurrent options, packing and attention layers. Conformance cases hold the default forms against PyTorch."""

import numpy as np
import pytest
from scipy.special import expit

import pangrad as pg
from pangrad import nn, ops
from pangrad.nn import packing

TIME, BATCH, WIDTH = 3, 2, 4


def reals(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape)


def hard_sigmoid(x):
    return (0.2 * x + 0.5).clip(0, 1)


def lstm_step(x, state, weight, gate_order="ifgo", forget_bias=0, gate_activation=expit, cell_clip=np.inf):
    gates = dict(zip(gate_order, np.split(x + state[0] @ weight.T, 4, axis=1), strict=True))
    cell = gate_activation(gates["f"] + forget_bias) * state[1] + gate_activation(gates["i"]) * np.tanh(gates["g"])
    cell = cell.clip(-cell_clip, cell_clip)
    return gate_activation(gates["o"]) * np.tanh(cell), cell


def gru_step(x, state, weight, bias, gate_order="rzn", reset_after=True, gate_activation=expit):
    x, w, b = (dict(zip(gate_order, np.split(a, 3), strict=True)) for a in (x.T, weight, bias[:, None]))
    hidden = state[0].T
    r, z = (gate_activation(x[gate] + w[gate] @ hidden + b[gate]) for gate in "rz")
    recalled = r * (w["n"] @ hidden + b["n"]) if reset_after else w["n"] @ (r * hidden) + b["n"]
    return ((z * hidden + (1 - z) * np.tanh(x["n"] + recalled)).T,)


@pytest.mark.parametrize(
    ("op", "options"),
    [
        (ops.lstm, {"gate_order": "igfo", "forget_bias": 1.0}),
        (ops.lstm, {"gate_activation": hard_sigmoid, "cell_clip": 0.3}),
        (ops.gru, {"gate_order": "zrn"}),
        (ops.gru, {"gate_order": "zrn", "reset_after": False}),
        (ops.gru, {"gate_activation": hard_sigmoid}),
    ],
)
def test_options_of_other_frameworks(op, options):
    gates, step = (4, lstm_step) if op is ops.lstm else (3, gru_step)
    x, state = reals(TIME, BATCH, gates * WIDTH), (reals(BATCH, WIDTH), reals(WIDTH, BATCH).T)[: gates - 2]
    weights = (reals(gates * WIDTH, WIDTH), reals(gates * WIDTH))[: 5 - gates]
    outputs, last = op(pg.asarray(x), tuple(map(pg.asarray, state)), *map(pg.asarray, weights), **options)
    for time in range(TIME):
        state = step(x[time], state, *weights, **options)
        np.testing.assert_allclose(outputs[time].numpy(), state[0], atol=1e-9)
    np.testing.assert_allclose([part.numpy() for part in last], state, atol=1e-9)


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_padding_has_no_effect_given_lengths_or_packed(kind):
    layer = kind(WIDTH, 2, bidirectional=True, batch_first=True, dtype=pg.float64)
    x, lengths = pg.asarray(reals(BATCH, TIME, WIDTH)), [1, 3]
    alone = packing.pad_sequence([layer(x[i, :n])[0] for i, n in enumerate(lengths)], batch_first=True)
    packed = layer(packing.pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False))[0]
    for outputs in (layer(x, lengths=lengths)[0], packing.pad_packed_sequence(packed, batch_first=True)[0]):
        np.testing.assert_allclose(outputs.numpy(), alone.numpy(), atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_packing_round_trips(seed):
    rng = np.random.default_rng(seed)
    sequences = [rng.integers(9, size=(n, 2)).tolist() for n in rng.integers(1, 6, size=4)]
    packed = packing.pack_sequence([pg.asarray(x) for x in sequences], enforce_sorted=False)
    assert packed.data.shape[0] == sum(map(len, sequences))
    assert [x.tolist() for x in packing.unpack_sequence(packed)] == sequences


def test_a_causal_encoder_does_not_see_the_future():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(WIDTH, 2, 8, dropout=0, dtype=pg.float64), 2)
    x = pg.tensor(reals(TIME, BATCH, WIDTH), requires_grad=True)
    by_flag = encoder(x, is_causal=True)
    by_mask = encoder(x, nn.Transformer.generate_square_subsequent_mask(TIME))
    np.testing.assert_allclose(by_flag.tolist(), by_mask.tolist(), atol=1e-12)
    by_flag[1, 0, 0].backward()
    assert (x.grad.numpy() != 0).any(-1).tolist() == [[True, False], [True, False], [False, False]]


X = pg.ones((TIME, BATCH, WIDTH))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.LSTM(5, 2)(X), "input_size 5, but got 4"),
        (lambda: nn.GRU(WIDTH, 2)(X, pg.ones((1, 3, 2))), r"state of shape \(1, 2, 2\), but got \(1, 3, 2\)"),
        (lambda: nn.LSTM(WIDTH, 2)(X, pg.ones((2, 1, 2, 2))), "pair"),
        (lambda: nn.RNN(WIDTH, 2)(X[:0]), "at least one step"),
        (lambda: nn.GRUCell(WIDTH, 2)(X), r"\(batch, features\)"),
        (lambda: packing.pack_padded_sequence(X, [4, 1]), "from 1 to 3"),
        (lambda: packing.pack_padded_sequence(X, [1, 2]), "enforce_sorted=False"),
        (lambda: nn.MultiheadAttention(6, 2)(X, X, X), r"query \(L, batch, 6\)"),
        (lambda: nn.MultiheadAttention(WIDTH, 2)(X, X, X, X[..., 0] > 0), r"key_padding_mask must have shape \(2, 3\)"),
        (lambda: ops.attend(X, X, X, mask=pg.ones((2, 2), dtype=pg.int64)), "boolean"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises((RuntimeError, TypeError), match=message):
        call()
