"""A static graph gives the same results once scripts run it, whatever the program does between its passes."""

import numpy as np
import pytest

from pangrad.dialects import nnabla as nn
from pangrad.dialects.nnabla import _passes, _stretches, solvers
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla import parametric_functions as PF


class Training:
    """Running statistics, a random function, a shared layer, an unlinked variable and a state that carries over."""

    def __init__(self):
        nn.clear_parameters()
        nn.seed(0)
        self.rng = np.random.RandomState(0)
        self.x, self.t, state = nn.Variable((4, 2, 4, 4), need_grad=True), nn.Variable((4, 1)), nn.Variable((4, 5))
        h = PF.convolution(F.dropout(self.x, 0.2), 3, (3, 3), pad=(1, 1), apply_w=PF.spectral_norm, with_bias=False)
        self.features = F.max_pooling(F.relu(PF.batch_normalization(h)), (2, 2))
        self.hidden = F.tanh(PF.affine(F.reshape(self.features, (4, 12)), 5, name="in") + state * 0.5)
        h = F.sigmoid(PF.affine(F.dropout(self.hidden, 0.1), 5, name="twice"))
        self.scores = PF.affine(h, 5, name="twice") * self.hidden.get_unlinked_variable(need_grad=False)
        self.loss = F.mean(F.softmax_cross_entropy(self.scores, self.t))
        state.data = self.hidden.data
        self.solver = solvers.Momentum(0.1)
        self.solver.set_parameters(nn.get_parameters())

    def step(self, between, clear):
        self.x.d, self.t.d = self.rng.randn(*self.x.shape), self.rng.randint(0, 5, self.t.shape)
        self.loss.forward()
        self.solver.zero_grad()
        between(self)
        self.loss.backward(2, clear_buffer=clear)
        self.solver.update()
        arrays = [self.loss.data, self.features.data, self.features.grad, self.scores.grad, self.x.grad]
        return [x.get_data("r") for x in arrays + [x.data for x in nn.get_parameters(grad_only=False).values()]]


def freeze(training):
    training.features.need_grad = False


def new_array(training):
    training.t.data = nn.NdArray.from_numpy_array(np.ones((4, 1)))


def write_through_view(training):
    training.view = training.features.d
    training.view[...] *= 1


CHANGES = {
    "nothing": lambda _: None,
    "another root": lambda training: training.scores.backward(),
    "another forward": lambda training: training.features.forward(),
    "hooks": lambda training: training.loss.backward(function_post_hook=lambda f: f.inputs[0].g),
    "no tape": lambda training: training.loss.forward(clear_buffer=True),
    "a frozen variable": freeze,
    "a frozen input": lambda training: training.x.apply(need_grad=False),
    "a new array": new_array,
    "a view": write_through_view,
}


@pytest.mark.parametrize("change", CHANGES)
def test_scripts_change_no_result(change, monkeypatch):
    def train():
        training, clear = Training(), len(change) % 2 == 0
        return [training.step(CHANGES[change if step == 7 else "nothing"], clear) for step in range(15)]

    expected, runs, run = train(), [], _stretches.Script.run
    monkeypatch.setattr(_passes, "_CALLS_BEFORE_SCRIPTS", 0)
    monkeypatch.setattr(_stretches.Script, "run", lambda *arguments: runs.append(1) or run(*arguments))
    for plain, scripted in zip(expected, train(), strict=True):
        for wanted, got in zip(plain, scripted, strict=True):
            np.testing.assert_allclose(got, wanted, rtol=1e-3, atol=1e-5)
    assert len(runs) >= 10


def test_prepared_weights_follow_what_is_assigned_to_d():
    x, weight = nn.Variable.from_numpy_array(np.ones((1, 64, 8, 8), "float32")), nn.Variable((64, 64, 3, 3))
    y = F.convolution(x, weight)
    for value in range(3):
        weight.d = np.full(weight.shape, value, "float32")
        y.forward()
        np.testing.assert_allclose(y.d, 576 * value, rtol=1e-5)
