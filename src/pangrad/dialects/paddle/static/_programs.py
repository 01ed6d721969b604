"""Programs and their variables, over the engine's deferred graph.

A variable can be assigned to, and a symbol can't. So a variable is only a name, and a block knows the symbol that
each name stands for at the moment.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pangrad import ops
from pangrad.core import dtypes, trees
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree
from pangrad.dialects.kit import declaration_of, hints, public, unsupported_attribute
from pangrad.dialects.paddle import _tensor, _types
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.static._scopes import LoDTensor, Scope, global_scope, stored
from pangrad.graph import deferred
from pangrad.graph.deferred import Outline, Symbol
from pangrad.graph.deferred.nodes import INFERRED
from pangrad.ops.operators import BINARY, COMPARISONS, UNARY
from pangrad.ops.signatures import DTypeLike

if TYPE_CHECKING:
    from pangrad.dialects.paddle._arguments import Operand
    from pangrad.dialects.paddle.optimizer._base import Clip, Optimizer
    from pangrad.dialects.paddle.regularizer import WeightDecayRegularizer
    from pangrad.dialects.paddle.static._training import Pairs, Steps

ANY_VALUE = Outline(None, np.dtype(object))  # of sequences' lengths, and of arrays of tensors


def outline_for(shape: Sequence[int | None] | None, dtype: DTypeLike) -> Outline:
    sizes = None if shape is None else tuple(None if size is None or size < 0 else int(size) for size in shape)
    return Outline(sizes, dtypes.as_dtype(dtype), Tensor)


class Call:
    """A node's function. Programs set `stop_gradient` on a result at any time, even after using it."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.func, self.stopped = function, set[int]()

    def __call__(self, *args: object, **kwargs: object) -> object:
        result = self.func(*args, **kwargs)
        if not self.stopped:
            return result
        parts = [x for x in trees.leaves(result) if x is not None]
        stopped = {id(parts[place]) for place in self.stopped}
        return trees.mapped(lambda x: ops.detach(x) if id(x) in stopped else x, result)


class Variable:
    """A value of a static program, which an `Executor` computes. A size of -1 is known only then."""

    __array_ufunc__ = None
    persistable = False
    is_data = False
    _stopped = False
    _element: Outline | None = None  # of what an array of tensors holds

    def __init__(self, program: Program, name: str, outline: Outline, lod: Symbol | None = None, levels: int = 0):
        self._program, self.name, self._outline, self._lod, self.lod_level = program, name, outline, lod, levels

    @property
    def block(self) -> Block:
        return self._program.global_block()

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(-1 if size is None else size for size in self._outline.shape or ())

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> _types.dtype:
        return _types.dtype_of((self._element or self._outline).dtype)

    @property
    def stop_gradient(self) -> bool:
        return self._stopped

    @stop_gradient.setter
    def stop_gradient(self, stop: bool) -> None:
        self._stopped = stop
        symbol = self._program.current_block().read(self.name)
        if isinstance(call := symbol.node.function, Call) and self._outline.dtype.kind == "f":
            (call.stopped.add if stop else call.stopped.discard)(symbol.node.keys.index(symbol.key))

    def __repr__(self) -> str:
        return f"var {self.name} : shape{self.shape}.dtype({self._outline.dtype}).stop_gradient({self._stopped})"

    def __hash__(self) -> int:
        return id(self)

    def __bool__(self) -> bool:
        raise TypeError(f"{self.name} has no value until its program runs, so Python can't branch on it. Use cond.")

    def __iter__(self) -> Iterator[Variable]:
        if not self.shape or self.shape[0] < 0:
            raise TypeError(f"Can't iterate over {self.name}, of shape {self.shape}.")
        return (self[place] for place in range(self.shape[0]))

    def __getitem__(self, index: object) -> Variable:
        part = append(_subscripted, (self, _with_bounds(index)))
        is_scalar = part._outline.shape == () and mode.static is None  # which release 1 gives an axis
        return append(ops.reshape, (part, (1,))) if is_scalar else part

    def __setitem__(self, index: object, value: Variable | ArrayLike) -> None:
        self._become(append(_overwritten, (self, _with_bounds(index), value)))

    @property
    def T(self) -> Variable:
        return append(ops.permute_dims, (self, tuple(reversed(range(self.ndim)))))

    @property
    def mT(self) -> Variable:
        return append(ops.matrix_transpose, (self,))

    @property
    def is_parameter(self) -> bool:
        return isinstance(self, Parameter)

    def dim(self) -> int:
        return self.ndim

    ndimension = dim

    def element_size(self) -> int:
        return self._outline.dtype.itemsize

    def detach(self) -> Variable:
        return append(ops.detach, (self,))

    def astype(self, dtype: DTypeLike) -> Variable:
        return append(ops.astype, (self, dtypes.as_dtype(dtype)))

    def get_value(self, scope: Scope | None = None) -> LoDTensor:
        return (scope or global_scope()).var(self.name).get_tensor()

    def set_value(self, value: ArrayLike, scope: Scope | None = None) -> None:
        self.get_value(scope).set(value)

    def __getattr__(self, name: str) -> Callable[..., Tree]:
        """A tensor's methods, but for those that write in place."""
        method = getattr(Tensor, name, None)
        if method is None or name.endswith("_") or not declaration_of(method):
            raise unsupported_attribute(self, name)
        return functools.partial(method, self)

    if TYPE_CHECKING:  # `_bind_operators` makes these

        def __neg__(self) -> Variable: ...
        def __add__(self, other: Variable | Tensor | float) -> Variable: ...

        __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __add__
        __floordiv__ = __mod__ = __pow__ = __rpow__ = __matmul__ = __lt__ = __le__ = __gt__ = __ge__ = __add__

    def _become(self, value: Variable | ArrayLike) -> Self:
        """From here on in the program, this name stands for `value`."""
        program = program_of([self, value])
        source = value if isinstance(value, Variable) else append(lambda: _tensor.to_tensor(value), program=program)
        symbol = program.symbol_of(source)
        program.symbol_of(self)
        program.current_block().write(self.name, symbol)
        self._outline, self._lod, self.lod_level = source._outline, source._lod, source.lod_level
        self._element = source._element
        return self

    def _minimize(
        self,
        optimizer: Optimizer,
        parameters: Iterable[Named] | None,
        no_grad_set: Iterable[Named] | None,
    ) -> Pairs:
        return self._program._trainer(self, optimizer, parameters, no_grad_set)


