"""Taking over PyTorch's own operators, which pangrad can't offer: it has none of them."""


def is_traceable_wrapper_subclass(_value: object) -> bool:
    """False, since no such tensor can be made."""
    return False


def _get_current_dispatch_mode_stack() -> list[object]:
    """Empty, since no dispatch mode can be entered."""
    return []


def _get_current_dispatch_mode() -> None:
    """There is none."""
