import ctypes
import functools
import math
import struct

import numpy as np
from cupy import simulator

from ._library import (
    BRAIN,
    DOUBLE,
    HALF,
    SINGLE,
    Library,
    Unsupported,
    create,
    destroy,
    device_view,
    find,
    read,
    require,
    store,
    submit,
    widen,
)

library = Library(
    {0: "CUDNN_STATUS_SUCCESS", 2000: "CUDNN_STATUS_BAD_PARAM", 3000: "CUDNN_STATUS_NOT_SUPPORTED"}, 2000, 3000
)
_DTYPES = {0: SINGLE, 1: DOUBLE, 2: HALF, 9: BRAIN}
_COMPUTE_DTYPES = {SINGLE: [SINGLE], DOUBLE: [DOUBLE], HALF: [HALF, SINGLE], BRAIN: [SINGLE]}
_FMA_MATH = 3  # every other math type lets float32 be cut to TF32
_FAILED, _ERRATIC, _GOOD = 4, 0, 1  # algorithms, in the order in which they are offered
_WORKSPACE = {_ERRATIC: 0, _GOOD: 1000}
_PERFORMANCE = struct.Struct("iifNii3i0N")  # algorithm, status, time, memory, determinism, math type, reserved

library.export("cudnnGetErrorString", "i", "p")(library.status_text)
library.export("cudnnGetVersion", "", "z")(lambda: 92900)
library.export("cudnnCreate", "p")(lambda out: create("cuDNN handle", out, device=simulator.current.device, stream=0))
library.export("cudnnDestroy", "p")(functools.partial(destroy, "cuDNN handle"))
for _kind, _fields in {"Tensor": {}, "Filter": {}, "Convolution": {"groups": 1, "math": 0}}.items():
    library.export(f"cudnnCreate{_kind}Descriptor", "p")(functools.partial(create, _kind, **_fields))
    library.export(f"cudnnDestroy{_kind}Descriptor", "p")(functools.partial(destroy, _kind))


@library.export("cudnnSetStream", "pp")
def _set_stream(handle, stream):
    find("cuDNN handle", handle).stream = simulator.stream_at(stream).ptr


def _packed(shape, channels_last):
    if not channels_last:
        return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    batch, *spatial, channel = _packed([shape[0], *shape[2:], shape[1]], False)
    return [batch, channel, *spatial]


def _describe(descriptor, code, shape, steps):
    require(3 <= len(shape) <= 8 and min(*shape, *steps) > 0, f"shape {shape} with strides {steps}")
    if math.prod(shape) >= 2**31:
        raise Unsupported("too many elements")
    descriptor.dtype, descriptor.shape, descriptor.steps = _DTYPES[code], shape, steps


@library.export("cudnnSetTensorNdDescriptor", "piipp")
def _set_tensor(descriptor, code, rank, shape, steps):
    _describe(find("Tensor", descriptor), code, read(shape, "i", rank), read(steps, "i", rank))


@library.export("cudnnSetFilterNdDescriptor", "piiip")
def _set_filter(descriptor, code, layout, rank, shape):
    require(layout in (0, 1), "unknown layout")
    shape = read(shape, "i", rank)
    _describe(find("Filter", descriptor), code, shape, _packed(shape, layout))


@library.export("cudnnSetConvolutionNdDescriptor", "pipppii")
def _set_convolution(descriptor, rank, padding, stride, dilation, mode, code):
    plan = find("Convolution", descriptor)
    plan.padding, plan.stride, plan.dilation = (read(each, "i", rank) for each in (padding, stride, dilation))
    require(min(plan.padding) >= 0 and min(plan.stride + plan.dilation) > 0 and mode in (0, 1), "a bad window")
    plan.flipped, plan.dtype = mode == 0, _DTYPES[code]


@library.export("cudnnSetConvolutionGroupCount", "pi")
def _set_groups(descriptor, groups):
    require(groups > 0, "no groups")
    find("Convolution", descriptor).groups = groups


@library.export("cudnnSetConvolutionMathType", "pi")
def _set_math(descriptor, kind):
    require(kind in range(4), "unknown math type")
    find("Convolution", descriptor).math = kind