Named: TypeAlias = Variable | Tensor | str  # what stands for a variable by its name


def _with_bounds(index: object) -> list[object]:
    """A subscript whose slices are containers, so that variables among their bounds are found."""
    parts = index if isinstance(index, tuple) else (index,)
    return [{"bounds": (x.start, x.stop, x.step)} if isinstance(x, slice) else x for x in parts]


def _with_slices(parts: list[object]) -> tuple[object, ...]:
    return tuple(slice(*part["bounds"]) if isinstance(part, dict) else part for part in parts)


def _subscripted(x: Tensor, parts: list[object]) -> Tensor:
    return x[_with_slices(parts)]


def _overwritten(x: Tensor, parts: list[object], value: Tensor | ArrayLike) -> Tensor:
    result = ops.copy(x)
    result[_with_slices(parts)] = value
    return result


class Parameter(Variable):
    """A variable that lives in a scope, and that optimizers train."""

    persistable = True
    trainable = True
    need_clip = True
    do_model_average = True
    regularizer: WeightDecayRegularizer | None = None
    gradient_clip_attr: Clip | None = None
    optimize_attr: dict[str, float]


class Block:
    """The variables of a program, or of a branch or loop inside it, which takes the others as its parameters."""

    def __init__(self, program: Program, parent: Block | None = None) -> None:
        self.program, self._parent = program, parent
        self.idx: int = 0 if parent is None else parent.idx + 1
        self._symbols: dict[str, Symbol] = {}
        self._imported: dict[str, Symbol] = {}
        self._written: list[str] = []

    def read(self, name: str) -> Symbol:
        if name not in self._symbols:
            if self._parent is None:
                raise ValueError(f"{name} was made inside a branch or a loop, and has no value outside it.")
            outline = self._parent.read(name).outline
            self._symbols[name] = self._imported[name] = deferred.placeholder_like(outline.with_shape(outline.shape))
        return self._symbols[name]

    def write(self, name: str, symbol: Symbol) -> None:
        if name not in self._written and (self._parent is None or name in self._imported):
            self._written.append(name)
        self._symbols[name] = symbol

    @property
    def vars(self) -> dict[str, Variable]:
        return self.program._variables

    def has_var(self, name: str) -> bool:
        return name in self.vars

    def var(self, name: str) -> Variable:
        if name not in self.vars:
            raise ValueError(f"The program has no variable {name!r}.")
        return self.vars[name]

    def all_parameters(self) -> list[Parameter]:
        return [x for x in self.vars.values() if isinstance(x, Parameter)]

    def iter_parameters(self) -> Iterator[Parameter]:
        return iter(self.all_parameters())


