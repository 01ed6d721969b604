"""Gradients."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.torch.autograd._passes import Variable, backward, grad
from pangrad.dialects.torch.autograd.anomaly_mode import detect_anomaly, set_detect_anomaly
from pangrad.dialects.torch.autograd.function import Function
from pangrad.dialects.torch.autograd.grad_mode import enable_grad, inference_mode, no_grad, set_grad_enabled

if ON_FIRST_USE:
    from pangrad.dialects.torch.autograd import functional, graph, profiler, profiler_util
    from pangrad.dialects.torch.autograd._checking import GradcheckError, gradcheck, gradgradcheck
    from pangrad.dialects.torch.autograd.profiler import _profiler_enabled
    from pangrad.dialects.torch.autograd.profiler_util import DeviceType

paths(__name__, {"variable": {"Variable": Variable}})
