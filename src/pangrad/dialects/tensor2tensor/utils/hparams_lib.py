"""Making and copying sets of hyperparameters."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING

from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor.utils import registry
from pangrad.dialects.tensorflow._framework.op import public

if TYPE_CHECKING:
    from pangrad.dialects.tensor2tensor.data_generators.problem import Problem

__all__ = ["add_problem_hparams", "copy_hparams", "create_hparams"]


@public
def copy_hparams(hparams: HParams) -> HParams:
    """A copy, whose settings can change without the original's."""
    copied = copy.copy(hparams)
    copied._kinds = dict(hparams._kinds)
    return copied


@public
def create_hparams(
    hparams_set: str, hparams_overrides_str: str = "", data_dir: str | None = None,
    problem_name: str | Problem | None = None,
) -> HParams:  # fmt: skip
    """The named set of hyperparameters, with overrides such as "hidden_size=8", and for a problem."""
    hparams = registry.hparams(hparams_set)
    if data_dir:
        hparams.add_hparam("data_dir", data_dir)
    hparams.parse(hparams_overrides_str or "")
    if problem_name:
        add_problem_hparams(hparams, problem_name)
    return hparams


@public
def add_problem_hparams(hparams: HParams, problem_name_or_instance: str | Problem) -> None:
    """Give the hyperparameters a `problem` and its `problem_hparams`."""
    given = problem_name_or_instance
    hparams.problem = registry.problem(given) if isinstance(given, str) else given
    hparams.problem_hparams = hparams.problem.get_hparams(hparams)