class Program:
    """A computation that is built first, and run by an `Executor` as often as one likes.

    main, startup = Program(), Program()
    with program_guard(main, startup):
        prediction = nn.fc(data("x", [None, 4]), 1)
    """

    _trainer: ClassVar[Callable[..., Pairs]]  # adds an optimizer's steps

    def __init__(self) -> None:
        self.random_seed = 0
        self._variables: dict[str, Variable] = {}
        self._blocks = [Block(self)]  # those that are open
        self._sources: dict[str, Symbol] = {}  # placeholders, for a feed or a scope to fill
        self._effects: list[Symbol] = []  # run though nothing fetches them
        self._updates: list[Symbol] = []  # likewise, but only in training
        self._initializers: dict[str, Callable[[], BaseTensor]] = {}
        self._optimizers: list[Steps] = []
        self._readers: list[Any] = []  # that feed it by themselves, once started
        self._testing = self._seeded = False
        self._family = object()  # shared with clones

    def global_block(self) -> Block:
        return self._blocks[0]

    def current_block(self) -> Block:
        return self._blocks[-1]

    @property
    def blocks(self) -> list[Block]:
        return list(self._blocks)

    @property
    def num_blocks(self) -> int:
        return len(self._blocks)

    def block(self, index: int) -> Block:
        return self._blocks[index]

    def all_parameters(self) -> list[Parameter]:
        return self.global_block().all_parameters()

    def list_vars(self) -> Iterator[Variable]:
        return iter(list(self._variables.values()))

    def clone(self, for_test: bool = False) -> Program:
        """A copy that can grow apart. One `for_test` has no optimizer, dropout or batch statistics."""
        twin = Program()
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items() if name != "_blocks"})
        twin._family = self._family
        twin._variables = {name: copy.copy(x) for name, x in self._variables.items()}
        for variable in twin._variables.values():
            variable._program = twin
        block = twin.global_block()
        block._symbols, block._written = dict(self._blocks[0]._symbols), list(self._blocks[0]._written)
        if for_test:
            twin._testing, twin._updates, twin._optimizers = True, [], []
        return twin

    def _prune(self, targets: Variable | Sequence[Variable]) -> Program:
        """A copy that assigns only to `targets`. Programs call it, despite its name."""
        twin, names = self.clone(), {x.name for x in trees.leaves(targets)}
        twin._effects, twin._updates, twin._optimizers = [], [], []
        twin.global_block()._written = [name for name in twin.global_block()._written if name in names]
        return twin

    def state_dict(self, mode: str = "all", scope: Scope | None = None) -> dict[str, Tensor]:
        """The values in the scope of the parameters ("param"), of the other lasting variables ("opt"), or "all"."""
        scope = scope or global_scope()
        lasting: dict[str, Tensor] = {
            name: scope._require(name) for name, x in self._variables.items() if x.persistable
        }
        for optimizer in self._optimizers:
            lasting |= optimizer.state(scope)
        parameters = {x.name for x in self.all_parameters()}
        return {name: x for name, x in lasting.items() if mode == "all" or (name in parameters) == (mode == "param")}

    def set_state_dict(self, state_dict: Mapping[str, ArrayLike], scope: Scope | None = None) -> None:
        """Put into the scope those of the values that this program has a place for."""
        scope = scope or global_scope()
        values = {x.name: np.asarray(state_dict[x.name]) for x in self.list_vars() if x.name in state_dict}
        for name, array in values.items():
            if not self._variables[name]._outline.admits(array.shape):
                raise ValueError(f"{name} has the shape {self._variables[name].shape}, but its value {array.shape}.")
        for name, array in values.items():
            scope.var(name).get_tensor().set(array.astype(self._variables[name]._outline.dtype))
        for optimizer in self._optimizers:
            optimizer.restore(scope, state_dict)

    @hints("throw_on_error", "with_details")
    def to_string(self, throw_on_error: bool = False, with_details: bool = False) -> str:
        return deferred.describe(*self._blocks[0]._symbols.values(), *self._updates)

    def __str__(self) -> str:
        return self.to_string()

    def declare(self, variable: Variable, symbol: Symbol) -> Variable:
        self._variables[variable.name] = variable
        self.current_block()._symbols[variable.name] = symbol
        return variable

    def add_source(self, variable: Variable) -> Variable:
        """A variable whose value a feed or a scope gives."""
        symbol = self._sources[variable.name] = deferred.placeholder_like(variable._outline, variable.name)
        self._variables[variable.name], self._blocks[0]._symbols[variable.name] = variable, symbol
        return variable

    def add_lasting(self, variable: Variable, first_value: Callable[[], BaseTensor]) -> Variable:
        """A variable of the scope, which the startup program fills. A name that is taken gives that variable."""
        known = self._variables.get(variable.name)
        if known is not None:
            if known.shape != variable.shape:
                raise ValueError(f"{known.name} exists with the shape {known.shape}, so it can't be {variable.shape}.")
            return known
        variable.persistable = True
        startup = default_startup_program()
        startup._initializers.setdefault(variable.name, first_value)
        if startup is not self and variable.name not in startup._variables:
            startup._adopt(variable)
        return self.add_source(variable)

    def _adopt(self, variable: Variable) -> None:
        twin = copy.copy(variable)
        twin._program = self
        self.add_source(twin)

    def symbol_of(self, x: object) -> Any:
        """What a node is given for one of its arguments. A layer's parameter becomes one of the program's."""
        if isinstance(x, _tensor.Parameter):
            parameter = Parameter(self, x.name, outline_for(x.shape, x.dtype))
            parameter.trainable, parameter.need_clip = x.trainable, x.need_clip
            parameter.regularizer, parameter.optimize_attr = x.regularizer, x.optimize_attr
            x = self.add_lasting(parameter, functools.partial(stored, x))
        if not isinstance(x, Variable):
            return x
        if x.name not in self._variables:
            if not x.persistable:
                raise ValueError(f"{x.name} belongs to another program.")
            self._adopt(x)
        return self.current_block().read(x.name)


