"""`tensorflow.python.tools.inspect_checkpoint`."""

from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow._runtime.checkpoint_files import CheckpointReader


@public
def print_tensors_in_checkpoint_file(
    file_name: str, tensor_name: str | None, all_tensors: bool, all_tensor_names: bool = False
) -> None:
    """Print one tensor of a checkpoint, all of them, or their names; by default, their shapes."""
    reader = CheckpointReader(file_name)
    names = list(reader.bundle) if all_tensors or all_tensor_names else [tensor_name] if tensor_name else []
    for name in names:
        print("tensor_name: ", name)
        if all_tensors or not all_tensor_names:
            print(reader.get_tensor(name))
    if not names:
        print(reader.debug_string().decode())