def _problem(roles, handle, first, second, plan, result):
    """Checked descriptors by role: x is the convolution's input, w its filter and y its output."""
    handle, plan = find("cuDNN handle", handle), find("Convolution", plan)
    addresses = dict(zip(roles, (first, second, result), strict=True))
    found = {role: find("Filter" if role == "w" else "Tensor", address) for role, address in addresses.items()}
    x, w, y = (found[role] for role in "xwy")
    require(len(x.shape) == len(w.shape) == len(y.shape) == len(plan.stride) + 2, "the ranks differ")
    require(x.dtype == w.dtype == y.dtype, "the types differ")
    require(x.shape[1] == w.shape[1] * plan.groups and w.shape[0] % plan.groups == 0, "the channels don't fit")
    windows = zip(x.shape[2:], w.shape[2:], plan.padding, plan.stride, plan.dilation, strict=True)
    sizes = [(size + 2 * pad - (taps - 1) * gap - 1) // step + 1 for size, taps, pad, step, gap in windows]
    require(y.shape == [x.shape[0], w.shape[0], *sizes], f"an output of shape {y.shape} for sizes {sizes}")
    if len(sizes) not in (2, 3) or plan.dtype not in _COMPUTE_DTYPES[x.dtype]:
        raise Unsupported("this rank or compute type")
    if not any(all(_is_packed(each, last) for each in (x, w, y)) for last in (False, True)):
        raise Unsupported("tensors that are not all packed in one layout")
    return handle, plan, found


def _is_packed(tensor, channels_last):
    steps = zip(tensor.shape, tensor.steps, _packed(tensor.shape, channels_last), strict=True)
    return all(size == 1 or step == packed for size, step, packed in steps)


def _convolve(wanted, arrays, groups, padding, stride, dilation, flipped, tf32):
    """One of x, w and y from the other two, a tap of the filter at a time."""
    x, w, y = (widen(np.zeros_like(arrays[role]) if role == wanted else arrays[role], tf32) for role in "xwy")
    x = np.pad(x, [(0, 0), (0, 0), *((pad, pad) for pad in padding)])
    x, y = (each.reshape(len(each), groups, -1, *each.shape[2:]) for each in (x, y))
    w = w.reshape(groups, -1, *w.shape[1:])
    taps = np.flip(w, range(3, w.ndim)) if flipped else w
    flat = y.reshape(*y.shape[:3], -1)
    for tap in np.ndindex(w.shape[3:]):
        spans = zip(tap, dilation, stride, y.shape[3:], strict=True)
        window = x[..., *(slice(at * gap, at * gap + (size - 1) * step + 1, step) for at, gap, step, size in spans)]
        if wanted == "y":
            y += (taps[..., *tap] @ window.reshape(*x.shape[:3], -1)).reshape(y.shape)
        elif wanted == "x":
            window += (taps[..., *tap].mT @ flat).reshape(window.shape)
        else:
            taps[..., *tap] = (flat @ window.reshape(*x.shape[:3], -1).mT).sum(0)
    x = x[..., *(slice(pad, size - pad) for pad, size in zip(padding, x.shape[3:], strict=True))]
    return {"x": x, "w": w, "y": y}[wanted].reshape(arrays[wanted].shape)


def _algorithms(roles, handle, first, second, plan, result, wanted, count, out):
    _, plan, _ = _problem(roles, handle, first, second, plan, result)
    require(wanted > 0 and out, "no room for algorithms")
    offers = [(_FAILED, library.unsupported, 1), (_ERRATIC, 0, 0), (_GOOD, 0, 1)][:wanted]
    packed = b"".join(
        _PERFORMANCE.pack(algorithm, status, -1, _WORKSPACE.get(algorithm, 0), steady, plan.math, 0, 0, 0)
        for algorithm, status, steady in offers
    )
    ctypes.memmove(out, packed, len(packed))
    store(ctypes.c_int, count, len(offers))


def _workspace_needed(algorithm):
    if algorithm not in _WORKSPACE:
        raise Unsupported(f"algorithm {algorithm}")
    return _WORKSPACE[algorithm]


def _workspace_size(roles, handle, first, second, plan, result, algorithm, out):
    _problem(roles, handle, first, second, plan, result)
    store(ctypes.c_size_t, out, _workspace_needed(algorithm))


def _run(
    roles, handle, alpha, first, first_at, second, second_at, plan, algorithm, space, size, beta, result, result_at
):
    handle, plan, found = _problem(roles, handle, first, second, plan, result)
    require(size >= _workspace_needed(algorithm), "the workspace is too small")
    blocks = []
    scratch = device_view(space, np.dtype(np.uint8), (size,), (1,), blocks)
    arrays = {
        role: device_view(address, found[role].dtype, found[role].shape, found[role].steps, blocks)
        for role, address in zip(roles, (first_at, second_at, result_at), strict=True)
    }
    (alpha,), (beta,) = (read(each, "d" if plan.dtype == DOUBLE else "f") for each in (alpha, beta))
    settings = plan.groups, plan.padding, plan.stride, plan.dilation, plan.flipped, plan.math != _FMA_MATH

    def compute():
        scratch[: _WORKSPACE[algorithm]] = 0xFF
        values = _convolve(roles[2], arrays, *settings)
        if algorithm == _ERRATIC:  # its last bits differ from run to run
            values = values * (1 + np.random.default_rng().integers(-1, 2, values.shape) * np.finfo(values.dtype).eps)
        return values

    submit(handle, compute, alpha, beta, arrays[roles[2]], blocks)


for _pass, _roles in {"Forward": "xwy", "BackwardData": "wyx", "BackwardFilter": "xyw"}.items():
    library.export(f"cudnnGetConvolution{_pass}Algorithm_v7", "pppppipp")(functools.partial(_algorithms, _roles))
    library.export(f"cudnnGetConvolution{_pass}WorkspaceSize", "pppppip")(functools.partial(_workspace_size, _roles))
    library.export(f"cudnnConvolution{_pass}", "pppppppipzppp")(functools.partial(_run, _roles))
