"""Weight and spectral normalization, and orthogonality, as parametrizations."""

from __future__ import annotations

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.torch import linalg
from pangrad.dialects.torch._sampling import randn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.utils._weights import M, add_singular_vectors, output_axis
from pangrad.dialects.torch.nn.utils.parametrize import register_parametrization
from pangrad.ops import norms
from pangrad.ops.composites.matrices import identity_for, with_diagonal

__all__ = [
    "weight_norm", "spectral_norm", "orthogonal",
]  # fmt: skip


class _WeightNorm(Module):
    def __init__(self, dim: int | None) -> None:
        super().__init__()
        self.dim = None if dim == -1 else dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return norms.weight_norm(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return norms.norm_except(weight, self.dim), weight


class _SpectralNorm(Module):
    def __init__(self, weight: Tensor, n_power_iterations: int, dim: int, eps: float) -> None:
        super().__init__()
        self.n_power_iterations, self.dim, self.eps = n_power_iterations, dim, eps
        add_singular_vectors(self, "", weight, dim, eps)
        self._normalized(weight, 15)

    def _normalized(self, weight: Tensor, iterations: int) -> Tensor:
        # This form updates the left vector first, which is what the engine does for the transposed matrix.
        moved = ops.moveaxis(weight, self.dim, 0)
        transposed = ops.matrix_transpose(ops.reshape(moved, (ops.shape(moved)[0], -1)))
        scaled = norms.spectral_norm(transposed, self._v, self._u, iterations=iterations, eps=self.eps)
        return ops.moveaxis(ops.reshape(ops.matrix_transpose(scaled), ops.shape(moved)), 0, self.dim)

    def forward(self, weight: Tensor) -> Tensor:
        return self._normalized(weight, self.n_power_iterations if self.training else 0)


class _Orthogonal(Module):
    """Its input holds a skew-symmetric matrix's lower triangle, or Householder vectors, which then turn `base`."""

    base: Tensor

    def __init__(self, orthogonal_map: str, use_trivialization: bool) -> None:
        super().__init__()
        self.orthogonal_map = orthogonal_map
        if use_trivialization:
            self.register_buffer("base", None)

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[-2] < x.shape[-1]:
            return self.forward(x.mT).mT
        rows, columns = x.shape[-2:]
        if self.orthogonal_map == "householder":
            vectors = x.tril(-1)
            turn = linalg.householder_product(vectors, 2 / (1 + vectors.abs().square().sum(-2)))
            turn = turn * ops.diagonal(x).int().unsqueeze(-2)
        else:
            lower = ops.concat([x.tril(), x.new_zeros(*x.shape[:-1], rows - columns)], axis=-1)
            skew, identity = lower - lower.mH, identity_for(lower)
            cayley = self.orthogonal_map == "cayley"
            turn = (linalg.solve(identity - skew / 2, identity + skew / 2) if cayley else skew.matrix_exp())[
                ..., :columns
            ]
        return self.base @ turn if "base" in self._buffers else turn

    def right_inverse(self, weight: Tensor) -> Tensor:
        if weight.shape[-2] < weight.shape[-1]:
            return self.right_inverse(weight.mT).mT
        rows, columns = weight.shape[-2:]
        if "base" in self._buffers:
            q, r = linalg.qr(ops.concat([weight, randn(*weight.shape[:-1], rows - columns).to(weight)], axis=-1))
            self.base = q * ops.diagonal(r).sgn().unsqueeze(-2)
            return with_diagonal(ops.zeros_like(weight), -weight.new_ones(columns))
        if self.orthogonal_map != "householder":
            raise NotImplementedError(f"No input of the map {self.orthogonal_map!r} is known to give this matrix.")
        vectors, scales = weight.geqrf()
        return with_diagonal(vectors, ops.diagonal(vectors).sgn() * ops.where(scales == 0, -1, 1))


@public
def orthogonal(
    module: M, name: str = "weight", orthogonal_map: str | None = None, *, use_trivialization: bool = True
) -> M:
    """Keep the rows or columns of the matrix `name` orthonormal, by "matrix_exp", "cayley" or "householder"."""
    weight = getattr(module, name)
    square = weight.shape[-2:-1] == weight.shape[-1:] or weight.is_complex()
    chosen = orthogonal_map or ("matrix_exp" if square else "householder")
    if weight.ndim < 2 or chosen not in ("matrix_exp", "cayley", "householder"):
        raise ValueError(f"orthogonal needs a matrix and a known map, not shape {weight.shape} and {chosen!r}.")
    return register_parametrization(module, name, _Orthogonal(chosen, use_trivialization), unsafe=True)


@public
def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """Learn the weight `name` as a length and a direction, for each slice along `dim`."""

    def rename_older_keys(state_dict: dict[str, Tensor], prefix: str, *_: object) -> None:
        for place, suffix in enumerate(("_g", "_v")):
            if (old := prefix + name + suffix) in state_dict:
                state_dict[f"{prefix}parametrizations.{name}.original{place}"] = state_dict.pop(old)

    module._register_load_state_dict_pre_hook(rename_older_keys)
    return register_parametrization(module, name, _WeightNorm(dim), unsafe=True)


@public
def spectral_norm(
    module: M, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> M:
    """Divide the weight `name` by an estimate of its largest singular value, which training refines at each read."""
    scaling = _SpectralNorm(getattr(module, name), n_power_iterations, output_axis(module, dim), eps)
    return register_parametrization(module, name, scaling)
