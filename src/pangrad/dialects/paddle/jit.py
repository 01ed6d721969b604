"""`to_static` records a function's ops and runs them fused. `save` and `load` write and read inference programs."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

from pangrad import ops
from pangrad.core import trees
from pangrad.core.recording import recorded
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Parameter, Tensor
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.static._exporting import Exported, export_model
from pangrad.dialects.paddle.static._inputs import InputSpec
from pangrad.dialects.paddle.static._loading import Loaded, files_at, load_program
from pangrad.dialects.paddle.static._programs import Program
from pangrad.dialects.paddle.static._scopes import Scope, running, stored
from pangrad.formats.paddle.programs import write_together
from pangrad.graph import deferred
from pangrad.graph.deferred.running import fitted

if TYPE_CHECKING:
    from pangrad.dialects.paddle._arguments import T

__all__ = ["TranslatedLayer", "enable_to_static", "load", "not_to_static", "save", "to_static"]

Callee = TypeVar("Callee", bound=Callable[..., object])  # a function or a layer
_BY_KEY = trees.Walker(sorts_keys=True)  # a saved model takes and gives the values of a dictionary in this order
_enabled = True


@public
def enable_to_static(enable_to_static_bool: bool) -> None:
    """With False, functions under `to_static` run op by op again."""
    global _enabled
    _enabled = enable_to_static_bool


class _Inputs:
    """What `save` may take a function's inputs from: its `input_spec`, or else its last call."""

    def __init__(self, declared: Sequence[object] | None) -> None:
        self.declared = declared
        self.seen: list[object] | None = None

    def call(self, function: Callable[..., T], /, *args: object, **kwargs: object) -> T:
        if self.declared is None:
            self.seen = [
                InputSpec(x.shape, x.dtype) if isinstance(x, Tensor) else x for x in args if not isinstance(x, Layer)
            ]
        return _run(function, *args, **kwargs)


def _run(function: Callable[..., T], /, *args: object, **kwargs: object) -> T:
    if not _enabled:
        return function(*args, **kwargs)
    return recorded(functools.partial(function, *args, **kwargs))


@overload
def to_static(
    function: Callee, input_spec: Sequence[object] | None = None, build_strategy: object = None, backend: object = None,
    *, full_graph: bool = False,
) -> Callee: ...  # fmt: skip
@overload
def to_static(
    function: None = None, input_spec: Sequence[object] | None = None, build_strategy: object = None,
    backend: object = None, *, full_graph: bool = False,
) -> Callable[[Callee], Callee]: ...  # fmt: skip
@public(hints=("build_strategy", "backend", "full_graph"))
def to_static(
    function: Callable[..., object] | None = None,
    input_spec: Sequence[object] | None = None,
    build_strategy: object = None,
    backend: object = None,
    *,
    full_graph: bool = False,
) -> object:
    """Run a function's or a layer's ops as one fused program.

    The Python runs on every call, so any shapes and control flow work. Only `save` reads `input_spec`.
    """
    if function is None:
        return functools.partial(to_static, input_spec=input_spec)
    inputs = _Inputs(input_spec)
    if isinstance(function, Layer):
        # Not a closure, which would defeat deepcopy; and wrapped, since Model reads forward's signature.
        forward = functools.update_wrapper(functools.partial(inputs.call, function.forward), function.forward)
        vars(function)["forward"], vars(forward)["_inputs"] = forward, inputs
        return function
    wrapper = functools.wraps(function)(lambda *args, **kwargs: inputs.call(function, *args, **kwargs))
    vars(wrapper)["_inputs"] = inputs
    return wrapper


@public
def not_to_static(func: Callee | None = None) -> Any:
    """Returns the function as it is, since no source is ever converted."""
    return not_to_static if func is None else func


class _Flat(Layer):
    """A layer or function as one of tensors alone. Its other arguments are fixed."""

    def __init__(self, model: Callable[..., object], arguments: Sequence[object]) -> None:
        super().__init__()
        self._arguments, self.model = arguments, model
        self.owner = owner if isinstance(owner := getattr(model, "__self__", None), Layer) else None

    def forward(self, *tensors: Tensor) -> list[BaseTensor]:
        remaining = iter(tensors)
        arguments = _BY_KEY.mapped(lambda x: next(remaining) if isinstance(x, InputSpec) else x, self._arguments)
        return [x for x in _BY_KEY.leaves(self.model(*arguments)) if isinstance(x, BaseTensor)]


