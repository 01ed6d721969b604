"""Transforms of functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from pangrad import ops
from pangrad.core import trees
from pangrad.core.trees import Tree, map_tensors, tensors_in, with_tensors
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.graph.batching import mapping
from pangrad.graph.batching.batcher import Randomness
from pangrad.graph.batching.jacobians import jacobians
from pangrad.nn import stateless
from pangrad.nn.normalization import _BatchNorm
from pangrad.ops.autograd import depends_on_others
from pangrad.ops.composites.derivatives import as_tuple, pull, push, tracked

__all__ = [
    "functional_call", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp", "linearize",
    "replace_all_batch_norm_modules_", "stack_module_state", "vjp", "vmap",
]  # fmt: skip

Func = Callable[..., Any]
Places = int | Sequence[int]


def _tracked(tree: Tree) -> Tree:
    return map_tensors(lambda x: tracked(x, True), tree)


def _released(tree: Tree, keep_history: bool) -> Tree:
    return tree if keep_history else map_tensors(Tensor.detach, tree)


@public
def vmap(
    func: Func, in_dims: Tree = 0, out_dims: Tree = 0, randomness: Randomness = "error", *,
    chunk_size: int | None = None,
) -> Func:  # fmt: skip
    """A function that applies `func` to all slices of its arguments along `in_dims` at once."""
    return mapping.vmap(func, in_dims, out_dims, randomness=randomness, chunk_size=chunk_size)


def _differentiating(func: Func, argnums: Places, has_aux: bool, derive: Func) -> Func:
    """`derive(value, points, keep_history)` gives a derivative by each point."""

    @ops.enable_grad()
    def transformed(*args: Tree, **kwargs: Tree) -> tuple[Tree, Tree]:
        arguments = list(args)
        for place in as_tuple(argnums):
            arguments[place] = _tracked(args[place])
        chosen = arguments[argnums] if isinstance(argnums, int) else tuple(arguments[place] for place in argnums)
        result = func(*arguments, **kwargs)
        value, points = result[0] if has_aux else result, tensors_in(chosen)
        nested = any(depends_on_others(y, points) for y in tensors_in(value))
        return map_tensors(lambda y: with_tensors(chosen, derive(y, points, nested)), value), _released(result, nested)

    return transformed


def _without_value(transformed: Func, has_aux: bool) -> Func:
    def derivative(*args: Tree, **kwargs: Tree) -> Tree:
        slopes, result = transformed(*args, **kwargs)
        return (slopes, result[1]) if has_aux else slopes

    return derivative


@public
def grad_and_value(func: Func, argnums: Places = 0, has_aux: bool = False) -> Func:
    """A function that gives both what `grad`'s does and the result of `func`."""
    return _differentiating(func, argnums, has_aux, lambda y, xs, keep: pull([y], xs, [None], keep, False))


@public
def grad(func: Func, argnums: Places = 0, has_aux: bool = False) -> Func:
    """A function that gives the gradient of `func` by its arguments at `argnums`.

    With `has_aux`, `func` returns a pair, whose second part is passed on.
    """
    return _without_value(grad_and_value(func, argnums, has_aux), has_aux)


@public
def jacrev(func: Func, argnums: Places = 0, *, has_aux: bool = False, chunk_size: int | None = None) -> Func:
    """A function that gives the Jacobian of `func` by its arguments at `argnums`."""
    return _without_value(_differentiating(func, argnums, has_aux, partial(jacobians, chunk_size=chunk_size)), has_aux)


@public(hints=("randomness",))
def jacfwd(func: Func, argnums: Places = 0, has_aux: bool = False, *, randomness: str = "error") -> Func:
    """The same as `jacrev`."""
    return jacrev(func, argnums, has_aux=has_aux)


@public
def hessian(func: Func, argnums: Places = 0) -> Func:
    """A function that gives the second derivatives of `func`."""
    return jacrev(jacrev(func, argnums), argnums)


def _evaluated(func: Func, primals: Tree, has_aux: bool) -> tuple[Tree, Tree, tuple[Tree, ...], bool]:
    """The tracked arguments, the value, the auxiliary result if any, and whether a gradient is wanted outside too."""
    arguments = _tracked(primals)
    with ops.enable_grad():
        result = func(*arguments)
    value, *aux = result if has_aux else (result,)
    points = tensors_in(arguments)
    nested = ops.is_grad_enabled() and any(depends_on_others(y, points) for y in tensors_in(value))
    return arguments, value, tuple(aux), nested


@public
def jvp(func: Func, primals: Tree, tangents: Tree, *, strict: bool = False, has_aux: bool = False) -> tuple[Tree, ...]:
    """The value of `func` at `primals`, and its Jacobian there times `tangents`."""
    arguments, value, aux, nested = _evaluated(func, primals, has_aux)
    directions = trees.leaves_like(primals, tangents)
    nested = nested or (ops.is_grad_enabled() and any(map(ops.requires_grad, directions)))
    slopes = push(tensors_in(value), tensors_in(arguments), directions, nested, strict)
    return _released(value, nested), with_tensors(value, slopes), *_released(aux, nested)


@public
def vjp(func: Func, *primals: Tree, has_aux: bool = False) -> tuple[Any, ...]:
    """The value of `func` at `primals`, and a function that multiplies a vector by its Jacobian there."""
    arguments, value, aux, nested = _evaluated(func, primals, has_aux)

    def backward(cotangents: Tree) -> Tree:
        slopes = pull(tensors_in(value), tensors_in(arguments), tensors_in(cotangents), nested, False)
        return with_tensors(arguments, slopes)

    return _released(value, nested), backward, *_released(aux, nested)


@public
def linearize(func: Func, *primals: Tree) -> tuple[Tree, Func]:
    """The value of `func` at `primals`, and a function that multiplies its Jacobian there by tangents."""
    return func(*primals), lambda *tangents: jvp(func, primals, tangents)[1]


@public
def stack_module_state(models: Sequence[Module]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The parameters and the buffers of like models, stacked by name, for `vmap` over `functional_call`."""
    if len({(type(model), model.training) for model in models}) != 1:
        raise RuntimeError("stack_module_state needs models of one class, which all train or all evaluate.")

    def stacked(tables: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        columns = {name: ops.stack([table[name] for table in tables]) for name in tables[0]}
        return {name: x.detach().requires_grad_(tables[0][name].requires_grad) for name, x in columns.items()}

    return stacked([dict(x.named_parameters()) for x in models]), stacked([dict(x.named_buffers()) for x in models])


@public
def replace_all_batch_norm_modules_(root: Module) -> Module:
    """Make every batch normalization in `root` use its batch's statistics, and keep none."""
    for module in root.modules():
        if isinstance(module, _BatchNorm) and module.track_running_stats:
            module.running_mean = module.running_var = module.num_batches_tracked = None
            module.track_running_stats = False
    return root


@public
def functional_call(
    module: Module, parameter_and_buffer_dicts: Tree, args: object = None, kwargs: Mapping[str, object] | None = None,
    *, tie_weights: bool = True, strict: bool = False,
) -> Any:  # fmt: skip
    """Call `module` with the given tensors in place of its own, and with `tie_weights` under all their names."""
    given = {path: x for values in as_tuple(parameter_and_buffer_dicts) for path, x in values.items()}
    arguments = () if args is None else args if isinstance(args, tuple) else (args,)
    return stateless.functional_call(module, given, arguments, kwargs, tie_weights=tie_weights, strict=strict)
