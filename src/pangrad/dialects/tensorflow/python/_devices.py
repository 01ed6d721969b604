"""`tensorflow.python.client.device_lib`."""

from typing import Any

from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow._sessions.session import DeviceAttributes, described_devices

__all__ = ["DeviceAttributes", "list_local_devices"]


@public
def list_local_devices(session_config: Any = None) -> list[DeviceAttributes]:
    """A description of each device of this machine."""
    return described_devices(session_config)
