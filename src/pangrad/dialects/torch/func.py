"""Transforms of functions. `vmap` is a loop: right, but no faster than writing one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.autograd import functional
from pangrad.ops.autograd import depends_on_others

__all__ = ["functional_call", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp", "vjp", "vmap"]

Func = Callable[..., Any]


def _map(function: Func, tree: Any, *others: Any) -> Any:
    """Apply `function` to the tensors in nested containers. A non-container in `others` goes with every tensor."""
    if not isinstance(tree, Mapping | list | tuple):
        return function(tree, *others) if isinstance(tree, Tensor) else tree

    def part(key: Any) -> Any:
        return _map(function, tree[key], *(x[key] if isinstance(x, Mapping | list | tuple) else x for x in others))

    if isinstance(tree, Mapping):
        return {key: part(key) for key in tree}
    return (list if isinstance(tree, list) else tuple)(map(part, range(len(tree))))


def _leaves(tree: Any, *others: Any) -> list[Any]:
    found: list[Any] = []
    _map(lambda *parts: found.append(parts if others else parts[0]), tree, *others)
    return found


def vmap(func: Func, in_dims: Any = 0, out_dims: Any = 0, randomness: str = "error", *, chunk_size: Any = None) -> Func:
    if randomness == "same":
        raise NotImplementedError("vmap(randomness='same') is not supported by pangrad.")

    def mapped(*args: Any, **kwargs: Any) -> Any:
        sizes = {x.size(dim) for x, dim in _leaves(args, in_dims) if dim is not None}
        if len(sizes) != 1:
            raise ShapeError(f"vmap needs mapped axes of one size, but got {sorted(sizes)}.")

        def sample(index: int) -> Any:
            return _map(lambda x, dim: x if dim is None else x.select(dim, index), args, in_dims)

        first, *rest = (func(*sample(index), **kwargs) for index in range(sizes.pop()))
        return _map(lambda x, dim, *others: ops.stack([x, *others], axis=dim), first, out_dims, *rest)

    return mapped


def _differentiating(func: Func, argnums: Any, has_aux: bool, derive: Func) -> Func:
    """`derive(value, points, keep_history)` gives a derivative by each point."""

    @ops.enable_grad()
    def transformed(*args: Any, **kwargs: Any) -> Any:
        arguments = list(args)
        for place in functional.as_tuple(argnums):
            arguments[place] = _map(lambda x: functional.tracked(x, True), args[place])
        chosen = arguments[argnums] if isinstance(argnums, int) else tuple(arguments[place] for place in argnums)
        result = func(*arguments, **kwargs)
        value, points = result[0] if has_aux else result, _leaves(chosen)
        nested = depends_on_others(value, points)
        slopes = iter(derive(value, points, nested))
        return _map(lambda _: next(slopes), chosen), result if nested else _map(Tensor.detach, result)

    return transformed


def _without_value(transformed: Func, has_aux: bool) -> Func:
    def derivative(*args: Any, **kwargs: Any) -> Any:
        slopes, result = transformed(*args, **kwargs)
        return (slopes, result[1]) if has_aux else slopes

    return derivative


def grad_and_value(func: Func, argnums: Any = 0, has_aux: bool = False) -> Func:
    return _differentiating(func, argnums, has_aux, lambda y, xs, keep: functional.pull([y], xs, [None], keep, False))


def grad(func: Func, argnums: Any = 0, has_aux: bool = False) -> Func:
    return _without_value(grad_and_value(func, argnums, has_aux), has_aux)


def jacrev(func: Func, argnums: Any = 0, *, has_aux: bool = False) -> Func:
    return _without_value(_differentiating(func, argnums, has_aux, functional.jacobians), has_aux)


jacfwd = jacrev


def hessian(func: Func, argnums: int = 0) -> Func:
    return jacrev(jacrev(func, argnums), argnums)


def _has_outer_history(result: Any, points: Sequence[Tensor]) -> bool:
    """Whether the result depends on a tensor outside the transform that wants a gradient, such as a weight."""
    return ops.is_grad_enabled() and any(depends_on_others(y, points) for y in functional.as_tuple(result))


def jvp(func: Func, primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> Any:
    points = [functional.tracked(x, True) for x in primals]
    with ops.enable_grad():
        result = func(*points)
    nested = _has_outer_history(result, points) or (ops.is_grad_enabled() and any(x.requires_grad for x in tangents))
    slopes = functional.push(result, points, tangents, nested, False)
    return result if nested else _map(Tensor.detach, result), slopes


def vjp(func: Func, *primals: Any) -> Any:
    def backward(cotangents: Any) -> Any:
        return functional.pull(functional.as_tuple(result), points, functional.as_tuple(cotangents), nested, False)

    points = [functional.tracked(x, True) for x in primals]
    with ops.enable_grad():
        result = func(*points)
    nested = _has_outer_history(result, points)
    return result if nested else _map(Tensor.detach, result), backward


def functional_call(
    module: Any, parameter_and_buffer_dicts: Any, args: Any = (), kwargs: Any = None, *, tie_weights: bool = True
) -> Any:
    """Call `module` with the given tensors in place of its own, and with `tie_weights` under all their names."""
    given = {path: x for values in functional.as_tuple(parameter_and_buffer_dicts) for path, x in values.items()}
    replaced = []
    try:
        for path, value in (_with_ties(module, given) if tie_weights else given).items():
            owner, _, name = path.rpartition(".")
            part = module.get_submodule(owner)
            table = next((table for table in (part._parameters, part._buffers) if name in table), vars(part))
            replaced.append((part, table, name, table[name]))
            _place(part, table, name, value)
        return module(*(args if isinstance(args, tuple) else (args,)), **(kwargs or {}))
    finally:
        for entry in reversed(replaced):
            _place(*entry)


def _with_ties(module: Any, given: dict[str, Tensor]) -> dict[str, Tensor]:
    own = dict([*module.named_parameters(remove_duplicate=False), *module.named_buffers(remove_duplicate=False)])
    stand_ins: dict[int, Tensor] = {}
    for path, value in given.items():
        if path in own and stand_ins.setdefault(id(own[path]), value) is not value:
            raise ValueError(f"{path} is tied to another name that got another value; pass tie_weights=False.")
    return given | {path: stand_ins[id(x)] for path, x in own.items() if id(x) in stand_ins}


def _place(module: Any, table: dict[str, Any], name: str, value: Any) -> None:
    table[name] = value
    if name in vars(module):
        vars(module)[name] = value
