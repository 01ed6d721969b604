"""`tensorflow.python.client.device_lib`."""

from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._sessions.session import DeviceAttributes, described_devices

__all__ = ["DeviceAttributes", "list_local_devices"]


@public
def list_local_devices(session_config: Message = None) -> list[DeviceAttributes]:
    """A description of each device of this machine."""
    return described_devices(session_config)
