"""The hyperparameters that every model has."""

from __future__ import annotations

from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensorflow._framework.op import public

__all__ = ["basic_params1"]

# The original's switches for variants that pangrad lacks, each with the value that turns it off.
_ONLY: dict[str, Any] = {
    "activation_dtype": "float32", "weight_dtype": "float32", "bottom": {}, "top": {}, "loss": {}, "name": {},
    "weights_fn": {}, "vocab_divisor": 1, "symbol_dropout": 0.0, "factored_logits": False, "prepend_mode": "none",
    "scheduled_sampling_prob": 0.0, "sampling_method": "argmax", "pack_dataset": False, "split_to_length": 0,
    "max_input_seq_length": 0, "max_target_seq_length": 0, "num_area_layers": 0,
    "layer_prepostprocess_dropout_broadcast_dims": "",
}  # fmt: skip


def refuse_variants(hparams: HParams, only: dict[str, object] = _ONLY) -> None:
    for name, value in only.items():
        if (given := getattr(hparams, name, value)) != value:
            raise UnsupportedError(f"pangrad's tensor2tensor needs hparams.{name} = {value!r}, but got {given!r}.")


def changed(hparams: HParams, **values: object) -> HParams:
    for name, value in values.items():
        hparams.del_hparam(name)
        hparams.add_hparam(name, value)
    return hparams


@public
def basic_params1() -> HParams:
    """The hyperparameters from which all other sets start."""
    return HParams(
        batch_size=4096, batch_shuffle_size=512, use_fixed_batch_size=False, min_length=0, max_length=0,
        min_length_bucket=8, length_bucket_step=1.1, eval_drop_long_sequences=False,
        num_hidden_layers=4, hidden_size=64, kernel_height=3, kernel_width=1, compress_steps=0,
        dropout=0.2, label_smoothing=0.1, weight_decay=1e-6, weight_noise=0.0,
        initializer="orthogonal", initializer_gain=1.5,
        optimizer="adam", optimizer_adam_beta1=0.85, optimizer_adam_beta2=0.997, optimizer_adam_epsilon=1e-6,
        optimizer_momentum_momentum=0.9, optimizer_momentum_nesterov=False, clip_grad_norm=2.0, grad_noise_scale=0.0,
        learning_rate=0.1, learning_rate_constant=1.0, learning_rate_schedule="legacy", learning_rate_warmup_steps=100,
        learning_rate_decay_scheme="none", learning_rate_decay_steps=5000, learning_rate_decay_rate=1.0,
        learning_rate_decay_staircase=False, learning_rate_minimum=None, learning_rate_cosine_cycle_steps=250_000,
        layer_preprocess_sequence="none", layer_postprocess_sequence="dan", layer_prepostprocess_dropout=0.1,
        norm_type="layer", norm_epsilon=1e-6,
        multiply_embedding_mode="sqrt_depth", shared_embedding=False, shared_embedding_and_softmax_weights=False,
        symbol_modality_num_shards=1,
        **{name: type(value)(value) for name, value in _ONLY.items()},  # each set gets dictionaries of its own
    )  # fmt: skip