def exported(layer: Callable[..., object], input_spec: Sequence[object] | None) -> Exported:
    function = layer.forward if isinstance(layer, Layer) else layer
    known = getattr(function, "_inputs", None) or _Inputs(getattr(layer, "_input_spec", None))
    arguments = input_spec or known.declared or known.seen
    if not arguments:
        raise ValueError("To be saved, a model needs an input_spec, or to have been called under to_static.")
    words = [*inspect.signature(function).parameters, *["input"] * len(arguments)]
    taken: set[str] = set()

    def spec(word: str, x: object) -> object:
        if not isinstance(x, InputSpec | Tensor):
            return x
        name = (isinstance(x, InputSpec) and x.name) or word
        taken.add(name := f"{name}_{len(taken)}" if name in taken else name)
        return InputSpec(x.shape, x.dtype, name)

    named = [_BY_KEY.mapped(functools.partial(spec, word), x) for word, x in zip(words, arguments, strict=False)]
    return export_model(_Flat(layer, named), [x for x in _BY_KEY.leaves(named) if isinstance(x, InputSpec)])


@public(hints=("combine_params", "clip_extra"))
def save(
    layer: Layer | Callable[..., object],
    path: str | os.PathLike[str],
    input_spec: Sequence[object] | None = None,
    *,
    combine_params: bool = False,
    clip_extra: bool = True,
) -> None:
    """Write a layer or function for inference: `path.json` for release 3, `path.pdmodel` for 2, and `path.pdiparams`.

    save(model, "inference/model", [InputSpec([None, 3, 224, 224])])
    """
    if not os.path.basename(path):
        raise ValueError(f"jit.save needs a prefix such as folder/model, but {os.fspath(path)!r} names a folder.")
    write_together(exported(layer, input_spec).files(os.fspath(path)))


class TranslatedLayer(Layer):
    """A saved program as a layer, which can be called and trained further. `load` makes one."""

    def __init__(self, loaded: Loaded) -> None:
        super().__init__()
        program = loaded.program
        self._program, self._names = program, list(loaded.values)
        self._input_spec = [InputSpec(x.shape, x.dtype, x.name) for x in map(program.global_block().var, loaded.feeds)]
        for name, array in loaded.values.items():
            parameter: Parameter = stored(array)
            parameter.name, parameter.trainable = name, getattr(program._variables[name], "trainable", False)
            self.add_parameter(name, parameter)
        self._sources = [program._sources[name] for name in (*loaded.feeds, *loaded.values)]
        self._results = [program.global_block().read(x.name) for x in loaded.fetches]
        self._schedule = deferred.Schedule(self._results, [x.key for x in self._sources])
        self.eval()

    def forward(self, *inputs: Tensor) -> Any:
        if len(inputs) != len(self._input_spec):
            names = [spec.name for spec in self._input_spec]
            raise ValueError(f"This program takes the inputs {names}, but was given {len(inputs)}.")
        tensors = [*inputs, *(self._parameters[name] for name in self._names)]
        values = {symbol.key: fitted(symbol, x) for symbol, x in zip(self._sources, tensors, strict=True)}
        with running(Scope(), self.training):
            recorded(self._schedule.run, values)
        results = [ops.as_class(values[x.key], Tensor) for x in self._results]
        return results[0] if len(results) == 1 else results

    def program(self, method_name: str = "forward") -> Program:
        if method_name != "forward":
            raise ValueError(f"Only forward was saved, not {method_name}.")
        return self._program


@public
def load(
    path: str | os.PathLike[str], *, model_filename: str | None = None, params_filename: str | None = None
) -> TranslatedLayer:
    """The layer that `save` or `save_inference_model` wrote, in any release of Paddle."""
    if model_filename is None and params_filename is None:
        return TranslatedLayer(load_program(*files_at(path)))
    return TranslatedLayer(load_program(Path(path, model_filename or "__model__"), Path(path, params_filename or "")))
