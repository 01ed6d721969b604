"""torchvision's API on pangrad's engine. Each submodule loads on first use."""

__version__ = "0.29.1"
__all__ = ["datasets", "get_image_backend", "io", "models", "ops", "transforms", "tv_tensors", "utils"]


def get_image_backend() -> str:
    return "PIL"
