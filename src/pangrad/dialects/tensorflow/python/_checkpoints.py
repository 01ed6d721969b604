"""`tensorflow.python.tools.inspect_checkpoint`."""

from __future__ import annotations

import math

from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow._runtime.checkpoint_files import CheckpointReader

__all__ = ["print_tensors_in_checkpoint_file"]


@public
def print_tensors_in_checkpoint_file(
    file_name: str, tensor_name: str | None, all_tensors: bool, all_tensor_names: bool = False
) -> None:
    """Print one tensor of a checkpoint, all of them, or their names; by default, their shapes."""
    reader = CheckpointReader(file_name)
    shapes, types = reader.get_variable_to_shape_map(), reader.get_variable_to_dtype_map()
    names = sorted(shapes) if all_tensors or all_tensor_names else [tensor_name] if tensor_name else []
    for name in names:
        values = reader.get_tensor(name)
        print(f"tensor_name:  {name}" if Behavior.release_1 else f"tensor: {name} ({types[name].name}) {shapes[name]}")
        if all_tensors or not all_tensor_names:
            print(values)
    if not names:
        print(reader.debug_string().decode())
    print(f"# Total number of params: {sum(map(math.prod, shapes.values()))}")
