"""Starting a model from the checkpoint of another."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._runtime.checkpoint_files import checkpoint_exists
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import global_variables, trainable_variables
from pangrad.dialects.tensorflow._sessions.saver import init_from_checkpoint


@public
def warm_start(
    ckpt_to_initialize_from: PathLike, vars_to_warm_start: str | Iterable[str | Variable] | None = ".*",
    var_name_to_vocab_info: Mapping[str, object] | None = None,
    var_name_to_prev_var_name: Mapping[str, str] | None = None,
) -> None:  # fmt: skip
    """Make variables start from a checkpoint's values.

    One pattern chooses among the trainable variables, and a list of them among all.
    """
    if var_name_to_vocab_info:
        raise UnsupportedError("pangrad can't warm start a variable onto another vocabulary.")
    if isinstance(vars_to_warm_start, str):
        chosen = trainable_variables(vars_to_warm_start)
    else:
        found = [global_variables(x) if isinstance(x, str) else x for x in vars_to_warm_start or ()]
        chosen = tf.nest.flatten(found)
    exported = os.path.join(os.fsdecode(ckpt_to_initialize_from), "variables", "variables")  # of a SavedModel
    if checkpoint_exists(exported):
        ckpt_to_initialize_from = exported
    renamed = dict(var_name_to_prev_var_name or {})
    if unused := renamed.keys() - {variable._name for variable in chosen}:
        raise ValueError(f"var_name_to_prev_var_name has variables that are not warm started: {sorted(unused)}")
    while chosen:  # more than once only if several start from one key
        pairs = {renamed.get(variable._name, variable._name): variable for variable in chosen}
        init_from_checkpoint(ckpt_to_initialize_from, pairs)
        done = set(map(id, pairs.values()))
        chosen = [variable for variable in chosen if id(variable) not in done]
