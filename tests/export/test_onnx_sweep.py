"""Whatever is exported, ONNX Runtime accepts, and gives pangrad's values for. What can't be exported says so."""

import io

import numpy as np
import onnxruntime
import pytest
from backends.families import attention, convolution, indexing, mirrors, pooling, reduction, resampling
from ops.table import ROWS

import pangrad as pg
from pangrad import ops
from pangrad.core import dispatch, dtypes
from pangrad.export import to_onnx

TYPES = [
    "float32",
    "float64",
    "float16",
    "int64",
    "int32",
    "uint8",
    "int8",
    "int16",
    "uint16",
    "uint32",
    "bool",
    "bfloat16",
]
OPSETS = [13, 17, 18, 21]
UNDEFINED_FOR_NAN = ("max-odd", "min-odd", "argmax-odd", "argmin-odd")  # ONNX doesn't say what these make of one


@pytest.fixture
def references_only(monkeypatch):
    """They need no compiling."""
    for module in (dispatch, ops.convolutions):
        monkeypatch.setattr(module, "KERNELS", False)
    dispatch.forget_plans()
    yield
    dispatch.forget_plans()


def check(function, arrays, opset, error=1e-4):
    """Whether there was a file to check."""
    arrays = [np.array(x, order="C") for x in arrays]
    if any(x.dtype == pg.bfloat16 for x in arrays):  # which ONNX Runtime can't take from NumPy
        return check(in_bfloat16(function), as_type(arrays, "float32"), opset, error=3e-2)
    try:
        with pg.no_grad(), np.errstate(all="ignore"):
            wanted = function(*map(pg.tensor, arrays))
    except (pg.PangradError, TypeError, ValueError, IndexError, ZeroDivisionError):  # not for this type
        return False
    try:
        proto = to_onnx(function, tuple(map(pg.tensor, arrays)), io.BytesIO(), free_axes={}, opset=opset)
    except pg.PangradError:
        return False
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    found = session.run(None, {given.name: x for given, x in zip(session.get_inputs(), arrays, strict=True)})
    for got, want in zip(found, [wanted] if isinstance(wanted, pg.Tensor) else wanted, strict=True):
        want = ops.to_numpy(want, copy=True)
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        error = 1e-2 if want.dtype == np.float16 else error
        scale = np.abs(want[np.isfinite(want)].astype(np.float64)).max(initial=1) if want.dtype.kind == "f" else 0
        np.testing.assert_allclose(got, want, rtol=error, atol=error * scale)
    return True


def in_bfloat16(function):
    def converted(tensors, old, new):
        return [ops.astype(x, new) if x.dtype == old else x for x in tensors]

    def run(*tensors):
        results = function(*converted(tensors, pg.float32, pg.bfloat16))
        return converted([results] if isinstance(results, pg.Tensor) else results, pg.bfloat16, pg.float32)

    return run


def as_type(arrays, name):
    def converted(x):
        if name == "bool":
            return x > 0
        if "float" in name:
            return x.astype(name)
        return np.nan_to_num(3 * (abs(x) if name[0] == "u" else x), posinf=9, neginf=-9).clip(-99, 99).astype(name)

    return [converted(x) if dtypes.is_floating(x.dtype) else x for x in arrays]


@pytest.mark.parametrize("name", TYPES)
def test_the_op_table(name, references_only):
    rows = [row for row in ROWS if not row.name.startswith(UNDEFINED_FOR_NAN)]
    turn = TYPES.index(name)
    exported = [check(row.op, as_type(row.inputs, name), OPSETS[(turn + at) % 4]) for at, row in enumerate(rows)]
    assert sum(exported) > 80


@pytest.mark.parametrize("family", [pooling, convolution, resampling, indexing, reduction, mirrors, attention])
def test_odd_shapes(family, references_only):
    cases = [family(np.random.default_rng(seed)) for seed in range(8)]
    assert any([check(function, arrays, OPSETS[at % 4]) for at, (function, *arrays) in enumerate(cases)])  # noqa: C419


@pytest.mark.parametrize("name", ["uint32", "int64"])
def test_integers_past_31_bits_are_ordered(name):
    x = np.tile([0, 2**31, 5, 2**32 - 1], 4).astype(name)
    assert check(lambda a, b: [ops.maximum(a, b), ops.minimum(a, b), ops.max(a), ops.argmax(a)], [x, np.roll(x, 1)], 17)
