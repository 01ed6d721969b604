"""Running saved programs, with the interface of Paddle Inference."""

from __future__ import annotations

import enum
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints, public
from pangrad.dialects.paddle import _tensor, version
from pangrad.dialects.paddle.static._executor import Executor
from pangrad.dialects.paddle.static._files import into_scope
from pangrad.dialects.paddle.static._loading import Loaded, files_at, load_program
from pangrad.dialects.paddle.static._scopes import LoDTensor, Scope, scope_guard

__all__ = ["Config", "PrecisionType", "Predictor", "Tensor", "create_predictor", "get_version"]


class PrecisionType(enum.Enum):
    """The precisions that an accelerator's library may be asked for."""

    Float32 = 0
    Int8 = 1
    Half = 2
    Bfloat16 = 3


class Config:
    """Where a program is, and where it is to run.

    Give a program's file and its weights' file; or a folder and a prefix; or a folder that has `__model__`.
    """

    Precision = PrecisionType

    def __init__(self, model: str | None = None, params: str | None = None) -> None:
        self._place = "cpu"
        self._settings: dict[str, Any] = {"threads": 1, "optimized": True, "onednn": False}
        self.set_model(model, params)

    def set_model(self, model: str | None, params: str | None = None) -> None:
        self._model, self._params = model, params

    def set_prog_file(self, path: str) -> None:
        self._model = path

    def set_params_file(self, path: str) -> None:
        self._params = path

    def prog_file(self) -> str:
        return os.fspath(self._files()[0])

    def params_file(self) -> str:
        return os.fspath(self._files()[1])

    def model_dir(self) -> str:
        return os.fspath(self._files()[0].parent)

    def _files(self) -> tuple[Path, Path]:
        if self._model is None:
            raise ValueError("This Config names no program. Call set_model first.")
        if self._params is None or os.path.isdir(self._model):
            return files_at(Path(self._model, self._params or ""))
        return Path(self._model), Path(self._params)

    @hints("memory_pool_init_size_mb")
    def enable_use_gpu(
        self, memory_pool_init_size_mb: int, device_id: int = 0, precision_mode: PrecisionType = PrecisionType.Float32
    ) -> None:
        if precision_mode is not PrecisionType.Float32:
            raise UnsupportedError(f"A predictor runs in its program's own precision, not in {precision_mode.name}.")
        self._place = f"gpu:{device_id}"

    def disable_gpu(self) -> None:
        self._place = "cpu"

    def use_gpu(self) -> bool:
        return self._place != "cpu"

    def enable_tensorrt_engine(self, *args: object, **kwargs: object) -> None:
        raise UnsupportedError("pangrad has no TensorRT. Leave it off: the predictor compiles its own kernels.")

    def tensorrt_engine_enabled(self) -> bool:
        return False

    # The rest tunes Paddle's own runtime. It is kept to be read back, and changes no result.
    def set_cpu_math_library_num_threads(self, count: int) -> None:
        self._settings["threads"] = count

    def cpu_math_library_num_threads(self) -> int:
        return self._settings["threads"]

    def switch_ir_optim(self, x: bool = True) -> None:
        self._settings["optimized"] = x

    def ir_optim(self) -> bool:
        return self._settings["optimized"]

    def enable_mkldnn(self) -> None:
        self._settings["onednn"] = True

    def disable_mkldnn(self) -> None:
        self._settings["onednn"] = False

    def mkldnn_enabled(self) -> bool:
        return self._settings["onednn"]

    enable_onednn, disable_onednn, onednn_enabled = enable_mkldnn, disable_mkldnn, mkldnn_enabled

    @hints("value")
    def _tune(self, value: object = None) -> None:
        """A setting of Paddle's own runtime."""

    enable_memory_optim = enable_profile = disable_glog_info = delete_pass = set_optimization_level = _tune
    switch_use_feed_fetch_ops = switch_specify_input_names = switch_ir_debug = _tune
    set_mkldnn_cache_capacity = set_onednn_cache_capacity = enable_new_ir = enable_new_executor = _tune


class Tensor(LoDTensor):
    """One input or output of a predictor."""

    def copy_from_cpu(self, data: np.ndarray) -> None:
        self._value = np.array(data)

    def copy_to_cpu(self) -> np.ndarray:
        return np.asarray(self)

    @hints("shape")
    def reshape(self, shape: Sequence[int]) -> None:
        """An input takes the shape of what is copied into it."""


class Predictor:
    """Runs a saved program. `create_predictor` makes one.

    predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(batch)
    predictor.run()
    scores = predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()
    """

    def __init__(self, loaded: Loaded, place: str) -> None:
        self._loaded, self._place, self._scope = loaded, place, Scope()
        with scope_guard(self._scope):
            into_scope(loaded)
        self._inputs = {name: Tensor() for name in loaded.feeds}
        self._outputs = {x.name: Tensor() for x in loaded.fetches}

    def get_input_names(self) -> list[str]:
        return list(self._inputs)

    def get_output_names(self) -> list[str]:
        return list(self._outputs)

    def get_input_handle(self, name: str) -> Tensor:
        return _handle(self._inputs, name)

    def get_output_handle(self, name: str) -> Tensor:
        return _handle(self._outputs, name)

    def run(self, inputs: Sequence[_tensor.Tensor] | None = None) -> Any:
        """Fill the output handles from the input handles. Given tensors, it takes those and returns tensors."""
        for handle, x in zip(self._inputs.values(), inputs or (), strict=inputs is not None):
            handle.copy_from_cpu(np.asarray(x))
        if empty := [name for name, handle in self._inputs.items() if handle._value is None]:
            raise ValueError(f"Nothing has been copied into the input {empty[0]!r}.")
        program, names = self._loaded.program, list(self._outputs)
        results = Executor(self._place).run(program, self._inputs, names, scope=self._scope, return_numpy=False)
        for handle, result in zip(self._outputs.values(), results, strict=True):
            vars(handle).update(vars(result))
        return True if inputs is None else [_tensor.to_tensor(np.asarray(x)) for x in results]

    def clone(self) -> Predictor:
        return Predictor(self._loaded, self._place)

    def clear_intermediate_tensor(self) -> None:
        """None is kept after a run."""

    try_shrink_memory = clear_intermediate_tensor


def _handle(handles: dict[str, Tensor], name: str) -> Tensor:
    if name not in handles:
        raise ValueError(f"There is no {name!r} among {list(handles)}.")
    return handles[name]


@public
def create_predictor(config: Config) -> Predictor:
    """Load the program that `config` names."""
    return Predictor(load_program(*config._files()), config._place)


@public
def get_version() -> str:
    """The release of Paddle whose results pangrad follows."""
    return f"version: {version.full_version}"
