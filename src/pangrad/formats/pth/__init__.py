"""PyTorch's .pth files, zip and legacy.

On their own, `read_pth` and `write_pth` deal in containers of `StoredTensor` records. A dialect passes `read_pth` a
subclass of `Hooks` to get its own tensors and to admit module classes, and passes `write_pth` a `describe` function
that turns its objects into records.
"""

from pangrad.formats.pth.reader import Hooks, read_pth
from pangrad.formats.pth.records import DTYPES, Call, Global, Instance, Storage, StoredTensor
from pangrad.formats.pth.scripts import ScriptedModule
from pangrad.formats.pth.writer import write_pth

__all__ = [
    "DTYPES", "Call", "Global", "Hooks", "Instance", "Storage", "StoredTensor", "read_pth", "write_pth",
    "ScriptedModule",
]  # fmt: skip
