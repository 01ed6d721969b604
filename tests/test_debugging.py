"""Finding a bug: `check_numerics`, layers' names in errors, and notebooks."""

import subprocess
import sys
import textwrap

import pytest

import pangrad as pg
from pangrad import nn


class Root(nn.Module):
    def forward(self, x):
        return pg.sqrt(x)


LINE = f"{__file__}:{Root.forward.__code__.co_firstlineno + 1}"


def python(folder, *arguments, program):
    (folder / "program.py").write_text(textwrap.dedent(program))
    return subprocess.run([sys.executable, *arguments, "program.py"], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("wrap", [lambda function: function, pg.jit, pg.vmap])
def test_forward_and_backward(wrap):
    model = nn.Sequential(nn.Identity(), nn.Sequential(Root()))
    with pg.check_numerics():
        with pytest.raises(pg.NonFiniteError) as forward:
            wrap(model)(pg.tensor([1.0, -1.0]))
        loss = pg.sum(wrap(model)(pg.zeros(2, dtype=pg.float32).requires_grad_()))
        with pytest.raises(pg.NonFiniteError) as backward:
            loss.backward()
    assert str(forward.value).startswith(f"sqrt made a NaN, at {LINE} in the layer 1.0 (Root).")
    assert str(backward.value).startswith(f"The gradient of sqrt made an infinity, at {LINE} in the layer 1.0 (Root).")
    assert pg.isnan(model(-pg.ones(1))).item() and sys.getprofile() is None


def test_infinities_on_purpose_are_let_be():
    scores = pg.ones((2, 2)).requires_grad_()
    with pg.check_numerics():
        masked = pg.where(pg.eye(2) > 0, scores, -pg.inf)
        pg.sum(pg.softmax(masked * 2, axis=-1)).backward()
        assert nn.functional.binary_cross_entropy(pg.tensor([0.0, 1.0]), pg.tensor([0.0, 0.0])).item() == 50
        gaps = pg.tensor([1.0, pg.nan]) * 2
        assert pg.where(pg.isnan(gaps), 0.0, gaps).tolist() == [2, 0]
        with pytest.raises(pg.NonFiniteError, match="subtract made a NaN"):
            masked - masked
        with pytest.raises(pg.NonFiniteError, match=r"was given a NaN.*in the layer Linear.*in the data"):
            nn.Linear(2, 1)(gaps)


def test_an_update_that_overflows():
    weight = nn.Parameter(pg.ones(2))
    weight.grad = pg.full(2, 1e30)
    with pg.check_numerics(), pytest.raises(pg.NonFiniteError, match="made an infinity"):
        pg.optim.SGD([weight], 1e30).step()


DIALECTS = """
import numpy as np, torch, paddle, mindspore as ms, tensorflow as tf, nnabla as nn, nnabla.functions as F

def attempt(function, *args):
    try:
        function(*args)
    except Exception as error:
        print(str(error).replace("\\\\n", " "))

x = -np.ones((2, 3), "float32")
class T(torch.nn.Module):
    def forward(self, x): return x.log()
attempt(torch.nn.Sequential(T()), torch.tensor(x))
class P(paddle.nn.Layer):
    def forward(self, x): return x.log()
attempt(paddle.nn.Sequential(P()), paddle.to_tensor(x))
class M(ms.nn.Cell):
    def construct(self, x): return x.log()
attempt(ms.nn.SequentialCell(M()), ms.Tensor(x))
class K(tf.keras.layers.Layer):
    def call(self, x): return tf.math.log(x)
model = tf.keras.Sequential([K(name="mine"), tf.keras.layers.Dense(1)])
model.compile("sgd", "mse")
attempt(lambda: model.fit(x, x[:, 0], verbose=0))
with tf.Graph().as_default():
    fed = tf.compat.v1.placeholder("float32")
    logged = tf.math.log(fed)
    attempt(tf.compat.v1.Session().run, logged, {fed: x})
logged = F.log(nn.Variable.from_numpy_array(x))
attempt(logged.forward)

attempt(torch.nn.Sequential(torch.nn.ReLU(), torch.nn.Linear(4, 1)), torch.tensor(x))
attempt(paddle.nn.Sequential(paddle.nn.ReLU(), paddle.nn.Linear(4, 1)), paddle.to_tensor(x))
attempt(ms.nn.SequentialCell(ms.nn.ReLU(), ms.nn.Dense(4, 1)), ms.Tensor(x))
attempt(tf.keras.layers.Concatenate(0, name="joint"), [x, x.T])
torch.ones(1) / 0
print("not reached")
"""


def test_every_dialect(tmp_path):
    result = python(tmp_path, "-m", "pangrad", "run", "--check-numerics", program=DIALECTS)
    places = ["12 in the layer 0 (T)", "15 in the layer 0 (P)", "18 in the layer 0 (M)", "21 in the layer mine (K)"]
    wanted = [f"log made a NaN, at {tmp_path / 'program.py'}:{place}" for place in (*places, "27", "29")]
    wanted += ["in the layer 1 (Linear)", "in the layer 1 (Linear)", "in the layer 1 (Dense)", "joint"]
    for line, part in zip(result.stdout.splitlines(), wanted, strict=True):
        assert part in line
    assert result.returncode == 1 and "divide made an infinity" in result.stderr and "dispatch" not in result.stderr


def test_a_notebook(tmp_path):
    program = """
    from IPython.core.interactiveshell import InteractiveShell
    shell = InteractiveShell.instance(colors="nocolor")
    shell.run_cell("%load_ext pangrad\\n%tensorflow_version 1.x")
    shell.run_cell("import torch, tensorflow as tf\\nprint(tf.__version__)")
    shell.run_cell("def mine(x):\\n    return torch.nn.Linear(4, 1)(x)")
    shell.run_cell("mine(torch.ones(3))")
    """
    shown = python(tmp_path, program=program).stdout
    assert shown.startswith("1.15") and "in mine" in shown and "This is in the layer Linear." in shown
    assert "site-packages" not in shown and "dispatch.py" not in shown


def test_a_projects_tests_and_tensorboards_reader(tmp_path):
    program = """
    import tensorflow as tf, torch
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from torch.utils.tensorboard import SummaryWriter

    def test_events(tmp_path):
        with SummaryWriter(tmp_path) as writer:
            writer.add_scalar("loss", torch.tensor(0.5), 3)
        with tf.summary.create_file_writer(str(tmp_path / "tf")).as_default():
            tf.summary.scalar("loss", 0.25, 4)
        assert [(x.step, x.value) for x in EventAccumulator(str(tmp_path)).Reload().Scalars("loss")] == [(3, 0.5)]
        (event,) = EventAccumulator(str(tmp_path / "tf")).Reload().Tensors("loss")
        assert tf.make_ndarray(event.tensor_proto) == 0.25

    class TestInTheirStyle(tf.test.TestCase):
        def test_close(self):
            self.assertAllClose(tf.ones(2), [1, 1])
            torch.testing.assert_close(torch.ones(2), torch.ones(2))
    """
    result = python(tmp_path, "-m", "pangrad", "run", "-m", "pytest", "-q", program=program)
    assert result.returncode == 0 and "2 passed" in result.stdout, result.stdout
