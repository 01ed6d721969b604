"""Gradients and optimizers' steps, as parts of a program."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from pangrad import ops
from pangrad.core import trees
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.optimizer import Optimizer
from pangrad.dialects.paddle.static._executor import name_of
from pangrad.dialects.paddle.static._programs import Named, Parameter, Program, Variable
from pangrad.dialects.paddle.static._scopes import Scope, current_run
from pangrad.graph import deferred

Pairs = list[tuple[Parameter, Variable]]  # parameters and their gradients


def _gradients(
    program: Program,
    targets: Sequence[Variable],
    inputs: Sequence[Variable],
    seeds: Variable | Sequence[Variable] | None,
) -> list[Variable | None]:
    sources = [program._sources[x.name] if x.persistable else program.symbol_of(x) for x in inputs]
    found = deferred.gradients(list(map(program.symbol_of, targets)), sources, trees.mapped(program.symbol_of, seeds))
    return [
        None if symbol is None else program.declare(Variable(program, _unused(program, x), symbol.outline), symbol)
        for x, symbol in zip(inputs, found, strict=True)
    ]


def _unused(program: Program, x: Variable) -> str:
    name = f"{x.name}@GRAD"
    while name in program._variables:
        name += "@RENAME"
    return name


def _stop(program: Program, no_grad_set: Iterable[Named] | None) -> set[str]:
    names = set(map(name_of, no_grad_set or ()))
    for name in names:
        if not program._variables[name].persistable:
            program._variables[name].stop_gradient = True
    return names


@public
def gradients(
    targets: Variable | Sequence[Variable],
    inputs: Variable | Sequence[Variable],
    target_gradients: Variable | Sequence[Variable] | None = None,
    no_grad_set: Iterable[Variable | str] | None = None,
) -> list[Variable | None]:
    """Variables for the gradients of the sum of `targets` by each input, or None for one that doesn't lead to them."""
    ys, xs = trees.leaves(targets), trees.leaves(inputs)
    program = ys[0]._program
    _stop(program, no_grad_set)
    return _gradients(program, ys, xs, target_gradients)


@public
def append_backward(
    loss: Variable,
    parameter_list: Iterable[Named] | None = None,
    no_grad_set: Iterable[Named] | None = None,
) -> Pairs:
    """Add the gradients of `loss` to its program, each named after its parameter and `@GRAD`. Returns the pairs."""
    program = loss._program
    stopped = _stop(program, no_grad_set)
    names = None if parameter_list is None else set(map(name_of, parameter_list))
    parameters = [
        x
        for x in program.all_parameters()
        if x.trainable and not x.stop_gradient and x.name not in stopped and (names is None or x.name in names)
    ]
    pairs = zip(parameters, _gradients(program, [loss], parameters, None), strict=True)
    return [(parameter, grad) for parameter, grad in pairs if grad is not None]


class Steps:
    """An optimizer within a program. Its state belongs to a scope, as the parameters do."""

    def __init__(self, optimizer: Optimizer, parameters: Sequence[Parameter]) -> None:
        self._optimizer, self._parameters = optimizer, parameters

    def _bound(self, scope: Scope) -> Optimizer:
        tensors = {x.name: scope._require(x.name) for x in self._parameters}
        bound = scope._optimizers.get(self._optimizer)
        if bound is None:
            bound = scope._optimizers[self._optimizer] = copy.copy(self._optimizer)
            bound._states, bound._learning_rate = {}, 0.0
        for x in self._parameters:
            vars(tensors[x.name]).update(
                name=x.name, regularizer=x.regularizer, need_clip=x.need_clip, optimize_attr=x.optimize_attr
            )
        groups = self._optimizer._param_groups
        members = [[x.name for x in group["params"]] if len(groups) > 1 else tensors for group in groups]
        bound._param_groups = [
            group | {"params": [tensors[name] for name in names if name in tensors]}
            for group, names in zip(groups, members, strict=True)
        ]
        bound._parameter_list = list(tensors.values())
        return bound

    def __call__(self, grads: Mapping[str, Tensor], rate: Tensor | None) -> None:
        run = current_run.get()
        assert run is not None
        bound = self._bound(run.scope)
        lr = self._optimizer.get_lr() if rate is None else float(ops.item(rate))
        for group in bound._param_groups:
            pairs = [(x, grads[x.name]) for x in group["params"]]
            if group["grad_clip"] is not None:  # which may write into them, while others read them
                pairs = [(x, ops.copy(grad)) for x, grad in pairs]
            bound._apply(pairs, group, lr * group["learning_rate"])

    def state(self, scope: Scope) -> dict[str, Tensor]:
        """Like Paddle's, it is whole before the first step too."""
        bound = self._bound(scope)
        for x, group in bound._members():
            if x not in bound._states:
                bound._states[x] = bound._new_state(x, group)
        return bound.state_dict()

    def state_shapes(self) -> dict[str, tuple[int, ...]]:
        scope = Scope()
        for x in self._parameters:
            scope.var(x.name).set(np.zeros(x.shape, x.dtype.dtype))
        return {name: ops.shape(value) for name, value in self.state(scope).items()}

    def restore(self, scope: Scope, values: Mapping[str, ArrayLike]) -> None:
        if own := {name: values[name] for name in self.state(scope) if name in values}:
            self._bound(scope).set_state_dict(own)


def append_steps(optimizer: Optimizer, pairs: Pairs) -> None:
    if not pairs:
        raise ValueError("The loss depends on no trainable parameter, so there is nothing to minimize.")
    program = pairs[0][1]._program
    steps = Steps(optimizer, [parameter for parameter, _ in pairs])
    rate = optimizer._learning_rate if isinstance(optimizer._learning_rate, Variable) else None
    arguments = trees.mapped(program.symbol_of, ({parameter.name: grad for parameter, grad in pairs}, rate))
    program._updates.append(deferred.Node(steps, arguments, like=None, name="optimizer", stateful=True).outputs())
    program._optimizers.append(steps)


def _minimize(
    loss: Variable,
    optimizer: Optimizer,
    parameters: Iterable[Named] | None,
    no_grad_set: Iterable[Named] | None,
) -> Pairs:
    pairs = append_backward(loss, parameters or optimizer._parameter_list or None, no_grad_set)
    append_steps(optimizer, pairs)
    return pairs


Program._trainer = staticmethod(_minimize)
