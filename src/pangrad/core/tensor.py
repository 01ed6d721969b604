"""The base of every dialect's tensor class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.spec import Spec
from pangrad.core.storage import Storage

if TYPE_CHECKING:
    from pangrad.core.tape import Node


class BaseTensor:
    """A strided view of a storage, and its place on the tape. It has no public names.

    Subclasses add a surface of their own. Engine code touches a tensor only through `ops`, the
    fields below, and arithmetic operators, which `pangrad.ops.operators` binds to this class.
    """

    __slots__ = ("_storage", "_spec", "_offset", "_node", "_view", "__dict__", "__weakref__")
    _storage: Storage
    _spec: Spec
    _offset: int  # in bytes
    _node: Node | None  # None if no gradient is wanted
    _view: ViewOrigin | None

    _grad: BaseTensor | None = None
    _unversioned: bool = False  # writes through this handle and its views go unnoticed by autograd

    # The class of an op's result. The first operand that is not native decides.
    _result: ClassVar[type[BaseTensor]]

    # Whether an op copies its operands to the GPU that one of them is on, instead of refusing the mixture.
    _follows_operands: ClassVar[bool] = False

    @classmethod
    def _promote(cls, operands: Sequence[Spec | type]) -> DType:
        """The type in which operands are combined. A Python number appears as its class."""
        strong = [x.dtype for x in operands if isinstance(x, Spec)]
        return dtypes.promote(strong, [dtypes.NUMBER_KINDS[x] for x in operands if isinstance(x, type)])

    if TYPE_CHECKING:

        def __add__(self, other: Any) -> Any: ...
        def __radd__(self, other: Any) -> Any: ...
        def __sub__(self, other: Any) -> Any: ...
        def __rsub__(self, other: Any) -> Any: ...
        def __mul__(self, other: Any) -> Any: ...
        def __rmul__(self, other: Any) -> Any: ...
        def __truediv__(self, other: Any) -> Any: ...
        def __rtruediv__(self, other: Any) -> Any: ...
        def __pow__(self, other: Any) -> Any: ...
        def __matmul__(self, other: Any) -> Any: ...
        def __neg__(self) -> Any: ...


class ViewOrigin(NamedTuple):
    """How a view came from its base, so that its history can be redone after a write to either."""

    base: BaseTensor
    path: tuple[Any, ...]  # the plans of the view ops, in order
    base_node: Node | None  # the base's history when the view's own was made


def new_tensor(cls: type[BaseTensor], storage: Storage, spec: Spec, offset: int = 0, node: Node | None = None) -> Any:
    tensor = object.__new__(cls)
    tensor._storage = storage
    tensor._spec = spec
    tensor._offset = offset
    tensor._node = node
    tensor._view = None
    return tensor
