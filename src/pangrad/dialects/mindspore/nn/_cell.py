"""The base of every layer and network."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

from pangrad import ops
from pangrad.core import dtypes, trees
from pangrad.core.device import CPU, get_default_device
from pangrad.core.state import state
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._gradients import is_differentiating, run_ahead
from pangrad.dialects.mindspore._parameter import UNNAMED, Parameter
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import DTypeLike, native
from pangrad.dialects.mindspore.ops._arrays import cast
from pangrad.nn import hooks, tree
from pangrad.nn.pacing import paced


class Cell(tree.BaseModule):
    """The base of every layer and network. Calling a cell runs its `construct`.

    Cells and parameters that are set as attributes belong to it, and each parameter is named by its path. A new cell
    is not in training until `set_train()`.

        class Net(nn.Cell):
            def __init__(self):
                super().__init__()
                self.dense = nn.Dense(4, 2)

            def construct(self, x):
                return ops.relu(self.dense(x))
    """

    _shown: tuple[str, ...] = ()  # the attributes that the repr lists
    _output_type: dtypes.DType | None = None
    _product_type: dtypes.DType | None = None  # what a GPU's matrix products and convolutions round their operands to
    _described_inputs: tuple[Tree, ...] | None = None
    _flags: tuple[str, ...] = ()
    _parameter_class = Parameter
    param_prefix = ""
    requires_grad = False
    _updates_weights = False  # whatever holds such a cell takes gradients itself
    construct: Callable[..., Any]

    def __init__(self, auto_prefix: bool = True, flags: Mapping[str, bool] | None = None) -> None:
        super().__init__()
        vars(self).update(training=False, auto_prefix=auto_prefix, requires_grad=False, phase="train", _tuples={})
        vars(self).update(flags or {})

    def __call__(self, *args: Tree, **kwargs: Tree) -> Tree:
        if self.requires_grad and not kwargs and (parameters := self._to_run_ahead(args)):
            return run_ahead(self, args, parameters)
        if self._modules and not state.in_model and state.recorder is None:
            return paced(Cell.__call__, self, args, kwargs)
        if self._hooked:
            return hooks.call_with_hooks(self, self._construct_in_full, args, kwargs)
        return self.construct(*args, **kwargs)

    def _to_run_ahead(self, args: Sequence[object]) -> list[Parameter]:
        """Its parameters, if a second run would differ from this one, and no other tape wants this one."""
        if is_differentiating() or not state.grad_enabled or state.tracer is not None:
            return []
        cells = [cell for _, cell in tree.named_modules(self)]
        if not any(cell.training for cell in cells) or any(cell._updates_weights for cell in cells):
            return []
        parameters = list(self.get_parameters())
        return [] if any(map(ops.requires_grad, (*parameters, *trees.tensors_in(args)))) else parameters

    def _construct_in_full(self, *args: Tree, **kwargs: Tree) -> Tree:
        """`construct`, with what few cells have: a type set by `to_float`, or a gradient of their own."""
        if self._output_type is not None:
            args = _floats_as(args, dtypes.working(self._output_type))
        with self._precision():
            if hasattr(self, "bprop"):
                weights = tuple(getattr(self, "internal_params", None) or ())
                result = _OwnGradient.apply(self, kwargs, len(args), *args, *weights)
            else:
                result = self.construct(*args, **kwargs)
        return result if self._output_type is None else _floats_as(result, self._output_type)

    def _precision(self) -> AbstractContextManager[None]:
        if self._product_type is None or get_default_device() is CPU:
            return nullcontext()
        return ops.autocast(self._product_type, enabled=self._product_type.itemsize == 2)

    def __init_subclass__(cls, **kwargs: Tree) -> None:
        super().__init_subclass__(**kwargs)
        cls._hooked = hasattr(cls, "bprop")

    def __setstate__(self, state: Mapping[str, object]) -> None:
        super().__setstate__(state)
        self._hooked = self._hooked or self._output_type is not None

    def __setattr__(self, name: str, value: object) -> None:
        if isinstance(value, Parameter):
            if value.name == UNNAMED:
                value.name = name
        elif isinstance(value, Tensor | int | float) and name in vars(self).get("_parameters", ()):
            self._parameters[name].set_data(value)
            return
        elif isinstance(value, tuple | list) and value and all(isinstance(x, Parameter) for x in value):
            for index, member in enumerate(value):
                member.name = f"{name}.{index}" if member.name == UNNAMED else member.name
            self._tuples[name] = {member.name: member for member in value}
        super().__setattr__(name, value)
        if isinstance(value, Cell) and self.auto_prefix:
            value.update_parameters_name(f"{name}.")

    def __repr__(self) -> str:
        children = [(name, repr(child)) for name, child in self._modules.items()]
        return tree.outline(type(self).__name__, self.extend_repr(), children)

    def extend_repr(self) -> str:
        """What the repr shows between the parentheses."""
        return ", ".join(f"{name}={getattr(self, name)}" for name in self._shown)

    @property
    def _cells(self) -> dict[str, Cell]:
        return self._modules

    @property
    def _params(self) -> dict[str, Parameter]:
        return self._parameters

    @property
    def cls_name(self) -> str:
        return type(self).__name__

    def cells(self) -> list[Cell]:
        """The cells directly inside this one."""
        return list(self.name_cells().values())

    def name_cells(self) -> dict[str, Cell]:
        """The cells directly inside this one, by name."""
        return dict(tree.named_children(self))

    def cells_and_names(self, cells: set[Cell] | None = None, name_prefix: str = "") -> Iterator[tuple[str, Cell]]:
        """The paths of this cell and of all inside it, with those cells."""
        return ((path, cell) for path, cell in tree.named_modules(self, name_prefix) if cell not in (cells or ()))

    def parameters_and_names(self, name_prefix: str = "", expand: bool = True) -> Iterator[tuple[str, Parameter]]:
        """Each parameter once, with its path. Without `expand`, only this cell's own."""
        seen = set()
        for path, cell in tree.named_modules(self, name_prefix) if expand else [(name_prefix, self)]:
            for members in (cell._parameters, *cell._tuples.values()):
                for name, member in members.items():
                    if member is not None and id(member) not in seen:
                        seen.add(id(member))
                        yield tree.joined(path, name), member

    def get_parameters(self, expand: bool = True) -> Iterator[Parameter]:
        """Each parameter once. Without `expand`, only this cell's own."""
        return (member for _, member in self.parameters_and_names(expand=expand))

    def trainable_params(self, recurse: bool = True) -> list[Parameter]:
        """The parameters that have `requires_grad`, for an optimizer."""
        return [member for member in self.get_parameters(recurse) if member.requires_grad]

    def untrainable_params(self, recurse: bool = True) -> list[Parameter]:
        """The parameters without `requires_grad`, such as running statistics."""
        return [member for member in self.get_parameters(recurse) if not member.requires_grad]

    def parameters_dict(self, recurse: bool = True) -> dict[str, Parameter]:
        """The parameters by their names."""
        return {member.name: member for member in self.get_parameters(recurse)}

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Keep a tensor that is not learned. If `persistent`, `state_dict` has it."""
        tree.register(self, "_buffers", name, tensor)
        (self._non_persistent_buffers_set.discard if persistent else self._non_persistent_buffers_set.add)(name)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """Each buffer, with its path."""
        return tree.named_members(self, "_buffers", prefix, recurse=recurse, unique=remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Each buffer once."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_sub_cell(self, target: str) -> Cell:
        """The cell at a path."""
        return operator.attrgetter(target)(self) if target else self

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a path."""
        return operator.attrgetter(target)(self)

    def state_dict(self) -> dict[str, Tensor]:
        """The parameters and the persistent buffers, by their paths."""
        buffers = {name: x for name, x in tree.state(self).items() if not isinstance(x, Parameter)}
        return {**dict(self.parameters_and_names()), **buffers}

    def load_state_dict(self, state_dict: Mapping[str, Tensor], strict: bool = True) -> tree.Unmatched:
        """Write values into the parameters at those paths."""
        return tree.load_state(self, state_dict, strict=strict)

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        """Name each parameter by its path, after `prefix`."""
        for name, member in self.parameters_and_names(expand=recurse):
            member.name = prefix + name

    def insert_child_to_cell(self, child_name: str, child_cell: Cell) -> None:
        """Add a cell under a name, without renaming its parameters."""
        if not isinstance(child_cell, Cell):
            raise TypeError(f"{self.cls_name} holds Cells, not {type(child_cell).__name__}.")
        tree.register(self, "_modules", child_name, child_cell)

    def insert_param_to_cell(self, param_name: str, param: Parameter) -> None:
        """Add a parameter under a name."""
        setattr(self, param_name, param)

    def set_train(self, mode: bool = True) -> Self:
        """Turn training on or off, here and in every cell inside, for dropout and batch normalization."""
        for _, cell in tree.named_modules(self):
            vars(cell).update(training=mode, phase="train" if mode else "predict")
        return self

    def set_grad(self, requires_grad: bool = True) -> Self:
        """Keep each call on the tape, so that a gradient function for the same inputs needn't run the cell again."""
        self.requires_grad = requires_grad
        return self

    def add_flags(self, **flags: bool) -> Self:
        """Set attributes of this cell."""
        vars(self).update(flags, _flags=(*self._flags, *flags.keys() - self._flags))
        return self

    def get_flags(self) -> dict[str, bool]:
        """The attributes that `add_flags` set."""
        return {name: vars(self)[name] for name in self._flags}

    def add_flags_recursive(self, **flags: bool) -> Self:
        """Set attributes of this cell and of every cell inside."""
        for _, cell in tree.named_modules(self):
            cell.add_flags(**flags)
        return self

    def to_float(self, dst_type: DTypeLike) -> Self:
        """Results get this type. So do a GPU's products, while parameters and a CPU's arithmetic stay in float32."""
        self._output_type = self._product_type = native(dst_type)
        self._hooked = True
        return self

    def apply(self, fn: Callable[[Cell], object]) -> Self:
        """Call `fn` on every cell inside, and then on this one."""
        for child in self.cells():
            child.apply(fn)
        fn(self)
        return self

    def register_forward_pre_hook(self, hook_fn: hooks.Hook) -> ops.HookHandle:
        """Call `hook_fn(cell, inputs)` before each `construct`. It may return other inputs."""
        return hooks.add_hook(self, "_forward_pre_hooks", hook_fn)

    def register_forward_hook(self, hook_fn: hooks.Hook) -> ops.HookHandle:
        """Call `hook_fn(cell, inputs, output)` after each `construct`. It may return another output."""
        return hooks.add_hook(self, "_forward_hooks", hook_fn)

    def register_backward_pre_hook(self, hook_fn: hooks.Hook) -> ops.HookHandle:
        """Call `hook_fn(cell, grad_output)` before gradients pass through. It may return others."""
        return hooks.add_hook(self, "_backward_pre_hooks", hook_fn)

    def register_backward_hook(self, hook_fn: hooks.Hook) -> ops.HookHandle:
        """Call `hook_fn(cell, grad_input, grad_output)` when gradients pass through."""
        return hooks.add_hook(self, "_backward_hooks", hook_fn)

    @hints("args", "kwargs")
    def compile(self, *args: object, **kwargs: object) -> None:
        """Hints to MindSpore's compiler, and lazy initialization, neither of which pangrad needs."""

    set_jit_config = recompute = init_parameters_data = offload = set_data_parallel = compile

    def set_inputs(self, *inputs: Tree, **kwargs: Tree) -> None:
        """Describe the inputs. That is only kept, since any shapes work."""
        self._described_inputs = (*inputs, *kwargs.values())

    def get_inputs(self) -> tuple[Tree, ...] | None:
        """What `set_inputs` was given."""
        return self._described_inputs

    def update_cell_prefix(self) -> None:
        """Give each cell inside its path, as `param_prefix`."""
        for path, cell in tree.named_modules(self):
            cell.param_prefix = path

    cast = staticmethod(cast)


class _OwnGradient(ops.Function):
    """`bprop(*inputs, out, dout)` gives the gradients of the inputs, and may add a dict of the weights'."""

    @staticmethod
    def forward(context: Any, cell: Cell, kwargs: dict[str, object], count: int, *operands: Tensor) -> Tree:
        inputs, context.weights = operands[:count], operands[count:]
        outputs = cell.construct(*inputs, **kwargs)
        context.cell, context.values = cell, trees.map_tensors(ops.detach, (*inputs, *kwargs.values(), outputs))
        context.count = count
        return outputs

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        found = context.cell.bprop(*context.values, grads[0] if len(grads) == 1 else grads)
        by_weight = {}
        if isinstance(found, tuple) and isinstance(found[-1], dict):
            found, by_weight = found[0], {id(weight): grad for weight, grad in found[-1].items()}
        by_input = found if isinstance(found, tuple) else (found,)
        return None, None, None, *by_input[: context.count], *(by_weight.get(id(x)) for x in context.weights)


def _floats_as(values: Tree, dtype: dtypes.DType) -> Tree:
    return trees.map_tensors(lambda x: x.to(dtype) if dtypes.is_floating(ops.dtype(x)) else x, values)
