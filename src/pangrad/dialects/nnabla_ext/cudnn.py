"""The same as `cuda`."""

from pangrad.dialects.nnabla_ext.cuda import clear_memory_cache, context, device_synchronize, synchronize

__all__ = ["context", "synchronize", "device_synchronize", "clear_memory_cache"]
