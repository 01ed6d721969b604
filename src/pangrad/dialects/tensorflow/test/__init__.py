"""`tf.test`: unit tests, checks of gradients, and the questions that programs ask about accelerators."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.tensorflow.test import _devices
from pangrad.dialects.tensorflow.test._devices import (
    gpu_device_name,
    is_built_with_cuda,
    is_built_with_gpu_support,
    is_built_with_rocm,
    is_built_with_xla,
    is_gpu_available,
)

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.test._case import TestCase, main
    from pangrad.dialects.tensorflow.test._gradients import compute_gradient
    from pangrad.dialects.tensorflow.test._tools import Benchmark, assert_equal_graph_def, disable_with_predicate

paths(__name__, {"experimental": {"sync_devices": _devices.sync_devices}})
