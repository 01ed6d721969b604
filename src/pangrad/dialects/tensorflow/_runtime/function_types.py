"""How a trace describes what it takes and gives, and how users' classes say what a trace depends on."""

from __future__ import annotations

import abc
import inspect
from collections.abc import Mapping, Sequence

from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.building import is_variable
from pangrad.dialects.tensorflow._framework.shapes import TypeSpec, type_spec_from_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor


class TraceType(abc.ABC):
    """What an object's `__tf_tracing_type__(context)` gives. Objects whose types are equal share a trace."""

    @abc.abstractmethod
    def is_subtype_of(self, other: TraceType) -> bool: ...

    @abc.abstractmethod
    def most_specific_common_supertype(self, others: Sequence[TraceType]) -> TraceType | None: ...

    @abc.abstractmethod
    def placeholder_value(self, placeholder_context: object) -> object: ...


def described(x: Tree) -> str:
    if isinstance(x, Tensor) or (isinstance(x, nest.Composite) and x._type_spec()):
        return repr(type_spec_from_value(x))
    if is_variable(x):
        return f"VariableSpec(shape={x.shape}, dtype={x.dtype!r}, trainable={x.trainable}, alias_id=None)"
    if isinstance(x, Mapping):
        return f"Dict[{', '.join(f'[{key!r}, {described(item)}]' for key, item in x.items())}]"
    if isinstance(x, list | tuple):
        return f"{'List' if isinstance(x, list) else 'Tuple'}[{', '.join(map(described, x))}]"
    if isinstance(x, TypeSpec) or x is None:
        return repr(x)
    return f"Literal[{x!r}]" if isinstance(x, int | float | str | bytes) else f"Object[{x!r}]"


class _Text(str):
    __repr__ = str.__str__


class FunctionType(inspect.Signature):
    """A signature whose annotations are the specs that a trace takes and gives."""

    __slots__ = ("captures",)
    captures: dict[int, object]

    @classmethod
    def of(
        cls, signature: inspect.Signature, specs: Mapping[str, Tree], output: Tree, captures: Sequence[object]
    ) -> FunctionType:
        parameters = [
            parameter.replace(annotation=_Text(described(specs[name])), default=parameter.empty)
            for name, parameter in signature.parameters.items()
            if name in specs
            and (specs[name] or parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD))
        ]
        made = cls(parameters, return_annotation=_Text(described(output)))
        made.captures = {id(x): x for x in captures}
        return made

    def as_table(self) -> str:
        inputs = [f"  {name} ({x.kind.name}): {x.annotation}" for name, x in self.parameters.items()]
        captures = [f"  {key}: {described(x)}" for key, x in self.captures.items()] or ["  None"]
        return "\n".join(
            ["Input Parameters:", *inputs, "Output Type:", f"  {self.return_annotation}", "Captures:", *captures]
        )

    def __repr__(self) -> str:
        return self.as_table()
