"""The nodes with which TensorFlow saves and restores a graph's variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._framework.building import is_variable
from pangrad.dialects.tensorflow._graphdef.builder import Step
from pangrad.dialects.tensorflow._graphdef.writing import Writer
from pangrad.formats.tensorflow import protos


def add_saver(out: Writer, values: Mapping[str, Any], scope: str) -> Message:
    """Add the steps that save variables and constants by these keys, and restore the former. Gives their SaverDef."""
    out.scope, keys = scope, sorted(values)
    out.forget_order()
    prefix = out.op("PlaceholderWithDefault", "model", shape=())
    tensors = [out.wire(values[key]) for key in keys]
    with out.after(out.step("SaveV2", prefix, keys, [""] * len(keys), tensors)):
        saved = out.step("Identity", prefix)
    keys, assigned = [key for key in keys if is_variable(values[key])], list[Step]()
    if keys:
        restored = out.op("RestoreV2", prefix, keys, [""] * len(keys), dtypes=[values[key].dtype for key in keys])
        for key, value in zip(keys, restored, strict=True):
            out.forget_order()
            out.assign(values[key], value)
            assigned += filter(None, [out.block.last_write])
    out.forget_order()
    with out.after(*assigned):
        done = out.step("NoOp")
    prefix.step.name, saved.name, done.name = (f"{scope}/{x}" for x in ("Const", "control_dependency", "restore_all"))
    names = {"filename_tensor_name": f"{prefix.step.name}:0", "save_tensor_name": f"{saved.name}:0"}
    return protos.SaverDef(**names, restore_op_name=done.name, version=2)
