"""A multilayer perceptron."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pangrad.dialects.kit import publish
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.layers import common_hparams
from pangrad.dialects.tensor2tensor.layers.common_layers import dropped
from pangrad.dialects.tensor2tensor.utils import registry, t2t_model
from pangrad.dialects.tensorflow._framework.op import public

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.tensor import Tensor

__all__ = ["BasicFcRelu", "basic_fc_small"]


@registry.register_model
class BasicFcRelu(t2t_model.T2TModel):
    """Dense layers with ReLU and dropout."""

    def body(self, features: dict[str, Tensor]) -> Tensor | tuple[Tensor, dict[str, Tensor]]:
        x = tf.layers.flatten(features["inputs"])
        for number in range(self.hparams.num_hidden_layers):
            x = tf.layers.dense(x, self.hparams.hidden_size, tf.nn.relu, name=f"layer_{number}")
            x = dropped(x, self.hparams.dropout)
        return x[:, None, None]


@public
@registry.register_hparams
def basic_fc_small() -> HParams:
    """Two hidden layers of 256 units."""
    return common_hparams.changed(
        common_hparams.basic_params1(), batch_size=128, hidden_size=256, num_hidden_layers=2, dropout=0.0,
        weight_decay=0.0, initializer="uniform_unit_scaling", initializer_gain=1.0,
    )  # fmt: skip


publish("tensor2tensor.models.basic", BasicFcRelu)
