"""A problem without data, for trying models of sequences."""

from __future__ import annotations

from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor.data_generators.problem import Problem
from pangrad.dialects.tensor2tensor.layers.modalities import ModalityType
from pangrad.dialects.tensorflow._framework.op import public

__all__ = ["test_problem_hparams"]


@public
def test_problem_hparams(
    input_vocab_size: int, target_vocab_size: int, model_hparams: HParams | None = None
) -> HParams:
    """The problem's hyperparameters for sequences of symbols, with vocabularies of these sizes."""
    hparams = Problem().get_hparams(model_hparams)
    hparams.vocab_size = {"inputs": input_vocab_size, "targets": target_vocab_size}
    hparams.modality = dict.fromkeys(hparams.vocab_size, ModalityType.SYMBOL)
    return hparams
