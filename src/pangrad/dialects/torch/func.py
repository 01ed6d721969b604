"""Transforms of functions. `vmap` is a loop: right, but no faster than writing one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pangrad import ops
from pangrad.core import trees
from pangrad.core.errors import UnsupportedError
from pangrad.core.trees import Tree, map_tensors, tensors_in
from pangrad.dialects.kit import public
from pangrad.dialects.torch._errors import ShapeError
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.autograd._passes import more_passes_follow
from pangrad.nn.normalization import _BatchNorm
from pangrad.ops.autograd import depends_on_others
from pangrad.ops.composites.derivatives import as_tuple, jacobians, pull, push, tracked

__all__ = [
    "functional_call", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp", "linearize",
    "replace_all_batch_norm_modules_", "stack_module_state", "vjp", "vmap",
]  # fmt: skip

Func = Callable[..., Any]
Places = int | Sequence[int]


def _axis_of_each_tensor(dims: Tree, tree: Tree) -> list[int | None]:
    """One entry of `dims` may stand for a whole part of `tree`."""
    parts = trees.Walker().parts_like(dims, tree)
    return [dim for dim, part in zip(trees.leaves(dims), parts, strict=True) for _ in tensors_in(part)]


def _with_tensors(tree: Tree, tensors: Iterable[Tensor]) -> Tree:
    remaining = iter(tensors)
    return map_tensors(lambda _: next(remaining), tree)


def _tracked(tree: Tree) -> Tree:
    return map_tensors(lambda x: tracked(x, True), tree)


def _released(tree: Tree, keep_history: bool) -> Tree:
    return tree if keep_history else map_tensors(Tensor.detach, tree)


@public(hints=("chunk_size",))
def vmap(
    func: Func, in_dims: Tree = 0, out_dims: Tree = 0, randomness: str = "error", *, chunk_size: int | None = None
) -> Func:
    """A function that applies `func` to each slice of its arguments along `in_dims`, and stacks the results."""
    if randomness == "same":
        raise UnsupportedError("vmap(randomness='same') is not supported by pangrad.")

    def mapped(*args: Any, **kwargs: Any) -> Tree:
        inputs = list(zip(tensors_in(args), _axis_of_each_tensor(in_dims, args), strict=True))
        sizes = {x.size(dim) for x, dim in inputs if dim is not None}
        if len(sizes) != 1:
            raise ShapeError(f"vmap needs mapped axes of one size, but got {sorted(sizes)}.")
        *earlier, last = (
            _with_tensors(args, [x if dim is None else x.select(dim, index) for x, dim in inputs])
            for index in range(sizes.pop())
        )
        token = more_passes_follow.set(True)
        try:
            results = [func(*sample, **kwargs) for sample in earlier]
        finally:
            more_passes_follow.reset(token)
        results.append(func(*last, **kwargs))
        columns = zip(_axis_of_each_tensor(out_dims, results[0]), *map(tensors_in, results), strict=True)
        return _with_tensors(results[0], (xs[0] if dim is None else ops.stack(xs, axis=dim) for dim, *xs in columns))

    return mapped


def _differentiating(func: Func, argnums: Places, has_aux: bool, derive: Func) -> Func:
    """`derive(value, points, keep_history)` gives a derivative by each point."""

    @ops.enable_grad()
    def transformed(*args: Any, **kwargs: Any) -> tuple[Tree, Tree]:
        arguments = list(args)
        for place in as_tuple(argnums):
            arguments[place] = _tracked(args[place])
        chosen = arguments[argnums] if isinstance(argnums, int) else tuple(arguments[place] for place in argnums)
        result = func(*arguments, **kwargs)
        value, points = result[0] if has_aux else result, tensors_in(chosen)
        nested = any(depends_on_others(y, points) for y in tensors_in(value))
        return map_tensors(lambda y: _with_tensors(chosen, derive(y, points, nested)), value), _released(result, nested)

    return transformed


def _without_value(transformed: Func, has_aux: bool) -> Func:
    def derivative(*args: Any, **kwargs: Any) -> Tree:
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


@public(hints=("chunk_size",))
def jacrev(func: Func, argnums: Places = 0, *, has_aux: bool = False, chunk_size: int | None = None) -> Func:
    """A function that gives the Jacobian of `func` by its arguments at `argnums`."""
    return _without_value(_differentiating(func, argnums, has_aux, jacobians), has_aux)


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
    return _released(value, nested), _with_tensors(value, slopes), *_released(aux, nested)


@public
def vjp(func: Func, *primals: Tree, has_aux: bool = False) -> tuple[Any, ...]:
    """The value of `func` at `primals`, and a function that multiplies a vector by its Jacobian there."""
    arguments, value, aux, nested = _evaluated(func, primals, has_aux)

    def backward(cotangents: Tree) -> Tree:
        slopes = pull(tensors_in(value), tensors_in(arguments), tensors_in(cotangents), nested, False)
        return _with_tensors(arguments, slopes)

    return _released(value, nested), backward, *_released(aux, nested)


@public
def linearize(func: Func, *primals: Tree) -> tuple[Tree, Func]:
    """The value of `func` at `primals`, and a function that multiplies its Jacobian there by tangents."""
    return func(*primals), lambda *tangents: jvp(func, primals, tangents)[1]


@public
def stack_module_state(models: Sequence[Any]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The parameters and the buffers of like models, stacked by name, for `vmap` over `functional_call`."""
    if len({(type(model), model.training) for model in models}) != 1:
        raise RuntimeError("stack_module_state needs models of one class, which all train or all evaluate.")

    def stacked(tables: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        columns = {name: ops.stack([table[name] for table in tables]) for name in tables[0]}
        return {name: x.detach().requires_grad_(tables[0][name].requires_grad) for name, x in columns.items()}

    return stacked([dict(x.named_parameters()) for x in models]), stacked([dict(x.named_buffers()) for x in models])


@public
def replace_all_batch_norm_modules_(root: Any) -> Any:
    """Make every batch normalization in `root` use its batch's statistics, and keep none."""
    for module in root.modules():
        if isinstance(module, _BatchNorm) and module.track_running_stats:
            module.running_mean = module.running_var = module.num_batches_tracked = None
            module.track_running_stats = False
    return root


@public
def functional_call(
    module: Any, parameter_and_buffer_dicts: Tree, args: Any = None, kwargs: Mapping[str, Any] | None = None, *,
    tie_weights: bool = True, strict: bool = False,
) -> Any:  # fmt: skip
    """Call `module` with the given tensors in place of its own, and with `tie_weights` under all their names."""
    given = {path: x for values in as_tuple(parameter_and_buffer_dicts) for path, x in values.items()}
    given = _with_ties(module, given) if tie_weights else given
    if strict and (odd := given.keys() ^ _own_tensors(module).keys()):
        raise RuntimeError(f"These names are missing or unexpected: {sorted(odd)}.")
    replaced = []
    try:
        for path, value in given.items():
            owner, _, name = path.rpartition(".")
            part = module.get_submodule(owner)
            table = next((table for table in (part._parameters, part._buffers) if name in table), vars(part))
            replaced.append((part, table, name, table[name]))
            _place(part, table, name, value)
        return module(*(() if args is None else args if isinstance(args, tuple) else (args,)), **(kwargs or {}))
    finally:
        for entry in reversed(replaced):
            _place(*entry)


def _own_tensors(module: Any) -> dict[str, Tensor]:
    return dict([*module.named_parameters(remove_duplicate=False), *module.named_buffers(remove_duplicate=False)])


def _with_ties(module: Any, given: dict[str, Tensor]) -> dict[str, Tensor]:
    own = _own_tensors(module)
    stand_ins: dict[int, Tensor] = {}
    for path, value in given.items():
        if path in own and stand_ins.setdefault(id(own[path]), value) is not value:
            raise ValueError(f"{path} is tied to another name that got another value; pass tie_weights=False.")
    return given | {path: stand_ins[id(x)] for path, x in own.items() if id(x) in stand_ins}


def _place(module: Any, table: dict[str, Any], name: str, value: Any) -> None:
    table[name] = value
    if name in vars(module):
        vars(module)[name] = value
