"""Fourier and cosine transforms, over the last axes."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
from pangrad.core.errors import DTypeError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Axes, Input, Int, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Tensor
from pangrad.dialects.tensorflow._ops.unary import floats
from pangrad.ops import fft as fourier
from pangrad.ops.composites import signals


def _last(count: int) -> tuple[int, ...]:
    return tuple(range(-count, 0))


def _complex(x: Input) -> EagerTensor:
    if not x.dtype.is_complex:
        raise DTypeError(f"Expected a tensor of complex numbers, not {x.dtype.name}. Use tf.cast.")
    return x


@op("FFT", result=lambda input, *_: input)
def _transform(input: Input, rank: int, inverse: bool, name: str | None = None) -> Tensor:
    return (fourier.ifftn if inverse else fourier.fftn)(_complex(input), axes=_last(rank))


def _real_spec(x: Tensor, rank: int, lengths: Sequence[int | None] | None, inverse: bool) -> TensorSpec:
    if lengths is None or (None not in lengths and x.shape.rank is not None):
        return NotImplemented
    dtype = x.dtype.real_dtype if inverse else dtypes.complex128 if x.dtype is dtypes.float64 else dtypes.complex64
    return TensorSpec(x.shape[:-rank].concatenate([None] * rank), dtype)


@op("RFFT", result=_real_spec)
def _of_reals(input: Input, rank: int, fft_length: Ints, inverse: bool, name: str | None = None) -> Tensor:
    if inverse:
        return fourier.irfftn(_complex(input), s=fft_length, axes=_last(rank))
    return fourier.rfftn(floats(input), s=fft_length, axes=_last(rank))


def _spectrum(x: TensorLike) -> Tensor:
    return convert_to_tensor(x, dtype_hint=None if hasattr(x, "dtype") else dtypes.complex64)


@public
def fft(input: TensorLike, name: str | None = None) -> Tensor:
    """The spectrum of complex values over the last axis."""
    return _transform(_spectrum(input), 1, False, name)


@public
def ifft(input: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `fft`."""
    return _transform(_spectrum(input), 1, True, name)


@public
def rfft(input_tensor: TensorLike, fft_length: Ints = None, name: str | None = None) -> Tensor:
    """The spectrum of real values over the last axis, cut or padded to `fft_length`, less its mirrored half."""
    return _of_reals(input_tensor, 1, fft_length, False, name)


@public
def irfft(input_tensor: TensorLike, fft_length: Ints = None, name: str | None = None) -> Tensor:
    """The inverse of `rfft`."""
    return _of_reals(_spectrum(input_tensor), 1, fft_length, True, name)


@public
def fft2d(input: TensorLike, name: str | None = None) -> Tensor:
    """The spectrum of complex values over the last two axes."""
    return _transform(_spectrum(input), 2, False, name)


@public
def ifft2d(input: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `fft2d`."""
    return _transform(_spectrum(input), 2, True, name)


@public
def rfft2d(input_tensor: TensorLike, fft_length: Ints = None, name: str | None = None) -> Tensor:
    """The spectrum of real values over the last two axes, cut or padded to `fft_length`, less its mirrored half."""
    return _of_reals(input_tensor, 2, fft_length, False, name)


@public
def irfft2d(input_tensor: TensorLike, fft_length: Ints = None, name: str | None = None) -> Tensor:
    """The inverse of `rfft2d`."""
    return _of_reals(_spectrum(input_tensor), 2, fft_length, True, name)


@public
def fft3d(input: TensorLike, name: str | None = None) -> Tensor:
    """The spectrum of complex values over the last three axes."""
    return _transform(_spectrum(input), 3, False, name)


@public
def ifft3d(input: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `fft3d`."""
    return _transform(_spectrum(input), 3, True, name)


@public
def rfft3d(input_tensor: TensorLike, fft_length: Ints = None, name: str | None = None) -> Tensor:
    """The spectrum of real values over the last three axes, cut or padded to `fft_length`, less its mirrored half."""
    return _of_reals(input_tensor, 3, fft_length, False, name)


@public
def irfft3d(input_tensor: TensorLike, fft_length: Ints = None, name: str | None = None) -> Tensor:
    """The inverse of `rfft3d`."""
    return _of_reals(_spectrum(input_tensor), 3, fft_length, True, name)


@op("fftshift", result=lambda x, axes: x)
def fftshift(x: Input, axes: Axes = None, name: str | None = None) -> Tensor:
    """A spectrum rolled so that the frequency zero is in the middle."""
    return fourier.fftshift(x, axes=tuple(axes) if isinstance(axes, list) else axes)


@op("ifftshift", result=lambda x, axes: x)
def ifftshift(x: Input, axes: Axes = None, name: str | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return fourier.ifftshift(x, axes=tuple(axes) if isinstance(axes, list) else axes)


@op("dct")
def dct(
    input: Input, type: int = 2, n: Int = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Tensor:
    """The cosine transform of type 1 to 4 along the last axis, cut or padded to `n`. `norm` may be "ortho"."""
    if axis != -1 or type not in (1, 2, 3, 4) or norm not in (None, "ortho") or (type == 1 and norm):
        raise ValueError(f"There is no cosine transform with {type=}, {norm=} and {axis=}.")
    if n is not None:
        input = ops.pad(input, [*[(0, 0)] * (ops.ndim(input) - 1), (0, n - ops.shape(input)[-1])])
    return signals.cosine_transform(floats(input), type, orthonormal=bool(norm))


@public
def idct(
    input: TensorLike, type: int = 2, n: Int = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Tensor:
    """The inverse of `dct`: exactly with the norm "ortho", and otherwise up to a factor."""
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm, name)
