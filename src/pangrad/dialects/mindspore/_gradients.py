"""Functional gradients. Nothing is on the tape except while one of these functions runs."""

from __future__ import annotations

import contextlib
import itertools
import operator
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence

from pangrad import ops
from pangrad.core import dtypes, trees
from pangrad.core.errors import AutogradError, UnsupportedError
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._compiling import would_be_compiled
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._parameter import Parameter
from pangrad.dialects.mindspore._tensor import Tensor, own
from pangrad.nn.tree import BaseModule
from pangrad.ops import storages

Function = Callable[..., Tree]
Weights = Parameter | Sequence[Parameter]


class _Nesting(threading.local):
    depth = 0


_nesting = _Nesting()


def _floating(x: object) -> bool:
    return isinstance(x, BaseTensor) and dtypes.is_floating(x._spec.dtype)


def _is_frozen(x: BaseTensor) -> bool:
    """A parameter without `requires_grad` gets zeros, except in a graph, which follows the list that it is given."""
    return isinstance(x, Parameter) and not x.requires_grad and not would_be_compiled()


def _watched(x: BaseTensor) -> BaseTensor:
    if _is_frozen(x):
        return ops.detach(x)
    if ops.requires_grad(x):
        return ops.clone(x)
    return _marked(ops.detach(x), x) if _floating(x) else x


def _marked(x: BaseTensor, source: BaseTensor) -> BaseTensor:
    """On the tape, with the hooks that `source` was given beforehand."""
    ops.set_requires_grad(x)
    if isinstance(source, Tensor) and source._gradient_hooks:
        for hook in source._gradient_hooks.values():
            ops.register_hook(x, hook)
    return x


class _Pass:
    """A run of a function on the tape, whose gradients can be taken later."""

    def __init__(
        self,
        function: Function,
        args: Sequence[object],
        kwargs: Mapping[str, object],
        positions: Sequence[int],
        weights: Iterable[BaseTensor],
    ) -> None:
        args = list(args)
        for position in positions:
            args[position] = trees.map_tensors(_watched, args[position])
        self._inputs, self._nested = tuple(args[position] for position in positions), _nesting.depth > 0
        marked = [_marked(x, x) for x in weights if x._node is None and _floating(x) and not _is_frozen(x)]
        self._leaves = [(x, x._node) for x in marked]
        with self, ops.enable_grad():
            self._returned = function(*args, **kwargs)

    def __enter__(self) -> None:
        """The weights are on the tape only within."""
        for x, leaf in self._leaves:
            x._node = leaf
        _nesting.depth += 1

    def __exit__(self, *_exception: object) -> None:
        _nesting.depth -= 1
        for x, _ in self._leaves:
            x._node = None

    @property
    def value(self) -> Tree:
        return self._returned if self._nested else trees.map_tensors(ops.detach, self._returned)

    def gradients(
        self, weights: Sequence[BaseTensor], has_aux: bool, seeds: Tree, *, again: bool = False
    ) -> tuple[tuple[Tree, ...], tuple[Tree, ...]]:
        """Those of the summed outputs, by the arguments and by the weights. With `again`, the tape is kept."""
        if has_aux and not (isinstance(self._returned, tuple | list) and len(self._returned) > 1):
            raise ValueError("With has_aux=True, the function must return more than one output.")
        outputs = trees.leaves(self._returned[0] if has_aux else self._returned)
        if not weights and _integers(outputs) and _integers(self._inputs):
            raise UnsupportedError("pangrad has no gradients of integers. Cast the inputs to mindspore.float32.")
        with self:
            found = _pull(outputs, seeds, [*trees.leaves(self._inputs), *weights], self._nested, again)
        taken = set()

        def gradient(x: BaseTensor) -> Tensor:
            """In memory of its own, so that a write to one gradient leaves the others alone."""
            if (result := found.get(id(x))) is None:
                return own(ops.zeros_like(x))
            if result._spec.repeats or id(ops.storage_of(result)) in taken:
                return own(ops.copy(result))
            taken.add(id(ops.storage_of(result)))
            return own(result)

        return trees.map_tensors(gradient, self._inputs), tuple(map(gradient, weights))


