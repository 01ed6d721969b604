"""Each dialect rounds to TensorFloat-32 where its original does, and its switches take effect at once."""

import sys
from functools import partial

import pytest

import pangrad as pg
from pangrad import ops
from pangrad.core import dispatch, tensor_float32
from pangrad.dialects import mindspore as ms
from pangrad.dialects import (
    nnabla,  # noqa: F401
    paddle,
    torch,
)
from pangrad.dialects import tensorflow as tf

FINE = 1 + 2**-12  # which TensorFloat-32 takes for 1


@pytest.fixture
def rounds(gpu, monkeypatch):
    """Tells whether products and convolutions do, with their gradients, if only these dialects are loaded."""
    if int(sys.modules["cupy"].cuda.Device(gpu.ordinal).compute_capability) < 80:
        pytest.skip("this GPU has no TensorFloat-32")
    everyones = dict(tensor_float32.allowed_by)

    def step():
        for shape, multiply in ((64, 64), ops.matmul), ((64, 64, 1, 1), ops.conv):
            x, weight = pg.full(shape, FINE, device=gpu), ops.set_requires_grad(pg.full(shape, FINE, device=gpu))
            y = multiply(x, weight)
            yield ops.stack([ops.detach(y), *ops.gradients(y, [weight], x)])

    def with_only(*dialects, run=lambda step: step):
        if (loaded := {name: everyones[name] for name in dialects}).keys() != tensor_float32.allowed_by.keys():
            monkeypatch.setattr(tensor_float32, "allowed_by", loaded)
            dispatch.forget_plans()
        exact = [ops.to_numpy(x, copy=True) == 64 for x in run(lambda: list(step()))()]
        assert all(x.all() or not x.any() for x in exact)
        return tuple(x.all() for x in exact)

    yield with_only
    monkeypatch.undo()
    dispatch.forget_plans()


def test_defaults(rounds):
    assert rounds() == rounds("nnabla") == (False, False)
    assert rounds("torch") == rounds("paddle") == rounds("mindspore") == rounds("torch", "tensorflow") == (False, True)
    assert rounds("tensorflow") == (True, True)


@pytest.mark.parametrize("run", [lambda step: step, pg.jit], ids=["eager", "recorded"])
def test_pytorchs_switches(run, rounds):
    backends, rounds = torch.backends, partial(rounds, "torch", run=run)
    assert rounds() == (False, True)
    with backends.cudnn.flags(allow_tf32=False):
        assert rounds() == (False, False)
        torch.set_float32_matmul_precision("high")
        assert (rounds(), backends.cuda.matmul.allow_tf32) == ((True, False), True)
        backends.cuda.matmul.fp32_precision, backends.fp32_precision = "ieee", "tf32"
        assert (rounds(), torch.get_float32_matmul_precision()) == ((False, True), "highest")
        backends.cuda.matmul.allow_tf32, backends.fp32_precision = False, "none"
    assert rounds() == (False, True)


def test_tensorflows_switch(rounds):
    assert rounds("tensorflow") == (True, True)
    tf.config.experimental.enable_tensor_float_32_execution(False)
    assert not tf.config.experimental.tensor_float_32_execution_enabled()
    assert rounds("tensorflow") == (False, False)


def test_paddles_switches(rounds):
    assert rounds("paddle") == (False, True)
    paddle.set_flags({"FLAGS_cublas_allow_tf32": True, "FLAGS_cudnn_allow_tf32": False})
    assert rounds("paddle") == (True, False)
    paddle.set_flags({"FLAGS_cublas_allow_tf32": False, "FLAGS_cudnn_allow_tf32": True})


def test_mindspores_switches(rounds):
    assert rounds("mindspore") == (False, True)
    ms.set_context(gpu_config={"conv_allow_tf32": False})
    ms.device_context.gpu.op_precision.matmul_allow_tf32(True)
    assert rounds("mindspore") == (True, False)
