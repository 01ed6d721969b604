"""Complex tensors and their parts."""

from __future__ import annotations

from pangrad import ops
from pangrad.dialects.torch._autocast import WIDE_ON_CPU
from pangrad.dialects.torch._pointwise import unary
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import complexes
from pangrad.ops.composites import pointwise


def _conjugate(x: Tensor) -> Tensor:
    return ops.conj(x) if x._spec.dtype.kind == "c" else x


real = unary("real", lambda x: x.real, "The real parts.", method=False)
imag = unary("imag", lambda x: x.imag, "The imaginary parts of a complex tensor.", method=False)
angle = unary("angle", pointwise.angle, "The phase of each element, in radians.", in_place=False)
conj = unary("conj", complexes.conj_as_view, "The complex conjugates. A real tensor is its own.", in_place=False)
resolve_conj = unary(
    "resolve_conj",
    complexes.detached_from_source,
    "A copy of what `conj` gave; any other tensor itself.",
    in_place=False,
)
resolve_neg = unary(
    "resolve_neg", complexes.detached_from_source, "A copy of a part of what `conj` gave.", in_place=False
)
view_as_real = unary("view_as_real", complexes.as_pairs, "Both parts, along a new last axis.", method=False)
view_as_complex = unary("view_as_complex", complexes.from_pairs, "The inverse of `view_as_real`.", method=False)
conj_physical = unary("conj_physical", _conjugate, "The complex conjugates, in memory of their own.")


@public(method=True)
def is_conj(input: Tensor) -> bool:
    """Whether this is what `conj` gave, and not resolved since."""
    return ops.dtype(input).kind == "c" and complexes.is_conjugated(input)


@public(method=True)
def is_neg(input: Tensor) -> bool:
    """Whether this is the imaginary part of what `conj` gave."""
    return complexes.is_negated(input)


@public
def complex(real: Tensor, imag: Tensor) -> Tensor:
    """The complex numbers with these parts."""
    return complexes.from_parts(real, imag)


@public((WIDE_ON_CPU,))
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers with these magnitudes and phases."""
    return complexes.from_parts(abs * ops.cos(angle), abs * ops.sin(angle))
