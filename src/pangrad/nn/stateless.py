"""Calling a module with other tensors in place of its own."""

from __future__ import annotations

from collections.abc import Mapping, MutableMapping, Sequence

from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree
from pangrad.nn import tree


def functional_call(
    module: tree.BaseModule,
    tensors: Mapping[str, BaseTensor],
    args: BaseTensor | Sequence[Tree] = (),
    kwargs: Mapping[str, Tree] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Tree:
    """Call `module` as a function of its weights, so that `grad` and `vmap` apply to them.

    Args:
        module: It holds `tensors` during the call, so no other thread may use it meanwhile.
        tensors: Parameters and buffers, by the names of `named_parameters`. Those left out stay the module's own.
        args: The call's argument, or a tuple of them.
        tie_weights: Whether a tensor that has several names is replaced under all of them.
        strict: Whether every parameter and buffer must be given.

    >>> layer = pangrad.nn.Linear(2, 1, bias=False)
    >>> pangrad.nn.functional_call(layer, {"weight": pangrad.ones((1, 2))}, pangrad.tensor([2.0, 3.0])).tolist()
    [5.0]
    """
    members = dict(tree.named_modules(module, unique=False))
    own = {
        tree.joined(path, name): x
        for path, member in members.items()
        for name, x in (member._parameters | member._buffers).items()
        if x is not None
    }
    given = _with_ties(own, tensors) if tie_weights else tensors
    if strict and (odd := given.keys() ^ own.keys()):
        raise RuntimeError(f"These names are missing or unexpected: {sorted(odd)}.")
    replaced = []
    try:
        for path, value in given.items():
            owner, _, name = path.rpartition(".")
            table = _table_with(members.get(owner), name, path)
            replaced.append((members[owner], table, name, table[name]))
            _place(members[owner], table, name, value)
        return module(*([args] if isinstance(args, BaseTensor) else args), **(kwargs or {}))
    finally:
        for entry in reversed(replaced):
            _place(*entry)


def _place(member: tree.BaseModule, table: MutableMapping[str, object], name: str, value: object) -> None:
    table[name] = value
    if name in vars(member):
        vars(member)[name] = value


def _with_ties(own: Mapping[str, BaseTensor], given: Mapping[str, BaseTensor]) -> dict[str, BaseTensor]:
    stand_ins: dict[int, BaseTensor] = {}
    for path, value in given.items():
        if path in own and stand_ins.setdefault(id(own[path]), value) is not value:
            raise ValueError(f"{path} is tied to another name that got another value; pass tie_weights=False.")
    return {**given, **{path: stand_ins[id(x)] for path, x in own.items() if id(x) in stand_ins}}


def _table_with(member: tree.BaseModule | None, name: str, path: str) -> MutableMapping[str, object]:
    for table in () if member is None else (member._parameters, member._buffers, vars(member)):
        if name in table:
            return table
    raise AttributeError(f"The module has no tensor named {path!r}.")
