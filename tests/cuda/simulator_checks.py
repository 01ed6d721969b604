"""Checks of the GPU simulator. test_simulator.py runs them in a process where `cupy` is the stand-in."""

import ctypes
import re
from contextlib import contextmanager

import cupy
import cupyx
import ml_dtypes
import numpy as np
from cuda.pathfinder import load_nvidia_dynamic_lib
from cupy.cuda import runtime
from numpy.testing import assert_allclose, assert_array_equal

counts = cupy.simulator.counts
MODULE = cupy.RawModule(
    code="""
struct Arguments_total { const float* x; float* out; };
extern "C" __global__ void total(const Arguments_total arguments) {
    __shared__ float partial[64];
    partial[threadIdx.x] = sqrtf(arguments.x[blockIdx.x * 64 + threadIdx.x]);
    for (int half = 32; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) arguments.out[blockIdx.x] = partial[0];
}"""
)


@contextmanager
def raises(kind, pattern=""):
    """As pytest's, which takes longer to import than these checks take to run."""
    try:
        yield
    except kind as error:
        assert re.search(pattern, str(error)), error
    else:
        raise AssertionError(f"no {kind.__name__}")


def total(x, out, threads=64):
    MODULE.get_function("total")((x.size // 64,), (threads,), (np.array((x.data.ptr, out.data.ptr), "u8,u8"),))


def check_refusals():
    x = cupy.arange(6.0)
    for refused in (
        lambda: np.asarray(x),
        lambda: x + np.ones(6),
        lambda: np.concatenate([x, np.ones(6)]),
        lambda: cupy.where(x > 0, x, [1.0]),
        lambda: x.max(initial=0),
        lambda: np.add(x, x, where=x > 0),
        lambda: np.add.at(x.astype("i1"), [0], 1),
        lambda: np.insert(x, 0, 1),
        lambda: range(x.argmax()),
        lambda: cupy.zeros(2, ml_dtypes.bfloat16) + 1,
    ):
        with raises(TypeError):
            refused()
    with raises(ValueError, "fill"):
        x[:] = np.ones(6)
    with raises(NotImplementedError):
        np.maximum.accumulate(x)
    with cupy.cuda.Device(1), raises(ValueError, "device"):
        x + 1


def check_arrays():
    x = cupy.arange(6, dtype="f").reshape(2, 3)
    counts.reset()
    x[0, 1][...] = 10
    y = np.sum(np.float32(2) * x.T + 1, axis=1)
    assert (y.dtype, y.sum().shape, counts.to_host_calls) == ("f", (), 0)
    assert y[[0, 4]].tolist() == [8, 30]
    assert (counts.to_host_bytes, counts.to_device_calls) == (8, 1)
    assert cupy.ndarray((2, 2), "f", x.data + 20, (-4, 0)).tolist() == [[5, 5], [4, 4]]
    np.add.at(x, (0, cupy.asarray([0, 0])), 1)
    assert cupy.from_dlpack(x[0, ::-1]).tolist() == [2, 10, 2]
    assert cupy.empty(1, "u1").item() == 0xFF
    assert np.isnan(np.linalg.inv(cupy.zeros((2, 2)))).all()
    with cupyx.errstate(linalg="raise"), raises(np.linalg.LinAlgError):
        np.linalg.inv(cupy.zeros((2, 2)))
    with raises(cupy.cuda.memory.OutOfMemoryError):
        cupy.ndarray(cupy.simulator.memory_limit + 1, "u1")


def check_pinned_copies_are_late():
    x, pinned = cupy.arange(4, dtype="i"), cupy.cuda.alloc_pinned_memory(16)
    host = np.frombuffer(pinned, "i", 4)
    runtime.memcpyAsync(pinned.ptr, x.data.ptr, 16, runtime.memcpyDeviceToHost, 0)
    assert host.tolist() == [-1] * 4
    runtime.streamSynchronize(0)
    assert host.tolist() == [0, 1, 2, 3]
    with raises(runtime.CUDARuntimeError, "live device memory"):
        runtime.memcpy(pinned.ptr, x.data.ptr, 20, runtime.memcpyDeviceToHost)


def check_kernels_and_graphs():
    x, out = cupy.full(128, 4, "f"), cupy.zeros(2, "f")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        total(x, out)
        doubled = out * 2
        graph = stream.end_capture()
    assert out.tolist() == [0, 0]
    graph.launch()
    assert doubled.tolist() == [256, 256]
    total(x, out, threads=32)  # half of the shared array is never written
    assert np.isnan(out.get()).all()
    with raises(runtime.CUDARuntimeError, "outside"):
        total(x, cupy.zeros(1, "f"))
    past_the_end = np.array((x.data.ptr, out.data.ptr + 12), "u8,u8")  # no allocation is known by this address
    MODULE.get_function("total")((1,), (64,), (past_the_end,))
    with raises(runtime.CUDARuntimeError, "outside"):
        runtime.deviceSynchronize()
    del x
    with raises(runtime.CUDARuntimeError, "freed"):
        graph.launch()


def pointer(array):
    return ctypes.c_void_p(array.data.ptr)


def made(create):
    result = ctypes.c_void_p()
    assert create(ctypes.byref(result)) == 0
    return result


ONE, ZERO = ctypes.byref(ctypes.c_double(1)), ctypes.byref(ctypes.c_double(0))


def check_cublas():
    cublas = ctypes.CDLL(load_nvidia_dynamic_lib("cublas").abs_path)
    a, b, c = cupy.arange(6.0).reshape(2, 3), cupy.arange(12.0).reshape(3, 4), cupy.empty((2, 4))
    handle, stride = made(cublas.cublasCreate_v2), ctypes.c_longlong(0)
    for leading, status in ((3, 7), (4, 0)):
        operands = pointer(b), 1, leading, stride, pointer(a), 1, 3, stride, ZERO, pointer(c), 1, 4, stride
        assert cublas.cublasGemmStridedBatchedEx(handle, 0, 0, 4, 2, 3, ONE, *operands, 1, 70, -1) == status
    assert_array_equal(c.get(), a.get() @ b.get())


def check_cudnn():
    cudnn = ctypes.CDLL(load_nvidia_dynamic_lib("cudnn").abs_path)
    random = np.random.default_rng(0)
    x, w, dy = (cupy.asarray(random.normal(size=shape)) for shape in ((2, 4, 5, 6), (6, 2, 3, 2), (2, 6, 3, 4)))
    y, dx, dw, space = cupy.empty_like(dy), cupy.empty_like(x), cupy.empty_like(w), cupy.empty(1000, "u1")

    def ints(*values):
        return (ctypes.c_int * len(values))(*values)

    def described(array):
        if array.shape == w.shape:
            descriptor = made(cudnn.cudnnCreateFilterDescriptor)
            cudnn.cudnnSetFilterNdDescriptor(descriptor, 1, 0, 4, ints(*array.shape))
        else:
            descriptor, steps = made(cudnn.cudnnCreateTensorDescriptor), [step // 8 for step in array.strides]
            cudnn.cudnnSetTensorNdDescriptor(descriptor, 1, 4, ints(*array.shape), ints(*steps))
        return descriptor, pointer(array)

    handle, plan = made(cudnn.cudnnCreate), made(cudnn.cudnnCreateConvolutionDescriptor)
    cudnn.cudnnSetConvolutionNdDescriptor(plan, 2, ints(1, 0), ints(2, 1), ints(1, 2), 1, 1)
    cudnn.cudnnSetConvolutionGroupCount(plan, 2)
    for name, a, b, result in (("Forward", x, w, y), ("BackwardData", w, dy, dx), ("BackwardFilter", x, dy, dw)):
        for size, status in ((999, 2000), (1000, 0)):
            middle = plan, 1, pointer(space), ctypes.c_size_t(size), ZERO
            run = cudnn[f"cudnnConvolution{name}"]
            assert run(handle, ONE, *described(a), *described(b), *middle, *described(result)) == status
    assert_allclose(float(y[1, 4, 1, 1]), float((x[1, 2:, 1:4, 1:4:2] * w[4]).sum()))
    assert_allclose([float((x * dx).sum()), float((w * dw).sum())], float((y * dy).sum()))  # adjoints


if __name__ == "__main__":
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            check()
            print(name)
