"""`FloatTensor` and its kin, from before tensors had a `dtype` and a `device`; and the default type."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core import dispatch, dtypes
from pangrad.core.device import CPU
from pangrad.core.dtypes import DType
from pangrad.dialects.torch import _placement, _types
from pangrad.dialects.torch._errors import DeviceError
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._public import plain, public
from pangrad.dialects.torch._tensor import Tensor, legacy_new
from pangrad.dialects.torch._types import DTYPES, TYPE_STEMS


class TensorType(type):
    """Such a class makes plain tensors, from sizes or data, and recognizes them by their dtype and device."""

    dtype: _types.dtype
    is_cuda: bool

    def __call__(cls, *args: object, device: DeviceLike = None) -> Tensor:
        target = device_for(("cuda" if cls.is_cuda else CPU) if device is None else device)
        if (target is not CPU) != cls.is_cuda:
            raise DeviceError(f"{cls.__module__}.{cls.__name__} can't make a tensor on {target}; use torch.tensor.")
        return legacy_new(cls.dtype.dtype, args, target)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor) and instance.dtype is cls.dtype and instance.is_cuda == cls.is_cuda


def _tensor_type(path: str, element: DType) -> TensorType:
    module, _, name = path.rpartition(".")
    on_gpu = module == "torch.cuda"
    doc = f"Makes {element} tensors on the {'GPU' if on_gpu else 'CPU'}, from sizes or from data."
    return TensorType(name, (), {"__module__": module, "__doc__": doc, "dtype": DTYPES[element], "is_cuda": on_gpu})


BoolTensor = _tensor_type("torch.BoolTensor", dtypes.bool)
ByteTensor = _tensor_type("torch.ByteTensor", dtypes.uint8)
CharTensor = _tensor_type("torch.CharTensor", dtypes.int8)
ShortTensor = _tensor_type("torch.ShortTensor", dtypes.int16)
IntTensor = _tensor_type("torch.IntTensor", dtypes.int32)
LongTensor = _tensor_type("torch.LongTensor", dtypes.int64)
BFloat16Tensor = _tensor_type("torch.BFloat16Tensor", dtypes.bfloat16)
HalfTensor = _tensor_type("torch.HalfTensor", dtypes.float16)
FloatTensor = _tensor_type("torch.FloatTensor", dtypes.float32)
DoubleTensor = _tensor_type("torch.DoubleTensor", dtypes.float64)
_ON_CPU = (
    BoolTensor, ByteTensor, CharTensor, ShortTensor, IntTensor, LongTensor, BFloat16Tensor, HalfTensor, FloatTensor,
    DoubleTensor,
)  # fmt: skip
# Each has a twin of the same name in `torch.cuda`.
ON_GPU = {each.__name__: _tensor_type(f"torch.cuda.{each.__name__}", each.dtype.dtype) for each in _ON_CPU}
_BY_PATH = {f"{each.__module__}.{each.__name__}": each for each in (*_ON_CPU, *ON_GPU.values())}


def _named(value: object) -> Any:
    if isinstance(value, str) and value not in _BY_PATH:
        raise ValueError(f"{value!r} is not a tensor type, such as 'torch.FloatTensor'.")
    return _BY_PATH[value] if isinstance(value, str) else value


@public.method(name="type")
def tensor_type(self: Tensor, dtype: object = None, non_blocking: bool = False) -> Any:
    """The name of this tensor's type, such as "torch.FloatTensor"; or this tensor in the given type or dtype."""
    if dtype is None:
        stem = TYPE_STEMS.get(ops.dtype(self), ops.dtype(self).name.title())
        return f"torch.{'cuda.' * self.is_cuda}{stem}Tensor"
    if dtype is Tensor:
        on_gpu, dtype = _placement.tensor_type_device() is not CPU, get_default_dtype()
    elif isinstance(dtype := _named(dtype), TensorType):
        on_gpu, dtype = dtype.is_cuda, dtype.dtype
    else:
        return self.to(dtype)
    return self.to(None if on_gpu == self.is_cuda else "cuda" if on_gpu else CPU, dtype, non_blocking=non_blocking)


@plain
def typename(obj: object) -> str:
    """The name of a tensor's type, of a class or function, or of any other value's class."""
    if isinstance(obj, Tensor):
        return tensor_type(obj)
    module = getattr(obj, "__module__", "builtins")
    name = getattr(obj, "__qualname__", type(obj).__name__)
    return name if module == "builtins" else f"{module}.{name}"


@plain
def get_default_dtype() -> _types.dtype:
    """The type of floats for which none is given."""
    return DTYPES[dtypes.default_float()]


@plain
def set_default_dtype(d: _types.dtype) -> None:
    """Choose the type of floats for which none is given. It starts as float32."""
    dispatch.set_default_dtype(d)


@plain
def set_default_tensor_type(t: TensorType | str) -> None:
    """An older way to choose the default type and device at once."""
    chosen = _named(t)
    _placement.set_tensor_type_device(chosen.is_cuda)
    dispatch.set_default_dtype(chosen.dtype)