class _Ahead(_Pass):
    """A cell's call that a gradient function may take over, if it is for the same inputs and weights."""

    def __init__(self, cell: Function, args: Sequence[object], parameters: Sequence[Parameter]) -> None:
        trained = [x for x in parameters if x.requires_grad]
        super().__init__(cell, args, {}, (), trained)
        self._args, self._read = args, [*trained, *trees.tensors_in(args)]
        self._versions = list(map(storages.version, self._read))

    def serves(self, args: Sequence[object], weights: Sequence[BaseTensor]) -> bool:
        taped = {id(x) for x, _ in self._leaves}
        return (
            len(args) == len(self._args)
            and all(map(operator.is_, args, self._args))
            and all((id(x) in taped) != _is_frozen(x) for x in weights)
            and self._versions == list(map(storages.version, self._read))
        )


_ahead: weakref.WeakKeyDictionary[Function, _Ahead] = weakref.WeakKeyDictionary()


def is_differentiating() -> bool:
    return _nesting.depth > 0


def run_ahead(cell: Function, args: Sequence[object], parameters: Sequence[Parameter]) -> Tree:
    """Call a cell so that the gradients by its weights, if they are asked for next, need no second run.

    Steps are often written as `loss = network(x)` and then `grad(network, weights)(x)`. A second run would draw other
    dropout masks, and move the running statistics twice.
    """
    _ahead.pop(cell, None)
    run = _ahead[cell] = _Ahead(cell, args, parameters)
    return run.value


def differentiate(
    function: Function,
    args: Sequence[object],
    kwargs: Mapping[str, object],
    positions: Sequence[int],
    weights: Sequence[BaseTensor],
    *,
    has_aux: bool = False,
    seeds: Tree = 1.0,
) -> tuple[Tree, tuple[Tree, ...], tuple[Tree, ...]]:
    """What `function` returns, and the gradients of its summed outputs by the arguments and by the weights."""
    ahead = _ahead.pop(function, None) if _ahead and isinstance(function, BaseModule) else None
    if ahead is not None and not (kwargs or positions or _nesting.depth) and ahead.serves(args, weights):
        with contextlib.suppress(AutogradError):  # a value on its tape has been overwritten since
            return ahead.value, *ahead.gradients(weights, has_aux, seeds)
    run = _Pass(function, args, kwargs, positions, weights)
    return run.value, *run.gradients(weights, has_aux, seeds)


def _integers(tree: Tree) -> bool:
    leaves = trees.leaves(tree)
    return bool(leaves) and all(isinstance(x, BaseTensor) and dtypes.is_integer(x._spec.dtype) for x in leaves)


def _pull(
    outputs: list[BaseTensor], seeds: Tree, candidates: list[object], nested: bool, again: bool
) -> dict[int, BaseTensor | None]:
    seeds = trees.leaves(seeds) if isinstance(seeds, tuple | list) else [seeds] * len(outputs)
    pairs = [(y, seed) for y, seed in zip(outputs, seeds, strict=True) if _floating(y) and ops.requires_grad(y)]
    targets = [x for x in candidates if isinstance(x, BaseTensor) and ops.requires_grad(x)]
    if not pairs or not targets:
        return {}
    roots, grads = [y for y, _ in pairs], [_seed_for(y, seed) for y, seed in pairs]
    found = ops.gradients(roots, targets, grads, retain_graph=nested or again, create_graph=nested, allow_unused=True)
    return dict(zip(map(id, targets), found, strict=True))


def _seed_for(output: BaseTensor, seed: Tree) -> BaseTensor:
    if not isinstance(seed, BaseTensor):
        return ops.full_like(output, seed)
    seed = ops.astype(seed, ops.dtype(output), copy=False)
    shape = ops.shape(output)
    return ops.reshape(seed, shape) if ops.size(seed) == ops.size(output) else ops.broadcast_to(seed, shape)


@public
def value_and_grad(
    fn: Function,
    grad_position: int | Sequence[int] | None = 0,
    weights: Weights | None = None,
    has_aux: bool = False,
    return_ids: bool = False,
    sens_param: bool = False,
) -> Function:
    """A function that returns what `fn` does, and the gradients of its summed outputs.

    Args:
        grad_position: the arguments to differentiate by, or None.
        weights: the parameters to differentiate by.
        has_aux: only the first output counts; the others are passed along.
        return_ids: each gradient comes with its position or its parameter's name, for `get_grad`.
        sens_param: a last argument gives the gradients of the outputs.

    Example:
        step = value_and_grad(lambda x, y: loss_fn(net(x), y), None, optimizer.parameters)
        loss, grads = step(x, y)
        optimizer(grads)
    """
    if grad_position is None and weights is None:
        raise ValueError("grad_position and weights can't both be None: there would be nothing to differentiate by.")
    positions = (grad_position,) if isinstance(grad_position, int) else tuple(grad_position or ())
    one_weight, listed = isinstance(weights, BaseTensor), _listed(weights)

    def differentiated(*args: Tree, **kwargs: Tree) -> tuple[Tree, Tree]:
        args, seeds = _with_seeds(args, kwargs) if sens_param else (args, 1.0)
        value, by_inputs, by_weights = differentiate(fn, args, kwargs, positions, listed, has_aux=has_aux, seeds=seeds)
        if return_ids:
            by_inputs = tuple(zip(positions, by_inputs, strict=True))
            by_weights = tuple((weight.name, found) for weight, found in zip(listed, by_weights, strict=True))
        parts = [by_inputs[0] if len(positions) == 1 else by_inputs] if positions else []
        if weights is not None:
            parts.append(by_weights[0] if one_weight else by_weights)
        return value, parts[0] if len(parts) == 1 else tuple(parts)

    return differentiated


