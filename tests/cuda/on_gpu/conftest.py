"""These tests need a GPU. Without one they skip, and `test_without_gpu.py` runs them on a stand-in."""

import pytest

from pangrad.core.device import as_device
from pangrad.core.errors import DeviceError


@pytest.fixture(autouse=True)
def gpu():
    try:
        return as_device("cuda")
    except DeviceError as error:
        pytest.skip(str(error))
