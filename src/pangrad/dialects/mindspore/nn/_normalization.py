"""Normalization layers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pangrad import distributed, ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.mindspore._arguments import Sizes, choice, refuse
from pangrad.dialects.mindspore._initializers import Init
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike, float32
from pangrad.dialects.mindspore.communication import group_named
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._layers import new_parameter
from pangrad.dialects.mindspore.ops import _primitives
from pangrad.nn import functional as F
from pangrad.ops import norms


class _BatchNorm(Cell):
    """`momentum` weighs the old statistics. As in MindSpore, assigning to it or to `eps` later changes nothing."""

    _ranks: tuple[int, ...]
    _shown = ("num_features", "eps", "momentum", "gamma", "beta", "moving_mean", "moving_variance")

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        moving_mean_init: Init = "zeros",
        moving_var_init: Init = "ones",
        use_batch_statistics: bool | None = None,
        data_format: str = "NCHW",
        dtype: DTypeLike = float32,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self._rate, self._eps = 1 - momentum, eps
        self.use_batch_statistics = use_batch_statistics
        self.format = choice(self.cls_name, "data_format", data_format, ("NCHW", "NHWC", "NCDHW"))
        self.moving_mean = new_parameter(moving_mean_init, num_features, dtype, trained=False)
        self.moving_variance = new_parameter(moving_var_init, num_features, dtype, trained=False)
        self.gamma = new_parameter(gamma_init, num_features, dtype, trained=affine)
        self.beta = new_parameter(beta_init, num_features, dtype, trained=affine)

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        super().__setstate__(
            {"_rate": 1 - state["momentum"], "_eps": state["eps"], **state}
        )  # older pickles lack these

    def construct(self, x: Tensor) -> Tensor:
        if x.ndim not in self._ranks:
            raise ShapeError(f"{self.cls_name} takes {' or '.join(map(str, self._ranks))} axes, not shape {x.shape}.")
        # Without history, even if a gradient function was handed every parameter of the network.
        running = [ops.detach(part) if part._node else part for part in (self.moving_mean, self.moving_variance)]
        return norms.batch_norm(
            x,
            running[0],
            running[1],
            self.gamma,
            self.beta,
            training=self.training if self.use_batch_statistics is None else self.use_batch_statistics,
            rate=self._rate,
            eps=self._eps,
            axis=x.ndim - 1 if self.format == "NHWC" else 1,
        )


class BatchNorm1d(_BatchNorm):
    """`BatchNorm2d` for (batch, channels) or (batch, channels, length)."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Standardizes each channel of (batch, channels, height, width), then scales by `gamma` and adds `beta`.

    Training uses the batch's statistics and updates the running ones, which are used otherwise.

    Args:
        num_features: the number of channels.
        momentum: the weight of the old running statistics in each update.
        affine: whether `gamma` and `beta` are learned.
        use_batch_statistics: True or False to use the batch's always or never.
    """

    _ranks = (4,)


class SyncBatchNorm(_BatchNorm):
    """`BatchNorm2d`, which in training uses the statistics of all ranks' batches together."""

    _ranks = (2, 3, 4)

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        moving_mean_init: Init = "zeros",
        moving_var_init: Init = "ones",
        use_batch_statistics: bool | None = None,
        process_groups: list[list[int]] | None = None,
        dtype: DTypeLike = float32,
    ) -> None:
        refuse("SyncBatchNorm", process_groups=process_groups)
        first_values = gamma_init, beta_init, moving_mean_init, moving_var_init
        super().__init__(num_features, eps, momentum, affine, *first_values, use_batch_statistics, dtype=dtype)

    def construct(self, x: Tensor) -> Tensor:
        with distributed.synchronized_batch_norm(group_named(None)):
            return super().construct(x)


