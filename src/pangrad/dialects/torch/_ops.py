"""`torch.ops`: the operators that programs define through `torch.library`, by their namespaces."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NoReturn

from pangrad import ops as engine
from pangrad.core import trees
from pangrad.core.errors import AutogradError, UnsupportedError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.compiled import compiled_against_pytorch

Kernel = Callable[..., Any]
ANY_DEVICE = "default"
_BUILT_IN = ("aten", "prims")
_LISTS = trees.Walker((list, tuple))


class OpOverload:
    """An operator: a Python function for each kind of device, and perhaps one for its gradient."""

    def __init__(self, qualname: str, signature: inspect.Signature | None = None) -> None:
        self.namespace, separator, self.__name__ = qualname.partition("::")
        if not separator:
            raise ValueError(f"An operator's name must look like 'namespace::name', not {qualname!r}.")
        self._qualname, self.signature = qualname, signature
        self.kernels: dict[str, Kernel] = {}  # by device type
        self.differentiable: Kernel | None = None  # one whose own history gives the gradient
        self.backward: Kernel | None = None
        self.setup_context: Kernel | None = None

    @property
    def default(self) -> OpOverload:
        return self

    overloadpacket = default

    def name(self) -> str:
        return self._qualname

    def __repr__(self) -> str:
        return f"{self.namespace}.{self.__name__}"

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        if self.signature is not None:
            bound = self.signature.bind(*args, **kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args, bound.kwargs
        leaves = _LISTS.leaves(args)
        tensors = [leaf for leaf in leaves if isinstance(leaf, BaseTensor)]
        device = engine.device(tensors[0]).type if tensors else "cpu"
        kernel = self.kernels.get(device) or self.kernels.get(ANY_DEVICE)
        has_history = engine.is_grad_enabled() and any(map(engine.requires_grad, tensors))
        if self.differentiable is not None and (has_history or kernel is None):
            return self.differentiable(*args, **kwargs)
        if kernel is None:
            raise UnsupportedError(f"{self._qualname} has no implementation in Python for {device}, as pangrad needs.")
        if not has_history:
            return kernel(*args, **kwargs)
        call = _Call(self, kernel, args, kwargs)
        outputs = _Differentiated.apply(call, *leaves)
        return _LISTS.filled(call.result, outputs)


OpOverloadPacket = OpOverload


class _Call:
    """One call's arguments and result, with their leaves taken out, since autograd sees no tensor within a list."""

    def __init__(self, operator: OpOverload, kernel: Kernel, args: Sequence[object], kwargs: dict[str, object]) -> None:
        self.operator, self.kernel, self.kwargs = operator, kernel, kwargs
        self.args, self.result = _LISTS.mapped(lambda _: None, args), None


class _Differentiated(engine.Function):
    @staticmethod
    def forward(context: Any, call: _Call, *leaves: object) -> tuple[object, ...]:
        context._call, inputs = call, _LISTS.filled(call.args, leaves)
        context.needs_input_grad = _LISTS.filled(call.args, context.needs_input_grad[1:])
        output = call.kernel(*inputs, **call.kwargs)
        if setup := call.operator.setup_context:
            named = {"keyword_only_inputs": call.kwargs} if call.kwargs else {}
            setup(ctx=context, inputs=inputs, output=output, **named)
        call.result = _LISTS.mapped(lambda _: None, output)
        return tuple(_LISTS.leaves(output))

    @staticmethod
    def backward(context: Any, *grads: BaseTensor | None) -> tuple[BaseTensor | None, ...]:
        call = context._call
        if call.operator.backward is None:
            raise AutogradError(f"{call.operator.name()} has no gradient. Give it one with register_autograd.")
        given = _LISTS.filled(call.result, grads)
        found = call.operator.backward(context, *(given if isinstance(given, tuple) else (given,)))
        found = found if isinstance(found, tuple) else (found,)
        if len(found) != len(call.args):
            raise AutogradError(f"{call.operator.name()} got {len(found)} gradients for {len(call.args)} inputs.")
        pairs = zip(call.args, found, strict=True)
        return None, *(leaf for form, grad in pairs for leaf in _LISTS.leaves(form if grad is None else grad))


class _BuiltIn:
    """One of the original's own operators. Libraries use these as keys, so each exists once."""

    def __init__(self, path: str) -> None:
        self._path, self.__name__ = path, path.partition(".")[2]

    def __getattr__(self, overload: str) -> _BuiltIn:
        if overload.startswith("_") or self._path.count(".") > 1:
            raise AttributeError(f"torch.ops.{self._path}.{overload} is not supported by pangrad.")
        return _built_in(f"{self._path}.{overload}")

    def __repr__(self) -> str:
        return self._path

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise UnsupportedError(f"torch.ops.{self._path} is not supported by pangrad. Call torch's function instead.")


_built_in = cache(_BuiltIn)
defined: dict[str, OpOverload] = {}  # by "namespace::name"


class _OpNamespace:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if operator := defined.get(f"{vars(self).get('_name')}::{name}"):
            return operator
        if name.startswith("__"):
            raise AttributeError(name)
        if self._name in _BUILT_IN:
            return _built_in(f"{self._name}.{name}")
        raise AttributeError(
            f"torch.ops.{self._name}.{name} is not defined. pangrad has only the operators that are written in Python."
        )


class _Ops:
    """The namespaces of operators."""

    loaded_libraries: Iterable[str] = ()

    def __getattr__(self, name: str) -> _OpNamespace:
        if name.startswith("__"):
            raise AttributeError(name)
        return vars(self).setdefault(name, _OpNamespace(name))

    def load_library(self, path: str) -> NoReturn:
        raise OSError(compiled_against_pytorch(path))


ops = _Ops()
