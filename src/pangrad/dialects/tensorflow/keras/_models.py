"""Models: subclassed, functional and sequential."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import ShapeLike, TensorLike
from pangrad.dialects.tensorflow._framework.graph import Operation, init_scope, name_scope, outermost_graph
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow.keras import _configs
from pangrad.dialects.tensorflow.keras._composites import is_composite
from pangrad.dialects.tensorflow.keras._configs import layer_from
from pangrad.dialects.tensorflow.keras._in_graphs import current_step, in_graph
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyDType,
    Config,
    CustomObjects,
    Data,
    Lengths,
    ModelFile,
    Options,
    PathLike,
    Shape,
    Tensors,
    Training,
)
from pangrad.dialects.tensorflow.keras._layer import Layer, map_shapes
from pangrad.dialects.tensorflow.keras._network import BY_ARGUMENTS, Network, wired_from, with_dtype
from pangrad.dialects.tensorflow.keras._state import Settings, is_release_1, is_version_1, unique_name
from pangrad.dialects.tensorflow.keras._summary import layers_between, summary_lines
from pangrad.dialects.tensorflow.keras._symbolic import KerasTensor, infer, like_spec, shapes_of
from pangrad.dialects.tensorflow.keras._training import Trainable
from pangrad.dialects.tensorflow.keras._weights import distinct
from pangrad.dialects.tensorflow.keras.layers._inputs import Input, InputLayer
from pangrad.dialects.tensorflow.keras.layers._lambdas import AddLoss, AddMetric

if TYPE_CHECKING:
    import numpy as np

    from pangrad.dialects.tensorflow._runtime.module import Module
    from pangrad.dialects.tensorflow._runtime.variables import Variable


def _from_own_inputs(network: Network) -> Network:
    """A model that starts in the middle of another gets `Input`s there, as it could not be stored without."""
    if all(x.node.is_input for x in network.inputs):
        return network
    inputs = [x if x.node.is_input else Input(type_spec=x.type_spec) for x in network.inputs]
    return Network(nest.pack_sequence_as(network.nested_inputs, inputs), network.run(inputs))


class Model(Trainable):
    """Layers with `compile`, `fit`, `evaluate`, `predict` and `save`.

    Give it the `inputs` and `outputs` of layers that were called on an `Input`, or subclass it and write `call`.

        inputs = keras.Input((784,))
        model = keras.Model(inputs, layers.Dense(10, "softmax")(inputs))
        model.compile("adam", "sparse_categorical_crossentropy", ["accuracy"])
        model.fit(images, labels, epochs=3)
    """

    inputs: list[KerasTensor] | Any
    outputs: list[KerasTensor] | Any
    input_names: list[str] | Any
    output_names: list[str] | Any
    _network: Network | None = None
    _is_being_called = False

    def __new__(cls, *args: object, **kwargs: object) -> Any:
        wired = cls is Model and (len(args) > 1 or not {"outputs", "output"}.isdisjoint(kwargs))
        return super().__new__(Functional if wired else cls, *args, **kwargs)

    def __init__(self, inputs: Tensors = None, outputs: Tensors = None, name: str | None = None, **kwargs: Any) -> None:
        inputs, outputs = kwargs.pop("input", inputs), kwargs.pop("output", outputs)  # their names in Keras 1
        super().__init__(name=name or (unique_name("model") if type(self) is Functional else None), **kwargs)
        if outputs is not None:
            self._adopt(_from_own_inputs(Network(inputs, outputs)))

    def _adopt(self, network: Network) -> None:
        self._network, self._casts_inputs, self.built = network, False, True
        self._layers = network.layers

    @hints("training")  # the layers learn it from `calls`
    def call(self, inputs: Tensors, training: Training = None, mask: Tensors = None) -> Tensors:
        if self._network is None:
            raise NotImplementedError(
                f"{type(self).__name__} must implement `call`, or be given `inputs` and `outputs`."
            )
        flat = self._network.flat_inputs(inputs, self.name)
        for x, x_mask in zip(flat, nest.flatten(mask), strict=False):
            if x_mask is not None:
                vars(x)["_keras_mask"] = x_mask
        return self._network.run(flat)

    def build(self, input_shape: Shape) -> None:
        """Called by the user, this makes the weights of all layers, by a trial call."""
        if self.built or self._is_being_called:
            self.built = True
            return
        inputs = map_shapes(lambda shape: like_spec(shape, Settings.floatx), input_shape)
        self._keep(built=True, _build_input_shape=input_shape)
        infer(self.call, inputs)
        self._forget_call_losses()

    def _build_for(self, inputs: Tensors) -> None:
        self._is_being_called = True
        try:
            super()._build_for(inputs)
        finally:
            self._is_being_called = False

    def _joined(self, own: list[Variable], inner: list[Variable]) -> list[Variable]:
        return distinct(inner + own)

    @property
    def weights(self) -> list[Variable]:
        variables, modules = self._parts()
        own = sorted(variables, key=lambda variable: not variable.trainable)
        return distinct([x for module in modules for x in module.variables] + own)

    @property
    def layers(self) -> list[Layer]:
        return [layer for layer in self._flatten_layers(False, recursive=False) if not layer._is_metric]

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        """The layer with this name, or at this index."""
        layers = self.layers
        if (name is None) == (index is None):
            raise ValueError("`get_layer` needs either a name or an index.")
        found = [layer for layer in layers if layer.name == name] if index is None else layers[index:][:1]
        if not found:
            raise ValueError(
                f"No such layer: {index if name is None else name}. Existing layers are: {[x.name for x in layers]}."
            )
        return found[0]

    def _checkpoint_children(self) -> dict[str, object]:
        children: dict[str, object] = {}
        if self._network is not None or isinstance(self, Sequential):
            with_weights = [layer for layer in self.layers if layer.weights or not layer.built]
            if not any(hasattr(layer, "get_vocabulary") for layer in self._flatten_layers()):  # Keras may count those
                children |= {f"layer_with_weights-{place}": layer for place, layer in enumerate(with_weights)}
            children |= {f"layer-{place}": layer for place, layer in enumerate(self.layers)}
        children |= {name: child for name, child in super()._checkpoint_children().items() if name != "_layers"}
        return children if self.optimizer is None else children | {"optimizer": self.optimizer}

    def get_input_at(self, node_index: int) -> KerasTensor:
        return self._at(node_index, super().get_input_at, "input")

    def get_output_at(self, node_index: int) -> KerasTensor:
        return self._at(node_index, super().get_output_at, "output")

    def _at(self, index: int, of_call: Callable[[int], KerasTensor], end: str) -> KerasTensor:
        """In 1.15, a model's own wiring counts as its call number 0."""
        if not is_release_1() or self._network is None or index < 0:
            return of_call(index)
        return of_call(index - 1) if index else getattr(self, end)

    def _wiring(self) -> Network:
        if self._network is None:
            raise AttributeError(
                f"The model {self.name!r} has no defined inputs and outputs: it is not built from `keras.Input`."
            )
        return self._network

    @property
    def input(self) -> Tensors:
        return super().input if self._network is None else self._network.nested_inputs

    @property
    def output(self) -> Tensors:
        return super().output if self._network is None else self._network.nested_outputs

    @property
    def input_shape(self) -> Shape:
        return shapes_of(self.input)

    @property
    def output_shape(self) -> Shape:
        return shapes_of(self.output)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """These four are no properties, since subclasses keep things of their own under such names."""
            if name in ("inputs", "outputs", "input_names", "output_names"):
                return None if self._network is None else getattr(self._network, name)
            return object.__getattribute__(self, name)

    @property
    def _is_graph_network(self) -> bool:
        return self._network is not None

    @property
    def stateful(self) -> bool:
        return vars(self).get("stateful") or bool(self._stateful_layers())

    @stateful.setter
    def stateful(self, value: bool) -> None:
        self._keep(stateful=value)

    def _extend(self, result: KerasTensor) -> None:
        network = self._wiring()
        self._adopt(Network(network.nested_inputs, network.nested_outputs, [*network.extra, result]))

    @hints("inputs")
    def add_loss(self, losses: Tensors, inputs: Tensors = None) -> None:
        for loss in nest.flatten(losses):
            self._extend(AddLoss()(loss)) if type(loss) is KerasTensor else super().add_loss(loss)

    @property
    def losses(self) -> list[Operators]:
        """Until the model is called, a loss that was added as a Keras tensor stands for itself."""
        added = [(x, x._keras_history.layer) for x in self._network.extra] if self._network is not None else []
        return super().losses + [x for x, layer in added if type(layer) is AddLoss and not layer._call_losses]

    @property
    def updates(self) -> list[Operators | Operation]:
        """In a 1.x graph, the ops that move the statistics of batch normalizations."""
        if (graph := outermost_graph()) is not None and self._network is not None:
            for x in self._network.outputs:
                in_graph(x, graph)
        return super().updates

    def _narrowed(self, outputs: Tensors) -> Tensors:
        return outputs

    @hints("aggregation")
    def add_metric(self, value: TensorLike, name: str | None = None, aggregation: str | None = None) -> None:
        if type(value) is KerasTensor:
            is_measured = hasattr(value._keras_history.layer, "metric")
            self._extend(value if is_measured else AddMetric("mean", name)(value))
        else:
            super().add_metric(value, name)

    def reset_states(self) -> None:
        for layer in self._stateful_layers():
            layer.reset_states()

    def _stateful_layers(self) -> list[Any]:
        inner = self._flatten_layers(include_self=False)
        return [layer for layer in inner if not (layer._is_metric or isinstance(layer, Model)) and layer.stateful]

    def summary(
        self, line_length: int | None = None, positions: Sequence[float] | None = None,
        print_fn: Callable[[str], object] | None = None, expand_nested: bool = False, show_trainable: bool = False,
        layer_range: Sequence[str] | None = None,
    ) -> None:  # fmt: skip
        """Print a table of the layers, with their output shapes and numbers of weights."""
        if not self.built:
            raise ValueError(
                "This model has not yet been built. Build it with `build()`, or call it on a batch of data."
            )
        layers = self.layers if layer_range is None else layers_between(self.layers, layer_range)
        nodes = [] if self._network is None or isinstance(self, Sequential) else self._network.nodes
        for line in summary_lines(self, layers, nodes, line_length, positions, expand_nested, show_trainable):
            (print_fn or print)(line)

    def _shared_layers(self) -> list[Module]:
        """Those that stand at several places in the config, as in two models within this one."""
        counts = Counter(part for layer in self._flatten_layers() for part in layer._parts()[1])
        return [layer for layer, count in counts.items() if count > 1]

    def get_config(self) -> Options:
        if self._network is not None:
            with _configs.sharing(self._shared_layers()):
                return {"name": self.name, "trainable": self.trainable, **self._network.get_config()}
        return (
            self._given_config({"name": self.name, "trainable": self.trainable})
            if _configs.is_ours(type(self).get_config)
            else {}
        )

    @classmethod
    def from_config(cls, config: Config, custom_objects: CustomObjects = None) -> Any:
        if "output_layers" not in config:
            return cls(**config)
        with _configs.sharing():
            inputs, outputs, extra = wired_from(config, lambda entry: layer_from(entry, custom_objects))
        model = (cls if _configs.is_ours(cls.__init__) else Functional)(inputs, outputs, name=config.get("name"))
        model._trainable = config.get("trainable", True)
        if config.get(BY_ARGUMENTS):
            places = {entry["name"]: place for place, entry in enumerate(config["layers"])}
            model._keep(_layers_as_stored=sorted(model.layers, key=lambda layer: places.get(layer.name, -1)))
        for result in extra:
            model._extend(result)
        return model

    def to_json(self, **kwargs: Any) -> str:
        from pangrad.formats.keras import KERAS_VERSION

        stored = _configs.serialize_keras_object(self)
        config = {"class_name": stored["class_name"], "config": stored["config"]}
        return json.dumps(config | {"keras_version": KERAS_VERSION, "backend": "tensorflow"}, **kwargs)

    def save(self, filepath: ModelFile, overwrite: bool = True, save_format: str | None = None, **kwargs: Any) -> None:
        """Write the whole model: as a .keras or .h5 file, or else as a SavedModel's folder. See `save_model`."""
        from pangrad.dialects.tensorflow.keras._saving import save_model  # which loads h5py and protobuf

        save_model(self, filepath, overwrite, save_format, **kwargs)

    def export(self, filepath: PathLike) -> None:
        """Write a SavedModel for inference alone, whose function `serve` takes the model's inputs."""
        from pangrad.dialects.tensorflow.keras._exporting import export_for_serving

        export_for_serving(self, filepath)

    @hints("options")
    def save_weights(
        self, filepath: PathLike, overwrite: bool = True, save_format: str | None = None, options: object = None
    ) -> None:
        """Write the weights alone: as HDF5 if the name ends in .h5, or else as a checkpoint."""
        from pangrad.dialects.tensorflow.keras._saving import save_weights

        save_weights(self, filepath, overwrite, save_format)

    @hints("options")
    def load_weights(
        self, filepath: ModelFile, skip_mismatch: bool = False, by_name: bool = False, options: object = None
    ) -> Any:
        """Take the weights from any file that `save` or `save_weights` wrote for the same layers."""
        from pangrad.dialects.tensorflow.keras._stored_weights import load_weights

        return load_weights(self, filepath, skip_mismatch, by_name)


