"""The decorator for the functions of this package."""

from pangrad.dialects.torch import _public

public = _public.public.reporting("torch.nn.functional")
