"""Layer: builds itself at its first call, and passes `training` and masks on."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pangrad.core.locks import cached_attribute
from pangrad.core.recorder import Recorder
from pangrad.core.state import state
from pangrad.core.trees import Walker
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import autograph, nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, identity
from pangrad.dialects.tensorflow._framework.context import BUILDING, Behavior, context, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import get_default_graph, init_scope, name_scope
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec, TypeSpec, type_spec_from_value
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Operators, Tensor
from pangrad.dialects.tensorflow._ops.arrays import cast
from pangrad.dialects.tensorflow._ops.arrays import shape as shape_of
from pangrad.dialects.tensorflow.keras import regularizers
from pangrad.dialects.tensorflow.keras._composites import is_composite, on_values
from pangrad.dialects.tensorflow.keras._configs import KeepsArguments, is_ours, plain, public_module
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyDType,
    Config,
    Identifier,
    Lengths,
    Options,
    Shape,
    Tensors,
    Training,
)
from pangrad.dialects.tensorflow.keras._policy import Policy
from pangrad.dialects.tensorflow.keras._samples import mask_of
from pangrad.dialects.tensorflow.keras._specs import InputSpec, check_inputs
from pangrad.dialects.tensorflow.keras._state import (
    Settings,
    calls,
    is_version_1,
    phase_of_graph,
    snake_case,
    unique_name,
)
from pangrad.dialects.tensorflow.keras._symbolic import (
    KerasTensor,
    Node,
    infer,
    keras_tensors_in,
    like_composite,
    like_spec,
)
from pangrad.dialects.tensorflow.keras._weights import Holder

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class CallSignature(NamedTuple):
    names: tuple[str, ...]  # of the parameters that can be given by position
    takes_training: bool
    takes_mask: bool
    default_training: Training


def signature_of(call: Callable[..., object]) -> CallSignature:
    parameters = inspect.signature(call).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    names = tuple(name for name, each in parameters.items() if each.kind is each.POSITIONAL_OR_KEYWORD)
    default = parameters["training"].default if "training" in parameters else None
    default = None if default is inspect.Parameter.empty else default
    return CallSignature(names, takes_any or "training" in parameters, takes_any or "mask" in parameters, default)


def masks_of(inputs: Tensors) -> Tensors:
    """The masks, nested as the inputs are; None if there is none at all."""
    masks = [mask_of(x) for x in nest.flatten(inputs)]
    return nest.pack_sequence_as(inputs, masks) if any(mask is not None for mask in masks) else None


def _as_spec(x: object) -> object:
    if is_composite(x):
        return type_spec_from_value(x)
    if isinstance(x, Operators | np.ndarray) and getattr(x.dtype, "kind", "f") in "biufc":
        return TensorSpec(x.shape, x.dtype)
    return x if isinstance(x, int | float | str) else None


def is_shape(value: Shape) -> bool:
    return not nest.is_nested(value) or (
        not isinstance(value, dict) and not any(nest.is_nested(x) or isinstance(x, TensorShape) for x in value)
    )


def map_shapes(function: Callable[[TensorShape], object], shapes: Shape) -> Shape:
    return Walker(sorts_keys=True, is_leaf=is_shape).mapped(lambda shape: function(TensorShape(shape)), shapes)


class Layer(Holder, KeepsArguments):
    """A function of tensors that has weights. It makes them in `build`, at its first call, and computes in `call`.

        class Scale(keras.layers.Layer):
            def build(self, input_shape):
                self.factor = self.add_weight("factor", input_shape[-1:], initializer="ones")

            def call(self, inputs):
                return inputs * self.factor

    Every layer takes the keywords `name`, `dtype` and `trainable`. The first of a Sequential model may give
    `input_shape`, without the batch axis.
    """

    supports_masking = False
    input_spec: InputSpec | Sequence[InputSpec | None] | Mapping[str, InputSpec] | None = None
    _batch_input_shape: Lengths | None = None
    _build_input_shape: Shape = None
    _casts_inputs = True
    _mixed_policy: str | None = None
    _product_dtype: np.dtype[np.generic] | None = None
    _was_called = False
    _first_call: tuple[tuple[object, ...], dict[str, object]] | None = None  # its arguments, with specs for tensors
    _is_op = False  # one that stands for a call of a tf function
    _inbound_nodes: list[Node]
    _outbound_nodes: list[Node]

    def __init__(
        self, trainable: bool = True, name: str | None = None, dtype: AnyDType = None, dynamic: bool = False, *,
        input_shape: Shape = None, input_dim: int | None = None, batch_input_shape: Shape = None,
        batch_size: int | None = None, weights: Sequence[ArrayLike] | None = None,
        activity_regularizer: Identifier = None, autocast: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(trainable)
        self._name = name or unique_name(snake_case(type(self).__name__))
        self._scope_name = self._name + "/"
        if isinstance(dtype, dict):  # a stored policy
            dtype = dtype["config"]["name"]
        dtype = dtype.name if isinstance(dtype, Policy) else dtype or Settings.policy
        if str(dtype).startswith("mixed_"):
            self._mixed_policy = str(dtype)
            self._product_dtype = dtypes.as_dtype(Policy(self._mixed_policy).compute_dtype).numpy
            dtype = "float32"
        self._dtype = dtypes.as_dtype(dtype).name if dtype else None if is_version_1() else Settings.floatx
        self.dynamic = dynamic
        self._casts_inputs = self._casts_inputs and autocast and not is_version_1()
        self.activity_regularizer = regularizers.get(activity_regularizer)
        self._keep(_inbound_nodes=[], _outbound_nodes=[], _initial_weights=weights)
        if input_shape is None and input_dim is not None:
            input_shape = (input_dim,)
        if batch_input_shape is None and input_shape is not None:
            batch_input_shape = (batch_size, *input_shape)
        if batch_input_shape is not None:
            self._batch_input_shape = TensorShape(batch_input_shape).sizes

    _initial_weights: Sequence[ArrayLike] | None

    variable_dtype = Holder.dtype

    @property
    def compute_dtype(self) -> str:
        return self.dtype_policy.compute_dtype if calls.narrow is self else self._dtype

    @property
    def dtype_policy(self) -> Policy:
        return Policy(self._mixed_policy or self._dtype or Settings.floatx)

    def build(self, input_shape: Shape) -> None:
        """Make the weights, for inputs of this shape."""
        self.built = True

    def call(self, inputs: Tensors, *_args: Any, **_kwargs: Any) -> Tensors:
        """What a subclass computes. If it has the parameters `training` or `mask`, it is given those."""
        return inputs

    @cached_attribute
    def _signature(self) -> CallSignature:
        return (
            signature_of(self.call)
            if type(self).call is not Layer.call
            else CallSignature(("inputs",), False, False, None)
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if "_inbound_nodes" not in vars(self):
            raise RuntimeError(
                f"{type(self).__name__}.__init__ must call `super().__init__()` before the layer is used."
            )
        if not args:
            first = self._signature.names[:1]
            if not first or first[0] not in kwargs:
                raise ValueError(f"The first argument to the `call` of layer {self.name!r} must always be passed.")
            args = (kwargs.pop(first[0]),)
        if (len(args) > 1 or type(args[0]) is not EagerTensor) and keras_tensors_in((args, kwargs)):
            return self._wire(args, kwargs)
        if not calls.depth and calls.losses:
            self._forget_call_losses()
        outputs = self._run_in_scope(args, kwargs)
        return outputs if self._mixed_policy is None or calls.depth else self._narrowed(outputs)

    def _narrowed(self, outputs: Tensor) -> Tensor:
        """Within layers, tensors stay float32 under a mixed policy. The program gets them in its 16-bit type."""

        def narrow(y: object) -> object:
            if not isinstance(y, Operators) or y.dtype is not dtypes.float32:
                return y
            result = cast(y, self.dtype_policy.compute_dtype)
            vars(result).update({name: narrow(x) for name, x in vars(y).items() if name.startswith("_keras_")})
            return result

        return nest.map_structure(narrow, outputs)

    def _can_compute_narrowly(self) -> bool:
        """So can the user's own code, if it meets no float32 from weights or from other layers."""
        return self._casts_inputs and not is_ours(self.call) and not any(self._parts()) and not calls.inferring

    def _run_in_scope(self, args: tuple[Tensors, ...], kwargs: dict[str, Tensors]) -> Tensors:
        if not executing_eagerly():
            with get_default_graph().name_scope(self._call_scope()):
                return self._run(args, kwargs)
        outer = context.name_scope
        try:
            context.name_scope = f"{outer}/{self._name}" if outer else self._name
            return self._run(args, kwargs)
        finally:
            context.name_scope = outer

    def apply(self, inputs: Tensors, *args: object, **kwargs: object) -> Tensors:
        return self(inputs, *args, **kwargs)

    @hints("outermost")
    def _label_within(self, outermost: object) -> str:
        return f"{self._name} ({type(self).__name__})"

    def _call_scope(self) -> str:
        return self._name

    def _forget_call_losses(self) -> None:
        for layer in self._flatten_layers():
            calls.losses.pop(layer, None)

    def _prepared(self, x: Tensors) -> Tensors:
        if type(x) is EagerTensor and x.dtype.name == self._dtype:
            return x
        if isinstance(x, np.ndarray | float | int):
            x = convert_to_tensor(x)
        elif is_composite(x):
            return on_values(self._prepared, x)
        elif hasattr(type(x), "iloc"):  # a column or a table of pandas
            x = convert_to_tensor(np.asarray(x))
        if self._casts_inputs and isinstance(x, Operators) and x.dtype.is_floating and x.dtype.name != self._dtype:
            return cast(x, self._dtype) if dtypes.as_dtype(self._dtype).is_floating else x
        return x

    def _run(self, args: tuple[Tensors, ...], kwargs: dict[str, Tensors]) -> Tensors:
        if self._was_called and self.built:
            return self._run_call(args, kwargs)
        with BUILDING:  # for the whole of a first call, since `call` may make weights too
            before, self._first_call = self._count_variables(), nest.map_structure(_as_spec, (args, dict(kwargs)))
            outputs = self._run_call(args, kwargs)
            if isinstance(state.recorder, Recorder) and self._count_variables() != before:
                state.recorder.flush()  # other threads will need their values
            self._was_called = True
            return outputs

    def _numbered_names(self) -> set[str]:
        """The stems of the names that Keras gives the layers in this one, if the program gives none."""
        return {snake_case(type(layer).__name__) for layer in self._flatten_layers()} | {"model"}

    def _count_variables(self) -> int:
        return sum(len(layer._parts()[0]) for layer in self._flatten_layers())

    def _run_call(self, args: tuple[Tensors, ...], kwargs: dict[str, Tensors]) -> Tensors:
        inputs, signature = args[0], self._signature
        named = dict(zip(signature.names[1:], args[1:], strict=False)) if len(args) > 1 else kwargs
        if type(inputs) is EagerTensor or not nest.is_nested(inputs):
            mask, inputs = mask_of(inputs), self._prepared(inputs)
        else:
            mask, inputs = masks_of(inputs), nest.map_structure(self._prepared, inputs)
        if "mask" in named or kwargs.get("mask") is not None:
            mask = named.get("mask", kwargs.get("mask"))
        elif mask is not None and signature.takes_mask:
            kwargs["mask"] = mask
        by_position = named is not kwargs and "training" in named
        training = named["training"] if by_position else kwargs.pop("training", None)
        if training is None:
            training = Settings.learning_phase if calls.training is None else calls.training
        if training is None:
            training = signature.default_training
            if training is None and not Behavior.eager and self._follows_learning_phase():
                training = phase_of_graph()
        if signature.takes_training and not by_position and (training is not None or "training" in signature.names):
            kwargs["training"] = training

        outer = calls.depth, calls.training, calls.frozen, calls.narrow, context.product_dtype
        try:
            context.product_dtype = self._product_dtype
            calls.training, calls.frozen = training, calls.frozen or not self._trainable
            calls.depth += 1
            if self.input_spec is not None:
                check_inputs(self.input_spec, inputs, self._name)
            if not self.built or self._initial_weights is not None:
                self._build_for(inputs)
            if self._mixed_policy is not None and calls.depth == 1 and self._can_compute_narrowly():
                inputs, calls.narrow = self._narrowed(inputs), self
            outputs = autograph.inner(self.call)(inputs, *args[1:], **kwargs)
            if self.activity_regularizer is not None:
                for y in nest.flatten(outputs):
                    self.add_loss(self.activity_regularizer(y) / cast(shape_of(y)[0], y.dtype))
        finally:
            calls.depth, calls.training, calls.frozen, calls.narrow, context.product_dtype = outer
        if mask is not None or type(self).compute_mask is not Layer.compute_mask:
            outputs = self._with_masks(inputs, outputs, mask)
        return outputs

    def _follows_learning_phase(self) -> bool:
        """So do the built-in layers that act otherwise in training. A model leaves it to its layers."""
        return "training" in self._signature.names and is_ours(self.call) and not hasattr(self, "layers")

    def _build_for(self, inputs: Tensors) -> None:
        tensors = [x for x in nest.flatten(inputs) if isinstance(x, Operators)]
        if self._dtype is None and tensors:  # 1.x follows its input
            self._dtype = tensors[0].dtype.name if tensors[0].dtype.is_floating else Settings.floatx
        if not self.built:
            shapes = nest.map_structure(lambda x: getattr(x, "shape", None), inputs)
            with init_scope():
                self.build(shapes)
            self._keep(built=True, _build_input_shape=shapes)
        if self._initial_weights is not None:
            weights, self._initial_weights = self._initial_weights, None
            self.set_weights(weights)

    def _with_masks(self, inputs: Tensors, outputs: Tensors, mask: Tensors) -> Tensors:
        flat = nest.flatten(outputs)
        if all(mask_of(y) is not None for y in flat):
            return outputs
        if not self.supports_masking and type(self).compute_mask is Layer.compute_mask:
            return outputs
        masks = nest.flatten(self.compute_mask(inputs, mask))
        for place, (y, y_mask) in enumerate(zip(flat, masks, strict=False)):
            if y_mask is not None:
                flat[place] = identity(y) if any(y is x for x in nest.flatten(inputs)) else y
                flat[place]._keras_mask = y_mask
        return nest.pack_sequence_as(outputs, flat)

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Tensors:
        return mask if self.supports_masking else None

    def _infer(self, args: tuple[Tensors, ...], kwargs: dict[str, Tensors]) -> Tensors:
        def run(args: tuple[Tensors, ...], kwargs: dict[str, Tensors]) -> Tensors:
            with get_default_graph().name_scope(self._name):
                return self._run(args, kwargs)

        before, calls.inferring = calls.inferring, True
        try:
            return infer(run, args, kwargs)
        finally:
            calls.inferring = before
            self._forget_call_losses()

    def _wire(self, args: tuple[Tensors, ...], kwargs: dict[str, Tensors]) -> Tensors:
        if self.dynamic:
            self._build_for(args[0])
            shapes = self.compute_output_shape(nest.map_structure(lambda x: x.shape, args[0]))
            outputs = map_shapes(lambda shape: like_spec(shape, self._dtype), shapes)
        else:
            outputs = self._infer(args, kwargs)
        if outputs is None:
            raise ValueError(f"The `call` of layer {self.name!r} must return tensors, not None.")
        Node(self, args, kwargs, outputs)
        return outputs

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        inputs = map_shapes(lambda shape: like_spec(shape, self._dtype or Settings.floatx), input_shape)
        return nest.map_structure(lambda y: y.shape, self._infer((inputs,), {}))

    def compute_output_signature(self, input_signature: TypeSpec | Sequence[TypeSpec] | Mapping[str, TypeSpec]) -> Any:
        """The specs of the outputs, for inputs of these specs."""
        inputs = nest.map_structure(
            lambda x: like_spec(x.shape, x.dtype) if isinstance(x, TensorSpec) else like_composite(x), input_signature
        )
        return nest.map_structure(lambda y: y.type_spec, self._infer((inputs,), {}))

    def finalize_state(self) -> None:
        """Called once the weights have been loaded, for a layer that derives something from them."""

    def get_build_config(self) -> Options | None:
        """What `build_from_config` needs to make the same weights."""
        return None if self._build_input_shape is None else {"input_shape": plain(self._build_input_shape)}

    def build_from_config(self, config: Config) -> None:
        if (shape := config["input_shape"]) is not None:
            with name_scope(self._name):
                self.build(map_shapes(TensorShape, shape))
            self._keep(built=True, _build_input_shape=shape)

    def _node(self, index: int = 0) -> Node:
        if not self._inbound_nodes:
            raise AttributeError(
                f"Layer {self.name} has never been called on a Keras input, so it has no input or output."
            )
        if index >= len(self._inbound_nodes):
            raise ValueError(
                f"Layer {self.name} has only {len(self._inbound_nodes)} inbound nodes, so no node {index}."
            )
        return self._inbound_nodes[index]

    @property
    def inbound_nodes(self) -> list[Node]:
        return self._inbound_nodes

    @property
    def outbound_nodes(self) -> list[Node]:
        return self._outbound_nodes

    @property
    def input(self) -> Tensors:
        return self._node().input_tensors

    @property
    def output(self) -> Tensors:
        return self._node().outputs

    @property
    def input_shape(self) -> Shape:
        return self._node().input_shapes

    @property
    def output_shape(self) -> Shape:
        return self._node().output_shapes

    def get_input_at(self, node_index: int) -> KerasTensor:
        return self._node(node_index).input_tensors

    def get_output_at(self, node_index: int) -> KerasTensor:
        return self._node(node_index).outputs

    def get_input_shape_at(self, node_index: int) -> Shape:
        return self._node(node_index).input_shapes

    def get_output_shape_at(self, node_index: int) -> Shape:
        return self._node(node_index).output_shapes

    def get_input_mask_at(self, node_index: int) -> Tensors:
        return nest.map_structure(mask_of, self.get_input_at(node_index))

    def get_output_mask_at(self, node_index: int) -> Tensors:
        return nest.map_structure(mask_of, self.get_output_at(node_index))

    @property
    def input_mask(self) -> Tensors:
        return nest.map_structure(mask_of, self.input)

    @property
    def output_mask(self) -> Tensors:
        return nest.map_structure(mask_of, self.output)

    def count_params(self) -> int:
        if not self.built:
            raise ValueError(
                f"Layer {self.name} isn't built, so it has no parameters to count. Call it, or `build` it."
            )
        return sum(math.prod(weight.shape.as_list()) for weight in self.weights)

    @hints("aggregation")
    def add_metric(self, value: TensorLike, name: str | None = None, aggregation: str | None = None) -> None:
        """Report the mean of `value` over the batches, among the layer's `metrics`."""
        if getattr(value, "_metric_obj", None) is not None:
            return  # the metric is an attribute, and has been updated
        if name is None:
            raise ValueError("`add_metric` needs a `name`, unless the value is the result of a Metric.")
        if name not in self._added_metrics:
            self._added_metrics[name] = public_module("metrics").Mean(name)  # which is a layer itself
        self._added_metrics[name].update_state(value)

    def get_config(self) -> Options:
        config = {"name": self.name, "trainable": self.trainable, "dtype": self.dtype}
        if self._batch_input_shape is not None:
            config["batch_input_shape"] = self._batch_input_shape
        config |= super().get_config()
        if self._mixed_policy:
            config["dtype"] = {"class_name": "Policy", "config": self.dtype_policy.get_config()}
        if not config.get("dynamic", True):
            del config["dynamic"]
        if self.activity_regularizer is not None:
            config["activity_regularizer"] = plain(self.activity_regularizer)
        return self._given_config(config) if self._lacks_config() else config
