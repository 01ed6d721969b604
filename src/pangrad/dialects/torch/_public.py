"""The decorator for PyTorch's functions of tensors. Those that take none use the kit's plain one."""

from pangrad.dialects.kit import Public
from pangrad.dialects.torch._door import KEYWORDS, door
from pangrad.dialects.torch._tensor import Tensor

public = Public(door, KEYWORDS, Tensor, "torch")