class Functional(Model):
    """A model that was wired from `Input`s."""


class Sequential(Model):
    """A model whose layers each take the result of the one before.

    model = keras.Sequential([keras.Input((784,)), layers.Dense(64, "relu"), layers.Dense(10)])
    """

    _casts_inputs = False
    _start: Tensors = None  # the input, once its shape is known
    _end: Tensors = None
    _seen: tuple[Lengths | None, tf.DType] | None = (
        None  # the sizes that all batches so far share, and the dtype that goes with them
    )
    _shape_is_a_guess = False  # taken from the first batch, so later ones may differ

    def __init__(self, layers: Layer | Sequence[Layer | KerasTensor] | None = None, name: str | None = None) -> None:
        super().__init__(name=name)
        self._layers: list[Layer] = []
        for layer in nest.flatten(layers) if layers is not None else ():
            self.add(layer)

    @property
    def layers(self) -> list[Layer]:
        return list(self._layers)

    def add(self, layer: Layer | KerasTensor) -> None:
        """Put a layer at the end."""
        if type(layer) is KerasTensor:
            layer = layer._keras_history.layer
        if not isinstance(layer, Layer):
            raise TypeError(f"The added layer must be an instance of class Layer. Received: {layer!r}")
        if any(layer.name == other.name and layer is not other for other in self._layers):
            raise ValueError(f"All layers of a Sequential model need unique names, but {layer.name!r} is taken.")
        if isinstance(layer, InputLayer):
            self._start = self._end = layer.output
            return
        first: Any = layer
        while isinstance(first, Sequential) and first._start is None and first._layers:
            first = first._layers[0]
        known = first.inputs[0] if getattr(first, "_network", None) is not None and len(first.inputs) == 1 else None
        shape = first._batch_input_shape if known is None else known.shape.sizes
        if not self._layers and self._start is None and shape is not None:
            dtype = first.dtype if known is None else known.dtype
            self._start = self._end = Input(batch_shape=shape, dtype=dtype, name=f"{layer.name}_input")
        self._end = None if self._start is None else layer(self._end)
        self._layers.append(layer)
        self._rewire()

    def pop(self) -> None:
        if not self._layers:
            raise TypeError("There are no layers in the model.")
        self._layers.pop()
        if self._start is not None:
            self._end = self._end.node.input_tensors
        self._rewire()

    def _rewire(self) -> None:
        self._forget_traces()
        self.built = self._start is not None
        extra = () if self._network is None else self._network.extra
        self._network = Network(self._start, self._end, extra) if self.built else None

    def _adopt(self, network: Network) -> None:
        """With a loss or a metric of Keras tensors, it is no chain any more, and runs as a functional model."""
        self._network = network
        self._added_layers = [x for x in network.layers if x not in self._layers and not isinstance(x, InputLayer)]

    def _wire_from(self, shape: ShapeLike, dtype: AnyDType) -> None:
        with init_scope(), name_scope(""):
            start = end = Input(batch_shape=shape, dtype=dtype, name=f"{self._layers[0].name}_input")
            for layer in self._layers:
                end = layer(end)
        self._start, self._end, self._shape_is_a_guess = start, end, self._is_being_called
        self._rewire()

    def build(self, input_shape: Shape = None) -> None:
        if self._start is None and not self._is_being_called:
            if input_shape is None:
                raise ValueError("You must provide an `input_shape` argument.")
            self._wire_from(input_shape, None)
        self.built = True

    def _build_for(self, inputs: Tensors) -> None:
        is_dense = getattr(getattr(inputs, "shape", None), "sizes", None) and not is_composite(inputs)
        if self._start is None and self._layers and is_dense:
            self._is_being_called = True
            try:
                self._wire_from((None, *inputs.shape.sizes[1:]), inputs.dtype)
            except Exception:  # a layer needs real values; if the fault is another, the real call meets it too
                self._start = None
        super()._build_for(inputs)

    def call(self, inputs: Tensors, training: Training = None, mask: Tensors = None) -> Tensors:
        if self._network is not None and self._network.extra:
            return super().call(inputs, training, mask)
        if self._network is not None and not self._shape_is_a_guess:
            (inputs,) = self._network.flat_inputs(inputs, self.name)
            if (step := current_step.get()) is not None:
                step.note(self._network.inputs, (), {id(self._start): inputs})
        elif self._network is not None and not nest.is_nested(inputs) and not is_version_1():
            inputs = self._like_earlier_batches(inputs)
        if mask is not None and not nest.is_nested(inputs):
            inputs._keras_mask = mask
        for layer in self._layers:
            inputs = layer(inputs)
        return inputs

    def _like_earlier_batches(self, x: Tensor) -> Tensor:
        """Keras wires the model anew for a batch that makes a size unknown, and casts any other to that wiring."""
        sizes, (known, dtype) = x.shape.sizes, self._seen or (x.shape.sizes, x.dtype)
        if sizes is not None and known is not None and len(sizes) == len(known):
            shared = tuple(size if size == other else None for size, other in zip(sizes, known, strict=True))
            known, dtype = shared, dtype if shared == known else x.dtype
        self._keep(_seen=(known, dtype))
        return with_dtype(x, dtype)

    def predict_proba(self, x: Data, batch_size: int = 32, verbose: int = 0) -> np.ndarray:
        return self.predict(x, batch_size, verbose)

    def predict_classes(self, x: Data, batch_size: int = 32, verbose: int = 0) -> np.ndarray:
        scores = self.predict(x, batch_size, verbose)
        return scores.argmax(-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")

    def get_config(self) -> Options:
        if self._network is not None and self._network.extra:
            return super().get_config()
        start = [] if self._start is None else [self._start._keras_history.layer]
        with _configs.sharing(self._shared_layers()):
            return {"name": self.name, "layers": list(map(_configs.serialize_keras_object, start + self._layers))}

    @classmethod
    def from_config(cls, config: Config, custom_objects: CustomObjects = None) -> Any:
        config = config if isinstance(config, Mapping) else {"layers": config}  # a bare list before Keras 2.2.3
        if "output_layers" in config:
            return Functional.from_config(config, custom_objects)
        with _configs.sharing():
            model = cls([layer_from(entry, custom_objects) for entry in config["layers"]], config.get("name"))
        if not model.built and config.get("build_input_shape"):
            model.build(config["build_input_shape"])
        return model
