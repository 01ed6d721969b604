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
    submit,
    widen,
)

library = Library(
    {0: "CUBLAS_STATUS_SUCCESS", 7: "CUBLAS_STATUS_INVALID_VALUE", 15: "CUBLAS_STATUS_NOT_SUPPORTED"}, 7, 15
)
_DTYPES = {0: SINGLE, 1: DOUBLE, 2: HALF, 14: BRAIN}
_MIXED = [(HALF, HALF), (BRAIN, BRAIN), (HALF, SINGLE), (BRAIN, SINGLE), (SINGLE, SINGLE)]
_COMPUTE_TYPES = {  # the dtype of alpha and beta, and the pairs of input and output dtypes
    **dict.fromkeys((64, 65), (HALF, [(HALF, HALF)])),
    **dict.fromkeys((68, 69), (SINGLE, _MIXED)),
    **dict.fromkeys((74, 75, 77), (SINGLE, [(SINGLE, SINGLE)])),
    **dict.fromkeys((70, 71), (DOUBLE, [(DOUBLE, DOUBLE)])),
}

library.export("cublasGetStatusName", "i", "p")(library.status_text)
library.export("cublasDestroy_v2", "p")(lambda handle: destroy("cuBLAS handle", handle))


@library.export("cublasCreate_v2", "p")
def _create(out):
    create("cuBLAS handle", out, device=simulator.current.device, stream=0, math=0, workspace=[])


@library.export("cublasSetStream_v2", "pp")
def _set_stream(handle, stream):
    handle = find("cuBLAS handle", handle)
    handle.stream, handle.workspace = simulator.stream_at(stream).ptr, []  # it forgets the workspace, as documented


@library.export("cublasSetWorkspace_v2", "ppz")
def _set_workspace(handle, address, size):
    require((address or 0) % 256 == 0, "the workspace must be aligned to 256 bytes")
    handle = find("cuBLAS handle", handle)
    handle.workspace = [simulator.device_block(address, size, handle.device)] if size else []


@library.export("cublasSetMathMode", "pi")
def _set_math_mode(handle, mode):
    require(mode & ~16 in range(4), "unknown math mode")
    find("cuBLAS handle", handle).math = mode & ~16


@library.export("cublasGemmStridedBatchedEx", "piiiiip" + "piil" * 2 + "p" + "piil" + "iii")
def _gemm(handle, transpose_a, transpose_b, m, n, k, alpha, *rest):
    a, b, beta, c, (batch, compute_type, algorithm) = rest[:4], rest[4:8], rest[8], rest[9:13], rest[13:]
    handle = find("cuBLAS handle", handle)
    require(min(m, n, k, batch) >= 0 and {transpose_a, transpose_b} <= {0, 1, 2}, "a bad size or operation")
    require(algorithm in (-1, 99), "not a default algorithm")
    require(all(block.live for block in handle.workspace), "the workspace has been freed")
    scale_dtype, pairs = _COMPUTE_TYPES[compute_type]
    if a[1] != b[1] or (_DTYPES[a[1]], _DTYPES[c[1]]) not in pairs:
        raise Unsupported("this combination of types")
    blocks = list(handle.workspace)

    def matrices(address, code, leading, stride, rows, columns, transposed):
        rows, columns = (columns, rows) if transposed else (rows, columns)
        require(leading >= max(1, rows), f"a leading dimension of {leading} for {rows} rows")
        view = device_view(address, _DTYPES[code], (batch, rows, columns), (stride, 1, leading), blocks)
        return view.mT if transposed else view

    require(batch < 2 or c[3] or not m * n, "the results of a batch overlap")
    a, b, c = matrices(*a, m, k, transpose_a), matrices(*b, k, n, transpose_b), matrices(*c, m, n, False)
    require(not (np.shares_memory(a, c) or np.shares_memory(b, c)), "the result overlaps an operand")
    tf32 = compute_type in (74, 75, 77) or (compute_type == 68 and handle.math in (1, 3))
    (alpha,), (beta,) = read(alpha, scale_dtype), read(beta, scale_dtype)
    submit(handle, lambda: widen(a, tf32) @ widen(b, tf32), alpha, beta, c, blocks)
