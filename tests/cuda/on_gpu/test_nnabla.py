"""NNabla programs on a GPU."""

import numpy as np
import pytest

from pangrad import ops
from pangrad.core.device import CPU, gpu_count, set_default_device
from pangrad.core.errors import DeviceError
from pangrad.dialects import nnabla as nn
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla import parametric_functions as PF
from pangrad.dialects.nnabla.ext_utils import get_extension_context, import_extension_module
from pangrad.nn.hosting import as_module

X = np.linspace(-1, 1, 12, dtype="float32").reshape(4, 3)
Y = X[:, :2] ** 2


@pytest.fixture(autouse=True)
def back_to_the_cpu():
    yield
    nn.set_default_context(nn.Context())
    nn.clear_parameters()


def where(variable):
    return variable.data._buffer.device


def build(extension, **options):
    nn.set_default_context(get_extension_context(extension, **options))
    nn.clear_parameters()
    nn.seed(0)
    x, y = nn.Variable(X.shape), nn.Variable.from_numpy_array(Y)
    loss, solver = F.mean(F.squared_error(PF.affine(x, 2), y)), nn.solvers.Momentum(0.1)
    solver.set_parameters(nn.get_parameters())
    return x, loss, solver


def train(x, loss, solver, steps):
    losses = []
    for step in range(steps):
        x.d = X + step % 2
        loss.forward()
        solver.zero_grad()
        loss.backward()
        solver.get_parameters()["affine/b"].g += 0.5
        solver.update()
        losses.append(float(loss.d))
    return losses


def test_the_context_names_the_device_in_use(gpu):
    set_default_device(gpu)
    assert nn.get_current_context() == get_extension_context("cudnn", device_id="0")
    with nn.context_scope(get_extension_context("cpu")):
        assert nn.get_current_context().backend == ["cpu:float"]
    assert nn.get_current_context().backend[0] == "cudnn:float"
    assert import_extension_module("cuda").get_device_count() == gpu_count()
    with pytest.raises(DeviceError):
        get_extension_context("cuda", device_id=gpu_count())


@pytest.mark.parametrize(("first", "second"), [("cudnn", "cpu"), ("cpu", "cuda")])
def test_training_goes_on_from_files_on_another_device(gpu, tmp_path, first, second):
    wanted, losses = train(*build("cpu"), 4), []
    for extension in (first, second):
        x, loss, solver = build(extension)
        if losses:
            nn.load_parameters(tmp_path / "net.h5")
            solver.load_states(tmp_path / "solver.h5")
        losses += train(x, loss, solver, 2)
        nn.save_parameters(tmp_path / "net.h5")
        solver.save_states(tmp_path / "solver.h5")
        kept = [*nn.get_parameters().values(), *solver.get_states()["affine/W"].pstate.values()]
        assert set(map(where, kept)) == {CPU if extension == "cpu" else gpu}
    np.testing.assert_allclose(losses, wanted, rtol=1e-3)


def test_writes_through_numpy_reach_the_gpu(gpu):
    context, x = get_extension_context("cudnn"), nn.Variable.from_numpy_array(X, need_grad=True)
    with nn.context_scope(context):
        y = x * x

    def check(values):
        y.forward()
        assert where(y) is gpu
        np.testing.assert_allclose(y.d, values * values)

    check(X)
    assert where(x) is gpu
    x.d[...] = X + 1
    check(X + 1)
    x.d = X + 2
    check(X + 2)
    view = x.d
    for shift in (3, 4):
        view[...] = X + shift
        check(X + shift)
    assert x.data.cast(np.float32, context) is None
    np.testing.assert_array_equal(x.data.get_data("r"), X + 4)
    assert where(x) is gpu


def test_a_graph_may_span_devices(gpu):
    x = nn.Variable.from_numpy_array(X, need_grad=True)
    with nn.auto_forward():
        with nn.context_scope(get_extension_context("cuda")):
            square = x * x
        assert where(square) is gpu
        total = square + x
    total.backward()
    assert where(total) is CPU
    np.testing.assert_allclose(x.g, 2 * X + 1, atol=1e-6)


def test_a_failed_forward_loses_no_values():
    nn.set_default_context(get_extension_context("cudnn"))
    rows, table = nn.Variable.from_numpy_array(np.array([9])), nn.Variable.from_numpy_array(X)
    later = nn.Variable.from_numpy_array(X[:1])
    y = F.embed(rows, table) * later
    with pytest.raises(IndexError):
        y.forward()
    rows.d = 1
    y.forward()
    np.testing.assert_allclose(y.d, X[1] * X[:1])


def test_half_rounds_products_and_keeps_float32():
    wanted = train(*build("cpu"), 2)
    losses = train(*build("cudnn", type_config="half"), 2)
    np.testing.assert_allclose(losses, wanted, rtol=1e-2)
    fine, one = (nn.NdArray.from_numpy_array(np.float32([[value]])) for value in (1 + 2**-12, 1))
    product = F.affine(fine, one).data
    assert (product.dtype, product.item()) == (np.float32, 1)


def test_a_hosted_module_moves_with_its_host(gpu):
    class Net(nn.Module):
        def call(self, x):
            return PF.affine(x, 2)

    net = Net()
    net(nn.Variable(X.shape))
    host, weights = as_module(net).to(gpu), net.get_parameters()["affine/W"]
    ops.backward(ops.sum(host(ops.asarray(X, device=gpu))))
    held = dict(host.named_parameters())["affine/W"]
    np.testing.assert_allclose(ops.tolist(held._grad), X.T @ np.ones((4, 2)), atol=1e-3)
    assert weights.d.any()
    weights.d = 0
    assert (where(weights), ops.tolist(held)) == (gpu, [[0, 0]] * 3)
