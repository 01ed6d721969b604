"""`grad_fn`: the engine's tape under the original's names."""

from __future__ import annotations

import weakref
from functools import cache
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.core.spec import Spec
from pangrad.core.tape import Branch, Call, Leaf, Node
from pangrad.core.tensor import BaseTensor
from pangrad.ops.custom import FunctionCall
from pangrad.ops.mutation import Overwrite
from pangrad.ops.views import Parts

# By the engine's name. Any other becomes its own name in capitals, with "Backward0".
_STEMS = {
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negative": "Neg",
    "square": "Pow",
    "astype": "ToCopy",
    "dropout": "Mul",
    "Reshape": "View",
    "Broadcast": "Expand",
    "Windows": "Unfold",
    "Copy": "Clone",
    "Gather": "Index",
    "Pad": "ConstantPadNd",
    "MirrorPad": "ReflectionPad2D",
    "CumulativeSum": "Cumsum",
    "CumulativeProduct": "Cumprod",
    "CrossEntropy": "NllLoss",
    "Conv": "Convolution",
    "ConvTranspose": "Convolution",
    "MaxPool": "MaxPool2DWithIndices",
    "SumPool": "AvgPool2D",
    "Resample": "UpsampleBilinear2D",
    "Rescale": "NativeBatchNorm",
    "rescale": "NativeBatchNorm",
    "LSTMSequence": "MkldnnRnnLayer",
    "selu": "Elu",
}
_WHOLE_NAMES = {"Max": "MaxBackward1", "Min": "MinBackward1", "clamp": "ClampBackward1", "clip": "ClampBackward1"}


def _name(node: Any) -> str:
    if label := vars(node).get("label"):
        return label
    if isinstance(node, Leaf):
        return "AccumulateGrad"
    if isinstance(node, FunctionCall):
        return f"{node.name}Backward"
    if isinstance(node, Overwrite):
        return "CopySlices" if node.path else _name(node.edges[1]) if _is_computed(node.edges[1]) else "CopyBackwards"
    if isinstance(node, Parts):
        return "UnbindBackward0" if node.stacked else "SplitBackward0"
    name = node.name
    stem = _STEMS.get(name) or "".join(word[:1].upper() + word[1:] for word in name.split("_"))
    return (isinstance(node, Call) and _by_operands(node)) or _WHOLE_NAMES.get(name, f"{stem}Backward0")


def _is_computed(node: Node | None) -> bool:
    return node is not None and not isinstance(node, Leaf)


def _by_operands(call: Call) -> str | None:
    op: Any = call.plan.op
    tensors = [isinstance(spec, Spec) for spec in call.specs]
    match call.name:
        case "subtract" if not tensors[0]:
            return "RsubBackward1"
        case "divide" if not tensors[0]:
            return "MulBackward0"
        case "pow":
            return "PowBackward1" if all(tensors) else "PowBackward0" if tensors[0] else "PowBackward2"
        case "Softmax" if op.log:
            return "LogSoftmaxBackward0"
        case "Standardize":
            over_batch = 0 in op.axes and len(op.axes) < call.specs[0].rank
            return "NativeBatchNormBackward0" if over_batch else "NativeLayerNormBackward0"
        case "Concat":
            return "StackBackward0" if op.stack else "CatBackward0"
        case "Slice":
            last = next((entry for entry in reversed(op.index) if entry != (None, None, None)), ())
            return "SelectBackward0" if type(last) is int else "UnsqueezeBackward0" if last is None else None
        case "MatMul" if call.specs[0].rank == call.specs[1].rank == 2:
            return "AddmmBackward0" if tensors[2] else "MmBackward0"
        case "MatMul":
            return "ViewBackward0" if tensors[2] else "UnsafeViewBackward0"
    return None


class GradFn:
    def __init__(self, node: Node) -> None:
        self._node = node

    def name(self) -> str:
        return type(self).__name__

    @property
    def next_functions(self) -> tuple[tuple[GradFn | None, int], ...]:
        return tuple((None if edge is None else grad_fn(edge), getattr(edge, "index", 0)) for edge in self._node.edges)

    @property
    def variable(self) -> BaseTensor | None:
        if not isinstance(self._node, Leaf) or self._node.retained is None:
            raise AttributeError(f"{self.name()} has no variable: only AccumulateGrad does.")
        return self._node.retained()

    def apply(self, *grads: BaseTensor | None) -> object:
        """Call a custom function's `backward`."""
        if not isinstance(self._node, FunctionCall):
            raise UnsupportedError(f"{self.name()} can't be applied by hand; use torch.autograd.grad.")
        return self._node.function.backward(self._node.context, *grads)

    def __getattr__(self, name: str) -> Any:
        """A custom function's `grad_fn` is also its context."""
        if name != "_node" and isinstance(self._node, FunctionCall):
            return getattr(self._node.context, name)
        raise AttributeError(f"{self.name()!r} object has no attribute {name!r}", name=name)

    def __repr__(self) -> str:
        return f"<{self.name()} object at {id(self):#x}>"


@cache
def _class(name: str) -> type[GradFn]:
    """Programs read a node's name from its class."""

    class Named(GradFn):
        __module__ = "builtins"

    Named.__name__ = Named.__qualname__ = name
    return Named


_known: weakref.WeakValueDictionary[int, GradFn] = weakref.WeakValueDictionary()


def grad_fn(node: Any) -> GradFn:
    """One object for a node, for as long as somebody holds it."""
    if isinstance(node, Branch) and "label" not in vars(node):
        node = node.edges[0]
    return _known.get(node.order) or _known.setdefault(node.order, _class(_name(node))(node))
