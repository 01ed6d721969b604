"""A model's call may be recorded unasked, and nothing but its speed shows that."""

import numpy as np
import pytest

import pangrad as pg
from pangrad import nn
from pangrad.core import stretch
from pangrad.core.state import state
from pangrad.nn import pacing


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(pacing, "_paces", {})
    for name in ("_PATIENCE", "_PATIENCE_IN_TRAINING", "_SHORTEST_CALL"):
        monkeypatch.setattr(pacing, name, 0)


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.modes, self.failed_at = nn.Embedding(50, 32), [], None
        self.block = nn.TransformerEncoderLayer(32, 4, 64, dropout=0.0, batch_first=True)
        self.head = nn.Sequential(nn.Conv1d(32, 48, 3), nn.BatchNorm1d(48), nn.ReLU())

    def forward(self, ids):
        self.modes.append(state.recorder is not None)
        try:
            x = self.embedding(ids)
        except IndexError:
            self.failed_at = "embedding"
            raise
        x = self.block(x)
        x += pg.softmax(x * 3)
        return (self.head(x.swapaxes(1, 2)) * 2).mean(axis=(0, 2))


@pytest.mark.parametrize("training", [False, True])
def test_the_bits_are_those_of_eager_mode(training):
    model, ids, seen = Tagger().train(training), pg.random.integers(0, 50, (3, 37)), set()
    for _ in range(8):
        with pg.enable_grad() if training else pg.no_grad():
            y = model(ids)
        grads = pg.autograd.gradients(y.sum(), list(model.parameters())) if training else []
        seen.add(tuple(x.detach().numpy().tobytes() for x in (y, *grads)))
    assert set(model.modes) == {False, True} and len(seen) == 1


def test_an_error_comes_from_the_op_at_fault():
    model, ids = Tagger(), pg.zeros((2, 9), dtype=pg.int64)
    for _ in range(5):
        model(ids)
    with pytest.raises(IndexError, match="50"):
        model(ids + 50)
    assert model.modes[-1] and model.failed_at == "embedding" and not state.in_model


def test_a_model_whose_work_keeps_changing_goes_back_to_eager_mode():
    class Growing(nn.Module):
        def __init__(self):
            super().__init__()
            self.linear, self.cache = nn.Linear(4, 4), pg.zeros((1, 4))

        def forward(self, x):
            self.cache = pg.concat([self.cache, self.linear(x)])
            return self.cache.sum()

    model, before = Growing(), stretch.Compiles.count
    with pg.no_grad():
        totals = [model(pg.ones((1, 4))).item() for _ in range(100)]
    assert 0 < stretch.Compiles.count - before < 16
    np.testing.assert_allclose(np.diff(totals), totals[0], atol=1e-4)
