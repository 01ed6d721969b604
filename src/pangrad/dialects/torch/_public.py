"""The decorators for PyTorch's functions: `public` for those that take or make tensors, and `plain` for the others."""

from pangrad.dialects import kit
from pangrad.dialects.torch._door import KEYWORDS, door
from pangrad.dialects.torch._tensor import Tensor

public = kit.Public(door, KEYWORDS, Tensor, "torch")
plain = kit.public.reporting("torch")
