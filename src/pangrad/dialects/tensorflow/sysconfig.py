"""`tf.sysconfig`."""

from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow._framework.placement import physical_count

__all__ = ["get_build_info"]


@public
def get_build_info() -> dict[str, bool]:
    """Which accelerators this installation can use."""
    return {"is_cuda_build": physical_count() > 0, "is_rocm_build": False, "is_tensorrt_build": False}
