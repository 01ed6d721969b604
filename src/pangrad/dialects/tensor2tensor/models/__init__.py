"""Importing this registers every model and set of hyperparameters."""

from pangrad.dialects.tensor2tensor.layers.common_hparams import basic_params1
from pangrad.dialects.tensor2tensor.models import basic, resnet, transformer
from pangrad.dialects.tensor2tensor.utils.registry import model, register_hparams

__all__ = ["basic", "model", "resnet", "transformer"]

# Not where it is defined: registering imports the models, and their base class needs that module first.
register_hparams("basic_1")(basic_params1)