_defaults = [Program(), Program()]  # main, and startup


@public
def default_main_program() -> Program:
    """The program that operations are added to."""
    return _defaults[0]


@public
def default_startup_program() -> Program:
    """The program that gives parameters their first values. Run it once, before the main one."""
    return _defaults[1]


@public
@contextlib.contextmanager
def program_guard(main_program: Program, startup_program: Program | None = None) -> Iterator[None]:
    """A context in which these are the default programs."""
    if not isinstance(main_program, Program):
        raise TypeError(f"program_guard needs a Program, not {type(main_program).__name__}.")
    before = list(_defaults)
    _defaults[:] = main_program, startup_program or before[1]
    try:
        yield
    finally:
        _defaults[:] = before


def program_of(arguments: object) -> Program:
    """The default program, unless the arguments are of an unrelated one."""
    default = _defaults[0]
    for x in trees.leaves(arguments):
        if isinstance(x, Variable) and x._program._family is not default._family and not x.persistable:
            return x._program
    return default


def append(
    function: Callable[..., object],
    args: Sequence[object] = (),
    kwargs: dict[str, object] | None = None,
    *,
    like: object = INFERRED,
    prefix: str | None = None,
    effect: bool = False,
    program: Program | None = None,
) -> Any:
    """Add a call to a program, and return variables for its results. An `effect` runs though nothing fetches it.

    A result with an unknown number of rows continues the sequences of the first argument that has some.
    """
    program = program or program_of((args, kwargs))
    symbols, keywords = trees.mapped(program.symbol_of, (tuple(args), kwargs or {}))
    node = deferred.Node(Call(function), symbols, keywords, like=like, stateful=effect)
    if effect and program.current_block() is program.global_block():
        program._effects.append(node.symbols()[0])
    prefix = prefix or _types.counted_name(getattr(function, "__name__", "call").strip("_<>"))
    sequences = next((x for x in trees.leaves((args, kwargs)) if isinstance(x, Variable) and x._lod is not None), None)

    def variable(symbol: Symbol | None) -> Variable | None:
        if symbol is None:
            return None
        made = Variable(program, _types.counted_name(f"{prefix}.tmp"), symbol.outline)
        while made.name in program._variables:
            made.name = _types.counted_name(f"{prefix}.tmp")
        if sequences is not None and made.shape[:1] == (-1,):
            made._lod, made.lod_level = sequences._lod, sequences.lod_level
        return program.declare(made, symbol)

    return trees.mapped(variable, node.outputs()) if any(trees.leaves(node.results)) else None


def _arithmetic(name: str, reflected: bool) -> Callable[..., Variable]:
    function = vars(operator).get(name) or vars(operator)[f"{name}_"]

    def compute(own: Tensor, *others: Operand) -> Tensor:
        others = tuple(_beside(own, other) for other in others)
        return function(*others, own) if reflected else function(own, *others)

    return lambda *operands: append(compute, operands, prefix=_types.counted_name(name))


def _beside(own: Tensor, other: Operand) -> Operand:
    """In a program, integers and floats may meet."""
    if isinstance(other, Tensor) and {ops.dtype(own).kind, ops.dtype(other).kind} == {"f", "i"}:
        return ops.astype(other, ops.dtype(own))
    return other


def _bind_operators() -> None:
    for name in (*BINARY, *COMPARISONS, *UNARY):
        special, reflected = f"__{name}__", f"__r{name}__"
        setattr(Variable, special, _arithmetic(name, False))
        if name in BINARY:
            setattr(Variable, reflected, _arithmetic(name, True))


_bind_operators()