class BatchNorm3d(Cell):
    """`BatchNorm2d` for volumes. It holds a 2-D layer, whose name is in those of the parameters."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        moving_mean_init: Init = "zeros",
        moving_var_init: Init = "ones",
        use_batch_statistics: bool | None = None,
        dtype: DTypeLike = float32,
    ) -> None:
        super().__init__()
        first_values = gamma_init, beta_init, moving_mean_init, moving_var_init
        self.bn2d = BatchNorm2d(num_features, eps, momentum, affine, *first_values, use_batch_statistics, dtype=dtype)

    def construct(self, x: Tensor) -> Tensor:
        if x.ndim != 5:
            raise ShapeError(f"BatchNorm3d takes 5 axes, not shape {x.shape}.")
        return self.bn2d(ops.flatten(x, 2, 3)).reshape(x.shape)


class _InstanceNorm(Cell):
    """Each sample's own statistics in training, and their running averages after. `momentum` weighs the new ones."""

    _rank: int
    _shown = _BatchNorm._shown

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.1,
        affine: bool = True,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        dtype: DTypeLike = float32,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.moving_mean = new_parameter("zeros", num_features, dtype, trained=False)
        self.moving_variance = new_parameter("ones", num_features, dtype, trained=False)
        self.gamma = new_parameter(gamma_init, num_features, dtype, trained=affine)
        self.beta = new_parameter(beta_init, num_features, dtype, trained=affine)

    def construct(self, x: Tensor) -> Tensor:
        if x.ndim != self._rank:
            raise ShapeError(f"{self.cls_name} takes {self._rank} axes, not shape {x.shape}.")
        mean, variance = (ops.detach(part) if part._node else part for part in (self.moving_mean, self.moving_variance))
        return F.instance_norm(x, mean, variance, self.gamma, self.beta, self.training, self.momentum, self.eps)


class InstanceNorm1d(_InstanceNorm):
    """Standardizes each channel of each sample of (batch, channels, length)."""

    _rank = 3


class InstanceNorm2d(_InstanceNorm):
    """Standardizes each channel of each sample of (batch, channels, height, width)."""

    _rank = 4


class InstanceNorm3d(_InstanceNorm):
    """Standardizes each channel of each sample of (batch, channels, depth, height, width)."""

    _rank = 5


class LayerNorm(Cell):
    """Standardizes over the axes from `begin_norm_axis`, then applies `gamma` and `beta` of `normalized_shape`.

    nn.LayerNorm((16,))(ops.ones((4, 10, 16)))
    """

    _shown = ("normalized_shape", "begin_norm_axis", "begin_params_axis", "gamma", "beta")

    def __init__(
        self,
        normalized_shape: Sizes,
        begin_norm_axis: int = -1,
        begin_params_axis: int = -1,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        epsilon: float = 1e-7,
        dtype: DTypeLike = float32,
    ) -> None:
        super().__init__()
        self.normalized_shape, self.epsilon = normalized_shape, epsilon
        self.begin_norm_axis, self.begin_params_axis = begin_norm_axis, begin_params_axis
        self.gamma = new_parameter(gamma_init, normalized_shape, dtype)
        self.beta = new_parameter(beta_init, normalized_shape, dtype)

    @property
    def layer_norm(self) -> _primitives.LayerNorm:
        """The operator, for a subclass's own `construct`."""
        return _primitives.LayerNorm(self.begin_norm_axis, self.begin_params_axis, self.epsilon)

    def construct(self, input_x: Tensor) -> Tensor:
        if input_x.shape[self.begin_params_axis :] != self.gamma.shape:
            raise ShapeError(
                f"LayerNorm expects shape {self.gamma.shape} from axis {self.begin_params_axis} on, "
                f"but got {input_x.shape}."
            )
        axes = tuple(range(input_x.ndim))[self.begin_norm_axis :]
        if len(axes) == self.gamma.ndim:
            return ops.standardize(input_x, axes, eps=self.epsilon, scale=self.gamma, shift=self.beta)[0]
        return ops.standardize(input_x, axes, eps=self.epsilon)[0] * self.gamma + self.beta


class GroupNorm(Cell):
    """Standardizes each sample within groups of channels, then scales and shifts each channel."""

    _shown = ("num_groups", "num_channels")

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        dtype: DTypeLike = float32,
    ) -> None:
        super().__init__()
        self.num_groups, self.num_channels, self.eps = num_groups, num_channels, eps
        self.gamma = new_parameter(gamma_init, num_channels, dtype, trained=affine)
        self.beta = new_parameter(beta_init, num_channels, dtype, trained=affine)

    def construct(self, x: Tensor) -> Tensor:
        return norms.group_norm(x, self.num_groups, self.gamma, self.beta, eps=self.eps)
