"""The base of all layers."""

from __future__ import annotations

import itertools
import re
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.paddle._arguments import Ints
from pangrad.dialects.paddle._files import origin_of
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._places import PlaceLike, as_place, destination, moved
from pangrad.dialects.paddle._tensor import Parameter, Tensor
from pangrad.dialects.paddle._types import counted_name, get_default_dtype
from pangrad.dialects.paddle.nn._parameters import Attr, Filler, new_parameter
from pangrad.nn import hooks, tree
from pangrad.ops.signatures import DTypeLike

Kinds: TypeAlias = type | Sequence[type] | None


def _snake_case(name: str) -> str:
    """A word starts at a capital after a small letter, or before one: `PReLU` is `p_re_lu`, `Conv2D` is `conv2d`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower()


class Layer(tree.BaseModule):
    """The base of layers and models. Assign layers and parameters in `__init__`, write `forward`, then call it.

    class Classifier(Layer):
        def __init__(self):
            super().__init__()
            self.fc = Linear(784, 10)

        def forward(self, images):
            return self.fc(images.flatten(1))
    """

    _parameter_class = Parameter
    _shown: ClassVar[tuple[str, ...]] = ()  # the attributes that the repr lists

    def __init__(self, name_scope: str | None = None, dtype: DTypeLike = None) -> None:
        super().__init__()
        self._full_name = counted_name(name_scope or _snake_case(type(self).__name__))
        self._dtype = dtype or get_default_dtype()
        if mode.static is None and mode.builder is None:
            mode.static = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if mode.builder is not None:
            return mode.builder.layer(self, args, kwargs)
        return super().__call__(*args, **kwargs)

    if not TYPE_CHECKING:  # each layer has a signature of its own

        def forward(self, *inputs: object, **kwargs: object) -> Any:
            raise NotImplementedError(f"{type(self).__name__} needs a forward method.")

    def __setattr__(self, name: str, value: object) -> None:
        known = any(name in vars(self).get(registry, ()) for registry in tree.REGISTRIES)
        if (
            isinstance(value, BaseTensor)
            and not isinstance(value, Parameter)
            and not known
            and "_buffers" in vars(self)
        ):
            self.register_buffer(name, value, persistable=False)
        else:
            super().__setattr__(name, value)

    def __repr__(self) -> str:
        children = [(name, repr(child)) for name, child in self._modules.items()]
        return tree.outline(type(self).__name__, self.extra_repr(), children)

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={getattr(self, name)}" for name in self._shown)

    def full_name(self) -> str:
        return self._full_name

    @property
    def _sub_layers(self) -> dict[str, Layer]:
        return self._modules

    def create_parameter(
        self,
        shape: Ints,
        attr: Attr = None,
        dtype: DTypeLike = None,
        is_bias: bool = False,
        default_initializer: Filler | None = None,
        *,
        device: PlaceLike = None,
    ) -> Any:
        """A parameter that is named after this layer, or None if `attr` is False. Assigning it registers it."""
        return new_parameter(self._full_name, shape, dtype or self._dtype, attr, is_bias, default_initializer, device)

    def add_parameter(self, name: str, parameter: Parameter) -> Parameter:
        self._parameters[name] = parameter
        return parameter

    def add_sublayer(self, name: str, sublayer: Layer) -> Layer:
        self._modules[name] = sublayer  # unlike an attribute's, this name may hold dots
        return sublayer

    def register_buffer(self, name: str, tensor: BaseTensor | None, persistable: bool = True) -> None:
        """Add state that isn't learned. If it is `persistable`, `state_dict` lists it."""
        tree.register(self, "_buffers", name, tensor)
        (self._non_persistent_buffers_set.discard if persistable else self._non_persistent_buffers_set.add)(name)

    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return tree.named_members(self, "_parameters", prefix, recurse=include_sublayers, unique=remove_duplicate)

    def named_buffers(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return tree.named_members(self, "_buffers", prefix, recurse=include_sublayers, unique=remove_duplicate)

    def named_sublayers(
        self, prefix: str = "", include_self: bool = False, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Layer]]:
        return itertools.islice(
            tree.named_modules(self, prefix, unique=remove_duplicate), 0 if include_self else 1, None
        )

    def named_children(self) -> Iterator[tuple[str, Layer]]:
        return tree.named_children(self)

    def parameters(self, include_sublayers: bool = True) -> list[Parameter]:
        """The parameters of this layer and those below it, each once: what an optimizer is given."""
        return [x for _, x in self.named_parameters(include_sublayers=include_sublayers)]

    def buffers(self, include_sublayers: bool = True) -> list[Tensor]:
        return [x for _, x in self.named_buffers(include_sublayers=include_sublayers)]

    def sublayers(self, include_self: bool = False) -> list[Layer]:
        """All the layers below this one, parents first."""
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def children(self) -> Iterator[Layer]:
        return (layer for _, layer in self.named_children())

    def apply(self, fn: Callable[[Layer], object]) -> Self:
        """Call `fn` on every layer, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self) -> Self:
        """Switch on dropout and batch statistics, here and below."""
        tree.set_training(self, True)
        mode.training = True
        return self

    def eval(self) -> Self:
        """Switch off dropout and batch statistics, here and below."""
        tree.set_training(self, False)
        mode.training = False
        return self

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        for parameter in self.parameters():
            parameter.clear_grad(set_to_zero)

    def zero_grad(self, set_to_none: bool = True) -> None:
        self.clear_gradients(not set_to_none)

    def register_forward_pre_hook(self, hook: hooks.Hook) -> ops.HookHandle:
        return hooks.add_hook(self, "_forward_pre_hooks", hook)

    def register_forward_post_hook(self, hook: hooks.Hook) -> ops.HookHandle:
        return hooks.add_hook(self, "_forward_hooks", hook)

    def to(self, device: PlaceLike = None, dtype: DTypeLike = None, blocking: bool | None = None) -> Self:
        """Move the parameters and buffers, and convert the floating-point ones, in place."""
        place, wanted = destination(device, dtype)
        if wanted is not None:
            tree.convert_floats(self, wanted)
            for layer in self.sublayers(include_self=True):
                layer._dtype = wanted.name
        if place is not None:
            tree.convert(self, lambda x: moved(x, place, blocking))
        return self

    def cpu(self) -> Self:
        return self.to("cpu")

    def cuda(self, device: int | None = None) -> Self:
        return self.to("gpu" if device is None else f"gpu:{device}")

    def astype(self, dtype: DTypeLike) -> Self:
        return self.to(dtype=dtype)

    def _converted(self, dtype: str, excluded_layers: Kinds) -> Self:
        kinds = tuple(excluded_layers) if isinstance(excluded_layers, Sequence) else excluded_layers or ()
        for layer in self.sublayers(include_self=True):
            if not isinstance(layer, kinds):
                children, vars(layer)["_modules"] = layer._modules, {}
                try:
                    layer.to(dtype=dtype)
                finally:
                    vars(layer)["_modules"] = children
        return self

    def float(self, excluded_layers: Kinds = None) -> Self:
        """Convert the floating-point members to float32, except in layers of the classes given."""
        return self._converted("float32", excluded_layers)

    def float16(self, excluded_layers: Kinds = None) -> Self:
        """As in Paddle, this does nothing on the CPU."""
        return self._converted("float16", excluded_layers) if as_place(None).is_gpu_place() else self

    def bfloat16(self, excluded_layers: Kinds = None) -> Self:
        """As in Paddle, this does nothing on the CPU."""
        return self._converted("bfloat16", excluded_layers) if as_place(None).is_gpu_place() else self

    def state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
    ) -> dict[str, Tensor]:
        """The parameters and persistable buffers themselves, not copies."""
        members = tree.state(self) if include_sublayers else tree.own_state(self)
        state = OrderedDict() if destination is None else destination
        state.update((structured_name_prefix + key, value) for key, value in members.items())
        return state

    def set_state_dict(
        self, state_dict: Mapping[str, ArrayLike], use_structured_name: bool = True
    ) -> tuple[list[str], list[str]]:
        """Load what fits, and warn of the rest. Returns the keys that were not loaded, and those that have no place."""
        targets = {key if use_structured_name else x.name: x for key, x in self.state_dict().items()}
        problems = misfits(targets, state_dict)
        for key, target in targets.items():
            if key in problems:
                warnings.warn(f"Skip loading for {key}. {problems[key]}", stacklevel=2)
            elif key in state_dict:
                value = state_dict[key]
                target.set_value(ops.reshape(ops.asarray(value), target.shape) if target.size == 1 else value)
        return list(problems), [key for key in state_dict if key not in targets or key in problems]

    set_dict = load_dict = set_state_dict


def misfits(targets: Mapping[str, Tensor], state: Mapping[str, ArrayLike]) -> dict[str, str]:
    """For each target that `state` can't fill, the reason. A number fits with or without an axis."""
    problems, origin = {}, origin_of(state)
    for key, target in targets.items():
        if key not in state:
            if not target._switched_off:
                problems[key] = f"{key} is not found in {origin}."
        elif (shape := list(np.shape(state[key]))) != target.shape and sorted([shape, target.shape]) != [[], [1]]:
            problems[key] = f"{key} has shape {shape} in {origin}, but {target.shape} in the model."
    return problems
