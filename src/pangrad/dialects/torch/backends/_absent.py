"""A library that pangrad doesn't use."""

from pangrad.dialects.kit import public


@public
def is_available() -> bool:
    """False: pangrad doesn't use this library."""
    return False


is_built = public.alias("is_built", is_available)
