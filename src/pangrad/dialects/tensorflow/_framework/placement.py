"""Which device an op runs on, and where a variable or a new tensor lies."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device, as_device, gpu_count, placement
from pangrad.core.errors import OutOfMemoryError
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public, warn_runs_on_cpu
from pangrad.dialects.tensorflow._framework.context import context
from pangrad.dialects.tensorflow.errors import InvalidArgumentError, ResourceExhaustedError

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.annotations import Message
    from pangrad.dialects.tensorflow._framework.symbolic import Operation

TASK = "/job:localhost/replica:0/task:0"
MOST_HOST_INTEGERS = 1024  # a tensor with no more is likely sizes, indices or a counter, which Python will read
_PART = re.compile(r"(?:job|replica|task):[\w*-]+|(?:device:)?(?:xla_)?([a-z]pu)(?::(\d+|\*))?", re.IGNORECASE)


class Machine:
    # Asking the driver is put off until something needs a GPU, so that a program can first hide them.
    may_have_gpu = find_spec("cupy") is not None
    visible: list[int] | None = None  # CUDA's numbers of the GPUs that the program has chosen
    soft_placement = True


class Request(NamedTuple):
    """What a device scope asks for."""

    type: str
    number: int | None = None

    def __str__(self) -> str:
        return f"/device:{self.type}:{'*' if self.number is None else self.number}"


HOST = Request("CPU", 0)
DeviceScope: TypeAlias = "str | Request | Callable[[Operation], str] | None"
T = TypeVar("T")
Row = TypeVar("Row", bound=Sequence[BaseTensor])


def physical_count() -> int:
    count = gpu_count()
    Machine.may_have_gpu = count > 0
    return count


def visible_gpus(config: Message = None) -> list[int]:
    """CUDA's numbers of /GPU:0, /GPU:1 and so on, for the process or under a ConfigProto."""
    numbers = Machine.visible
    if numbers is None:
        numbers = sorted(range(physical_count()), key=lambda number: number != placement.gpu)
    if config is None or not numbers:
        return numbers
    if listed := config.gpu_options.visible_device_list:
        chosen = [part.strip() for part in listed.split(",")]
        if not set(chosen) <= set(map(str, range(physical_count()))):
            raise InvalidArgumentError(f"visible_device_list is {listed!r}, but there are {physical_count()} GPUs.")
        numbers = list(map(int, chosen))
    return numbers[: config.device_count.get("GPU")]


def logical_names(config: Message = None) -> list[Request]:
    return [HOST, *(Request("GPU", number) for number in range(len(visible_gpus(config))))]


def name_of(device: Device) -> str:
    if device is CPU:
        return TASK + str(HOST)
    numbers = visible_gpus()
    return TASK + str(Request("GPU", numbers.index(device.ordinal) if device.ordinal in numbers else device.ordinal))


def parsed(name: object, outer: Request | None = None) -> Request | None:
    """The request of a scope inside `outer`. Jobs and tasks are all this process, and None lifts the outer scopes."""
    if name is None or isinstance(name, Request):
        return name
    text = str(getattr(name, "name", name)).replace("physical_device:", "device:")
    for part in filter(None, text.split("/")):
        if not (match := _PART.fullmatch(part)):
            if Machine.may_have_gpu and physical_count():
                raise ValueError(f"Unknown attribute {part!r} in the device name {text!r}. Try '/GPU:0' or '/CPU:0'.")
        elif match[1]:
            kind, number = match[1].upper(), int(match[2]) if (match[2] or "").isdigit() else None
            outer = Request(kind, outer.number if number is None and outer and outer.type == kind else number)
    return outer


@contextmanager
def _scopes(stack: tuple[DeviceScope, ...], request: Request | None) -> Iterator[None]:
    before = context.device_scopes, context.device
    context.device_scopes, context.device = stack, request
    try:
        yield
    finally:
        context.device_scopes, context.device = before


@public
@contextmanager
def device(device_name: DeviceScope) -> Iterator[None]:
    """A block whose ops run on the named device, such as "/GPU:0".

    A function in place of a name chooses for each operation of a graph.
    """
    request = context.device if callable(device_name) else parsed(device_name, context.device)
    if request and request.type == "GPU" and not physical_count():
        warn_runs_on_cpu("CUDA")
    with _scopes((*context.device_scopes, device_name), request):
        yield


