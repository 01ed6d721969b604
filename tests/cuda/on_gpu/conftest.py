"""These tests need a GPU. Without one they skip, and `test_without_gpu.py` runs them on a stand-in."""

import pytest

from pangrad.core import tensor_float32
from pangrad.core.device import as_device
from pangrad.core.errors import DeviceError


@pytest.fixture(autouse=True)
def gpu():
    try:
        return as_device("cuda")
    except DeviceError as error:
        pytest.skip(str(error))


@pytest.fixture(autouse=True)
def full_precision(gpu):
    """So that every dialect's results can be compared closely with the CPU's."""
    tensor_float32.allow_tensor_float32("tests")
    yield
    del tensor_float32.allowed_by["tests"]
