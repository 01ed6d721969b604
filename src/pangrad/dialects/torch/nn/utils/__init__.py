"""Clipping, weight normalization and other tools for modules."""

from typing import TYPE_CHECKING

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.torch.nn.utils._parameters import (
    clip_grad_norm,
    clip_grad_norm_,
    clip_grad_value_,
    clip_grads_with_norm_,
    get_total_norm,
    parameters_to_vector,
    skip_init,
    vector_to_parameters,
)
from pangrad.dialects.torch.nn.utils._weights import (
    remove_spectral_norm,
    remove_weight_norm,
    spectral_norm,
    weight_norm,
)

if TYPE_CHECKING:  # a program gets them on first use
    from pangrad.dialects.torch.nn.utils import parametrizations, parametrize, prune, rnn

if ON_FIRST_USE:
    from pangrad.dialects.torch.nn.utils.fusion import (
        fuse_conv_bn_eval,
        fuse_conv_bn_weights,
        fuse_linear_bn_eval,
        fuse_linear_bn_weights,
    )

paths(__name__, {"stateless": "pangrad.dialects.torch.func"})
paths(__name__, dict.fromkeys(("clip_grad", "convert_parameters", "weight_norm", "spectral_norm"), "."))
