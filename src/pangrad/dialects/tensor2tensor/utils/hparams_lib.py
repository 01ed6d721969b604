"""Making and copying sets of hyperparameters."""

from __future__ import annotations

import copy
from typing import Any

from pangrad.dialects.tensor2tensor.utils import registry

__all__ = ["add_problem_hparams", "copy_hparams", "create_hparams"]


def copy_hparams(hparams: Any) -> Any:
    copied = copy.copy(hparams)
    copied._kinds = dict(hparams._kinds)
    return copied


def create_hparams(
    hparams_set: str, hparams_overrides_str: str = "", data_dir: str | None = None, problem_name: Any = None
) -> Any:
    hparams = registry.hparams(hparams_set)
    if data_dir:
        hparams.add_hparam("data_dir", data_dir)
    hparams.parse(hparams_overrides_str or "")
    if problem_name:
        add_problem_hparams(hparams, problem_name)
    return hparams


def add_problem_hparams(hparams: Any, problem_name_or_instance: Any) -> None:
    given = problem_name_or_instance
    hparams.problem = registry.problem(given) if isinstance(given, str) else given
    hparams.problem_hparams = hparams.problem.get_hparams(hparams)
