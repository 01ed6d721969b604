"""Variable: a value and its gradient, and the function that computes it."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pangrad.core.errors import ShapeError
from pangrad.core.shapes import Shape
from pangrad.dialects.kit import hints, unsupported_attribute
from pangrad.dialects.nnabla import _passes
from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.dialects.nnabla._declared_operators import DeclaredOperators

if TYPE_CHECKING:
    from pangrad.dialects.nnabla._function import Function

Hook = Callable[["Function"], object] | None


class Variable(DeclaredOperators):
    """A place in a graph, with a value and a gradient. `d` and `g` are NumPy views of its NdArrays `data` and `grad`.

    x = nn.Variable((8, 4))
    loss = F.mean(PF.affine(x, 2) ** 2)
    x.d = batch
    loss.forward()
    loss.backward()
    """

    __array_priority__ = 100
    name = ""
    info: Any = None
    recompute = False  # a hint about memory, which changes no result
    parent: Function | None = None
    _persistent = False
    _inherits_grad = False  # whether one of the parent's inputs needs a gradient
    _consumers = 0  # how many functions take this variable
    _source: Variable | None = None  # what this variable was rewired on
    _plan: _passes.Plan | None = None

    def __init__(self, shape: Sequence[int] = (), need_grad: bool | None = None, info: object = None) -> None:
        self._data = NdArray(shape)
        self._grad = self._data._blank()
        self._need_grad = need_grad
        self._readers: list[weakref.ref[Function]] = []
        self.info = info

    @staticmethod
    def from_numpy_array(data: ArrayLike, grad: ArrayLike | None = None, need_grad: bool | None = None) -> Variable:
        """A variable with a copy of these values."""
        variable = Variable(np.shape(data), need_grad)
        variable.d = np.asarray(data)
        if grad is not None:
            variable.g = grad
        return variable

    @property
    def shape(self) -> Shape:
        return self._data._shape

    @property
    def ndim(self) -> int:
        return self._data.ndim

    @property
    def size(self) -> int:
        return self._data.size

    @property
    def rank(self) -> int:
        """The length of the longest chain of functions that leads here."""
        return 0 if self.parent is None else self.parent.rank + 1

    @property
    def function_references(self) -> list[Function]:
        """The functions that take this variable."""
        return list(dict.fromkeys(function for reader in self._readers if (function := reader())))

    @property
    def need_grad(self) -> bool:
        return self._inherits_grad if self._need_grad is None else bool(self._need_grad)

    @need_grad.setter
    def need_grad(self, wanted: bool) -> None:
        if wanted != self._need_grad:
            self._need_grad = wanted
            self._note_change()

    @property
    def persistent(self) -> bool:
        """Whether `clear_buffer` spares it."""
        return self._persistent

    @persistent.setter
    def persistent(self, wanted: bool) -> None:
        if wanted != self._persistent:
            self._persistent = wanted
            self._note_change()

    @property
    def data(self) -> NdArray:
        return self._data

    @data.setter
    def data(self, array: NdArray) -> None:
        self._data._buffer = self._fitting(array, "d")._buffer
        array._buffer.pinned = True
        self._note_change()

    @property
    def grad(self) -> NdArray:
        return self._grad

    @grad.setter
    def grad(self, array: NdArray) -> None:
        self._grad._buffer = self._fitting(array, "g")._buffer

    @property
    def d(self) -> np.ndarray:
        return self._data.data

    @d.setter
    def d(self, value: ArrayLike | NdArray) -> None:
        self._data.data = value

    @property
    def g(self) -> np.ndarray:
        return self._grad.data

    @g.setter
    def g(self, value: ArrayLike | NdArray) -> None:
        self._grad.data = value

    def size_from_axis(self, axis: int = -1) -> int:
        return self._data.size_from_axis(axis)

    def apply(self, **attributes: object) -> Variable:
        """Set attributes such as `persistent`, and return the variable."""
        for name, value in attributes.items():
            setattr(self, name, value)
        return self

    @hints("clear_no_need_grad")
    def forward(
        self,
        clear_buffer: bool = False,
        clear_no_need_grad: bool = False,
        function_pre_hook: Hook = None,
        function_post_hook: Hook = None,
    ) -> None:
        """Run every function that leads here. With `clear_buffer`, keep nothing for `backward`."""
        _passes.forward(_passes.plan_of(self), clear_buffer, function_pre_hook, function_post_hook)

    def backward(
        self,
        grad: ArrayLike | NdArray | None = 1,
        clear_buffer: bool = False,
        communicator_callbacks: Callable[[], object] | Sequence[Callable[[], object]] | None = None,
        function_pre_hook: Hook = None,
        function_post_hook: Hook = None,
    ) -> None:
        """Add to the gradients of the leaves, starting from `grad` or, if that is None, from this variable's own."""
        start = self._grad if grad is None else grad
        if not isinstance(start, NdArray):
            values, start = start, NdArray(self.shape)
            if isinstance(values, int | float | np.number):
                start.fill(float(values))
            else:
                start.data = values
        _passes.backward(self, self._fitting(start, "g"), clear_buffer, function_pre_hook, function_post_hook)
        for communicate in (
            [communicator_callbacks] if callable(communicator_callbacks) else communicator_callbacks or ()
        ):
            communicate()

    def get_unlinked_variable(self, need_grad: bool | None = None) -> Variable:
        """A leaf that shares this variable's data and gradient."""
        twin = object.__new__(Variable)
        twin._data, twin._grad, twin._readers = self._data, self._grad, []
        twin._need_grad = self.need_grad if need_grad is None else need_grad
        self._consumers += 1  # so that clear_buffer spares what the twin shows
        return twin

    unlinked = get_unlinked_variable

    def no_grad(self) -> Variable:
        """Make the whole graph that leads here need no gradient."""
        for function in _passes.plan_of(self).functions:
            for variable in function.inputs:
                variable.need_grad = False
        return self.apply(need_grad=False)

    def reset_shape(self, shape: Sequence[int], force: bool = False) -> None:
        """Take another shape: of the same size, or with `force` of any."""
        self._note_change()
        if force and int(np.prod(shape)) != self.size:
            self._data, self._grad = NdArray(shape), NdArray(shape)
        else:
            self._data, self._grad = self._data.view(shape), self._grad.view(shape)

    def rewire_on(self, var: Variable) -> None:
        """Make whatever takes this variable take `var` instead."""
        self._data, self._grad = self._fitting(var._data, "d"), var._grad
        self.parent, self.persistent = var.parent, var.persistent
        self._need_grad, self._inherits_grad = var._need_grad, var._inherits_grad
        self._source = var  # its parent holds it weakly, and stores results only while it lives
        var._consumers += 1
        _passes.forget_plans()

    def clear_all_graph_links(self) -> None:
        """Cut every variable that leads here from its function."""
        for function in _passes.plan_of(self).functions:
            for variable in function.outputs:
                variable.parent = variable._plan = None
        _passes.forget_plans()

    def visit(self, f: Callable[[Function], object]) -> None:
        """Call `f` with each function that leads here, in the order in which they run."""
        for function in _passes.plan_of(self).functions:
            f(function)

    def visit_check(self, f: Callable[[Function], object]) -> bool:
        """Whether `f` is true of some function that leads here."""
        return any(map(f, _passes.plan_of(self).functions))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variable) and other._data is self._data

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_readers": []}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"_readers": [], "_persistent": state.pop("persistent", False)} | state)

    def __hash__(self) -> int:
        return id(self._data)

    def __repr__(self) -> str:
        return f"<Variable({self.shape}, need_grad={self.need_grad}) at {id(self):#x}>"

    if TYPE_CHECKING:

        def reshape(self, shape: Sequence[int], unlink: bool = False) -> Variable: ...

    else:  # or a checker would take any name for an attribute

        def __getattr__(self, name: str) -> object:
            raise unsupported_attribute(self, name)

    def _note_change(self) -> None:
        if self._data.is_wired:
            _passes.forget_scripts()

    def _fitting(self, array: NdArray, numpy_name: str) -> NdArray:
        if not isinstance(array, NdArray):
            raise TypeError(f"Expected an NdArray, not {type(array).__name__}. NumPy values go in .{numpy_name}.")
        if array.shape != self.shape:
            raise ShapeError(f"A variable of shape {self.shape} can't take an array of shape {array.shape}.")
        return array