def _listed(weights: Weights | None) -> tuple[Parameter, ...]:
    return (weights,) if isinstance(weights, BaseTensor) else tuple(weights or ())


def _with_seeds(args: tuple[Tree, ...], kwargs: dict[str, Tree]) -> tuple[tuple[Tree, ...], Tree]:
    """The function's own arguments, and the outputs' gradients, which come last or by the name `sens`."""
    return (args, kwargs.pop("sens")) if "sens" in kwargs else (args[:-1], args[-1])


@public
def grad(
    fn: Function,
    grad_position: int | Sequence[int] | None = 0,
    weights: Weights | None = None,
    has_aux: bool = False,
    return_ids: bool = False,
    sens_param: bool = False,
) -> Function:
    """A function that returns the gradients of `fn`. The arguments are those of `value_and_grad`."""
    both = value_and_grad(fn, grad_position, weights, has_aux, return_ids, sens_param)

    def differentiated(*args: Tree, **kwargs: Tree) -> Tree:
        value, gradients = both(*args, **kwargs)
        return (gradients, tuple(value[1:])) if has_aux else gradients

    return differentiated


@public
def get_grad(gradients: Tree, identifier: int | Parameter) -> Tensor:
    """Among gradients taken with `return_ids=True`, that of a position or of a parameter."""
    key, leaves = identifier if isinstance(identifier, int) else identifier.name, trees.leaves(gradients)
    for label, found in itertools.pairwise(leaves):
        if isinstance(label, int | str) and label == key:
            return found
    raise RuntimeError(f"get_grad found no gradient for {key!r}. Were they taken with return_ids=True?")


@public
def vjp(fn: Function, *inputs: Tree, weights: Weights | None = None, has_aux: bool = False) -> tuple[Tree, ...]:
    """The outputs, and a function from their gradients to those of the inputs and weights."""
    run = _Pass(fn, inputs, {}, range(len(inputs)), _listed(weights))

    def pull_back(*seeds: Tree) -> Tree:
        by_inputs, by_weights = run.gradients(_listed(weights), has_aux, seeds, again=True)
        if weights is None:
            return by_inputs
        return by_inputs, by_weights[0] if isinstance(weights, BaseTensor) else by_weights

    outputs = run.value
    if not has_aux:
        return outputs, pull_back
    return outputs[0], pull_back, outputs[1] if len(outputs) == 2 else outputs[1:]


class GradOperation:
    """Makes gradient functions: by the first input, by all of them, or by a list of parameters."""

    def __init__(self, get_all: bool = False, get_by_list: bool = False, sens_param: bool = False) -> None:
        self.get_all, self.get_by_list, self.sens_param = get_all, get_by_list, sens_param

    def __call__(self, fn: Function, weights: Weights | None = None) -> Function:
        both = self._with_value(fn, weights)
        return lambda *args, **kwargs: both(*args, **kwargs)[1]

    def _with_value(self, fn: Function, weights: Weights | None) -> Function:
        listed = _listed(weights)

        def differentiated(*args: Tree, **kwargs: Tree) -> Tree:
            args, seeds = _with_seeds(args, kwargs) if self.sens_param else (args, 1.0)
            positions = [place for place, x in enumerate(args) if isinstance(x, BaseTensor)]
            if not self.get_all:
                positions = [] if self.get_by_list else positions[:1]
            value, by_inputs, by_weights = differentiate(fn, args, kwargs, positions, listed, seeds=seeds)
            if self.get_by_list:
                return value, (by_inputs, by_weights) if self.get_all else by_weights
            return value, by_inputs if self.get_all else by_inputs[0]

        return differentiated
