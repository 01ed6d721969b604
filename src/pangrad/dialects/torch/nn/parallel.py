"""Wrappers that spread a batch over devices. Here the first device gets the whole batch."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from pangrad import ops
from pangrad.core.device import CPU, gpu_count
from pangrad.core.errors import UnsupportedError
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import map_tensors
from pangrad.dialects.kit import hints, paths, public, publish
from pangrad.dialects.torch._placement import DeviceLike, device_for, gpu_for
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.distributed.replicas import GradientAverager, broadcast_in_place

if TYPE_CHECKING:
    from pangrad.dialects.torch.distributed._groups import Subgroup

__all__ = ["DataParallel", "DistributedDataParallel", "data_parallel", "parallel_apply", "replicate"]

Result = TypeVar("Result")


def _moved(values: object, index: int) -> Any:
    """With every tensor on that GPU, or on the CPU for -1."""
    return map_tensors(lambda x: ops.to_device(x, CPU if index < 0 else device_for(index)), values)


def _index(device: DeviceLike) -> int:
    return -1 if device == -1 or device_for(device) is CPU else gpu_for(device).ordinal


class DataParallel(Module):
    """Holds `module`, and calls it with its inputs on the first of the GPUs `device_ids`, if there is one."""

    def __init__(
        self, module: Module, device_ids: Sequence[DeviceLike] | None = None, output_device: DeviceLike = None,
        dim: int = 0,
    ) -> None:  # fmt: skip
        super().__init__()
        self.module, self.dim = module, dim
        self._place(range(gpu_count()) if device_ids is None else device_ids, output_device)
        if len(self.device_ids) == 1:
            module.to(self.device_ids[0])

    def _place(self, device_ids: Any, output_device: DeviceLike) -> None:
        self.device_ids = [gpu_for(device).ordinal for device in device_ids] if gpu_count() else []
        if self.device_ids:
            self.output_device = self.device_ids[0] if output_device is None else _index(output_device)

    def forward(self, *inputs: object, **kwargs: object) -> Any:
        if not (self.device_ids and gpu_count()):
            return self.module(*inputs, **kwargs)
        inputs, kwargs = _moved((inputs, kwargs), self.device_ids[0])
        output = self.module(*inputs, **kwargs)
        return output if len(self.device_ids) == 1 else _moved(output, self.output_device)


class _Reducer:
    """For libraries that start a synchronized backward pass themselves, in the middle of the wrapper's call."""

    def __init__(self, averager: GradientAverager) -> None:
        self._averager = averager

    @hints("outputs")
    def prepare_for_backward(self, outputs: object) -> None:
        self._averager.armed = True

    def _rebuild_buckets(self) -> bool:
        return False


class DistributedDataParallel(DataParallel):
    """All ranks start from the first one's weights, and each backward pass ends by averaging their gradients.

    The other options only tune communication. Unused parameters are always found.
    """

    parameters_to_ignore: Container[str] = ()  # the names of those that each rank keeps for itself

    @hints("bucket_cap_mb", "check_reduction", "gradient_as_bucket_view")
    def __init__(
        self,
        module: Module,
        device_ids: Sequence[DeviceLike] | None = None,
        output_device: DeviceLike = None,
        dim: int = 0,
        broadcast_buffers: bool = True,
        init_sync: bool = True,
        process_group: Subgroup = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        check_reduction: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
    ) -> None:
        from pangrad.dialects.torch.distributed._groups import ranks_of, resolve

        super().__init__(module, (), dim=dim)
        self._place(device_ids or (), output_device)
        self.process_group, self.broadcast_buffers = resolve(process_group), broadcast_buffers
        self.require_backward_grad_sync = self.require_forward_param_sync = True
        self.find_unused_parameters, self.static_graph = find_unused_parameters, static_graph
        self.parameters_to_ignore = set(getattr(module, "_ddp_params_and_buffers_to_ignore", ()))
        parameters = self._shared(module.named_parameters())
        self._averager = GradientAverager(parameters, ranks_of(process_group))
        if init_sync:
            buffers = self._shared(module.named_buffers()) if broadcast_buffers else []
            broadcast_in_place([*parameters, *buffers], group=self._averager.group)

    @property
    def reducer(self) -> _Reducer:
        return _Reducer(self._averager)

    def _shared(self, named: Iterable[tuple[str, BaseTensor]]) -> list[BaseTensor]:
        return [x for name, x in named if name not in self.parameters_to_ignore]

    def _get_ddp_logging_data(self) -> dict[str, object]:
        """No statistics are kept."""
        return {}

    def forward(self, *inputs: object, **kwargs: object) -> Any:
        if self.broadcast_buffers and self.require_forward_param_sync:
            broadcast_in_place(self._shared(self.module.named_buffers()), group=self._averager.group)
        output = super().forward(*inputs, **kwargs)  # which may change what is required
        # As in the original, only a pass that is synchronized makes the next one share the buffers.
        self.require_forward_param_sync = ops.is_grad_enabled() and self.require_backward_grad_sync
        if ops.is_grad_enabled():
            self._averager.armed = self.require_backward_grad_sync
        return output

    @contextmanager
    def no_sync(self) -> Iterator[None]:
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before


@public
def data_parallel(
    module: Module,
    inputs: object,
    device_ids: Sequence[DeviceLike] | None = None,
    output_device: DeviceLike = None,
    dim: int = 0,
    module_kwargs: Mapping[str, object] | None = None,
) -> Any:
    """One call of `module`, as `DataParallel` would make it."""
    wrapper = DataParallel(module, device_ids, output_device, dim)
    return wrapper(*(inputs if isinstance(inputs, tuple) else (inputs,)), **(module_kwargs or {}))


@public(hints=("devices",))
def parallel_apply(
    modules: Sequence[Callable[..., Result]], inputs: Sequence[object],
    kwargs_tup: Sequence[dict[str, object]] | None = None, devices: object = None,
) -> list[Result]:  # fmt: skip
    """Call each module with its inputs, one after another."""
    calls = zip(modules, inputs, kwargs_tup or [{}] * len(modules), strict=True)
    return [module(*(x if isinstance(x, list | tuple) else (x,)), **options) for module, x, options in calls]


@public
def replicate(network: Module, devices: Sequence[DeviceLike], detach: bool = False) -> list[Module]:
    """For one device, on which the module must lie already, the module itself. No copies are made."""
    if detach or len(devices) > 1:
        raise UnsupportedError("pangrad makes no replicas of a module; use DistributedDataParallel.")
    return [network] * len(devices)


paths(__name__, {"parallel_apply": {"parallel_apply": parallel_apply}, "replicate": {"replicate": replicate}})
publish("torch.nn.parallel.data_parallel", DataParallel)
paths(__name__, {"data_parallel": {"data_parallel": data_parallel}})
publish("torch.nn.parallel.distributed", DistributedDataParallel)