def only_on(request: Request | None) -> AbstractContextManager[None]:
    """A scope that overrides all outer ones."""
    return _scopes((*context.device_scopes, None, request), request)


def on_host() -> AbstractContextManager[None]:
    """The scope of data pipelines."""
    return only_on(HOST) if Machine.may_have_gpu else nullcontext()


def beside(x: object) -> AbstractContextManager[None]:
    """A scope for the device of a tensor, a variable or an operation."""
    return only_on(parsed(getattr(x, "device", None)))


def request_for(operation: Operation, scopes: Sequence[DeviceScope]) -> Request | None:
    """What the scopes ask for a new operation. The innermost that names a device decides."""
    request = None
    for scope in scopes:
        request = parsed(scope(operation) or "" if callable(scope) else scope, request)
    return request


def resolved(request: Request | None) -> Device:
    """The device that serves a request. Without one, that is the first GPU."""
    if request and request.type == "CPU":
        return CPU
    config = getattr(context.session, "_config", None)
    numbers = visible_gpus(config)
    if request and request.type == "GPU" and (request.number or 0) < len(numbers):
        return as_device(f"cuda:{numbers[request.number or 0]}")
    soft = Machine.soft_placement if config is None else config.allow_soft_placement
    if request and not soft and physical_count():
        raise InvalidArgumentError(
            f"Could not satisfy device specification '{request}', and soft placement is off. "
            f"The available devices are {', '.join(map(str, logical_names(config)))}."
        )
    return as_device(f"cuda:{numbers[0]}") if numbers else CPU


def _is_float(x: BaseTensor) -> bool:
    return dtypes.KINDS.get(x._spec.dtype, dtypes.FLOATING) >= dtypes.FLOATING


def _is_bulky(x: BaseTensor) -> bool:
    """Whether it is worth taking to a GPU by itself."""
    return x._spec.rank > 0 if _is_float(x) else x._spec.size > MOST_HOST_INTEGERS


def device_for(operands: Sequence[BaseTensor], makes_floats: bool) -> Device:
    """Where an op runs."""
    request = context.device
    on_gpu = next((x._spec.device for x in operands if x._spec.device is not CPU), None)
    if on_gpu is not None:
        return on_gpu if request is None else resolved(request)
    if makes_floats or any(map(_is_bulky, operands)) or (request and any(map(_is_float, operands))):
        return resolved(request)
    return CPU


def brought(x: BaseTensor, target: Device, *, alone: bool) -> BaseTensor:
    """An operand for an op on `target`. A small one stays on the host, unless no other would lead the op there."""
    if x._spec.device is target or not (alone or x._spec.device is not CPU or _is_bulky(x)):
        return x
    uploads = vars(x).get("_uploads") if x._node is None and state.tracer is None else None
    if uploads is None:
        return ops.to_device(x, target)
    if target not in uploads:
        uploads[target] = ops.to_device(x, target)
    return ops.detach(uploads[target])


def upload_once(constant: BaseTensor) -> None:
    """Let a graph's constant keep its copies on other devices from run to run."""
    vars(constant).setdefault("_uploads", {})


def placed(x: T) -> T:
    """A new tensor of the host, where the present scope wants it. Anything else is left as it is."""
    if not Machine.may_have_gpu or not isinstance(x, BaseTensor) or x._spec.device is not CPU or state.abstract:
        return x
    with reporting_exhaustion():
        return ops.to_device(x, device_for([x], False))


def device_for_variable(value: BaseTensor, request: Request | None) -> Device:
    return resolved(request) if _is_float(value) or _is_bulky(value) else CPU


def by_device(rows: Sequence[Row]) -> list[list[Row]]:
    """Rows of tensors, in groups whose first members share a device, since one update runs on one."""
    groups: dict[Device, list[Any]] = {}
    for row in rows:
        groups.setdefault(row[0]._spec.device, []).append(row)
    return list(groups.values())


class reporting_exhaustion:
    """Within this context, a GPU that is full raises TensorFlow's error."""

    def __enter__(self) -> None: ...

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OutOfMemoryError):
            raise ResourceExhaustedError(f"OOM when allocating a tensor. {error}") from None
