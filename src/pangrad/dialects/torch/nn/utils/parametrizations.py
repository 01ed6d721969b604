"""Weight and spectral normalization as parametrizations."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.utils._weights import M, add_singular_vectors, output_axis
from pangrad.dialects.torch.nn.utils.parametrize import register_parametrization
from pangrad.ops import norms

__all__ = ["weight_norm", "spectral_norm"]


class _WeightNorm(Module):
    def __init__(self, dim: int | None) -> None:
        super().__init__()
        self.dim = None if dim == -1 else dim

    def forward(self, weight_g: Any, weight_v: Any) -> Any:
        return norms.weight_norm(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Any) -> tuple[Any, Any]:
        return norms.norm_except(weight, self.dim), weight


class _SpectralNorm(Module):
    def __init__(self, weight: Any, n_power_iterations: int, dim: int, eps: float) -> None:
        super().__init__()
        self.n_power_iterations, self.dim, self.eps = n_power_iterations, dim, eps
        add_singular_vectors(self, "", weight, dim, eps)
        self._normalized(weight, 15)

    def _normalized(self, weight: Any, iterations: int) -> Any:
        # This form updates the left vector first, which is what the engine does for the transposed matrix.
        moved = ops.moveaxis(weight, self.dim, 0)
        transposed = ops.matrix_transpose(ops.reshape(moved, (ops.shape(moved)[0], -1)))
        scaled = norms.spectral_norm(transposed, self._v, self._u, iterations=iterations, eps=self.eps)
        return ops.moveaxis(ops.reshape(ops.matrix_transpose(scaled), ops.shape(moved)), 0, self.dim)

    def forward(self, weight: Any) -> Any:
        return self._normalized(weight, self.n_power_iterations if self.training else 0)


@public
def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """Learn the weight `name` as a length and a direction, for each slice along `dim`."""

    def rename_older_keys(state_dict: dict[str, Any], prefix: str, *_: Any) -> None:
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
