"""`tf.contrib.tpu`'s estimator, which runs as a plain one, as TensorFlow's does without a TPU."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Nested, PathLike
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default
from pangrad.dialects.tensorflow.compat.v1.train import Optimizer
from pangrad.dialects.tensorflow.compat.v1.train._hooks import SessionRunHook
from pangrad.dialects.tensorflow.estimator import _config
from pangrad.dialects.tensorflow.estimator._estimator import Estimator
from pangrad.dialects.tensorflow.estimator._specs import EstimatorSpec, ModeKeys, WarmStart

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.compat.v1.train._hooks import SessionRunContext
    from pangrad.dialects.tensorflow.estimator.export import ExportOutput

__all__ = ["CrossShardOptimizer", "InputPipelineConfig", "RunConfig", "TPUConfig", "TPUEstimator", "TPUEstimatorSpec"]


class InputPipelineConfig:
    """The ways to feed a TPU's cores."""

    PER_SHARD_V1, PER_HOST_V1, PER_HOST_V2, BROADCAST, SLICED = range(1, 6)


class TPUConfig(NamedTuple):
    """How work would be spread over a TPU. None of it changes what one device computes."""

    iterations_per_loop: int | str = 2
    num_shards: int | None = None
    num_cores_per_replica: int | None = None
    per_host_input_for_training: int = True
    tpu_job_name: str | None = None
    initial_infeed_sleep_secs: float | None = None
    input_partition_dims: Nested = None
    eval_training_input_configuration: int = InputPipelineConfig.PER_HOST_V1
    experimental_host_call_every_n_steps: int = 1


class RunConfig(_config.RunConfig):
    """An estimator's RunConfig, with a `tpu_config`."""

    def __init__(
        self, tpu_config: TPUConfig | None = None, evaluation_master: str | None = None, master: str | None = None,
        cluster: object = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        only_default(
            "tpu.RunConfig", master=master or None, evaluation_master=evaluation_master or None, cluster=cluster
        )
        super().__init__(**kwargs)
        vars(self).update(tpu_config=tpu_config or TPUConfig(), cluster=None)

    def replace(self, **changes: Any) -> _config.RunConfig:
        tpu_config = changes.pop("tpu_config", vars(self)["tpu_config"])
        changed = super().replace(**changes)
        vars(changed)["tpu_config"] = tpu_config
        return changed


def _called(call: tuple[Callable[..., Nested], Nested]) -> Nested:
    function, tensors = call
    return function(**tensors) if isinstance(tensors, Mapping) else function(*tensors)


class _RunAlong(SessionRunHook):
    def __init__(self, fetches: Nested) -> None:
        self._fetches = fetches

    def before_run(self, run_context: SessionRunContext) -> v1.train.SessionRunArgs:
        return v1.train.SessionRunArgs(self._fetches)


class TPUEstimatorSpec(NamedTuple):
    """An EstimatorSpec whose `eval_metrics` and `host_call` are each a function with the tensors that it takes."""

    mode: str
    predictions: Nested = None
    loss: Tensor | None = None
    train_op: Operation | Tensor | None = None
    eval_metrics: tuple[Callable[..., Nested], Nested] | None = None
    export_outputs: Mapping[str, ExportOutput] | None = None
    scaffold_fn: Callable[[], v1.train.Scaffold] | None = None
    host_call: tuple[Callable[..., Nested], Nested] | None = None
    training_hooks: Iterable[SessionRunHook] | None = None
    evaluation_hooks: Iterable[SessionRunHook] | None = None
    prediction_hooks: Iterable[SessionRunHook] | None = None

    def as_estimator_spec(self) -> EstimatorSpec:
        host = [] if self.host_call is None else [_RunAlong(_called(self.host_call))]
        return EstimatorSpec(
            self.mode,
            self.predictions,
            self.loss,
            self.train_op,
            self.eval_metrics and _called(self.eval_metrics),
            self.export_outputs,
            scaffold=self.scaffold_fn() if self.scaffold_fn else None,
            training_hooks=[*(self.training_hooks or ()), *host],
            evaluation_hooks=[*(self.evaluation_hooks or ()), *host],
            prediction_hooks=[*(self.prediction_hooks or ()), *host],
        )


class TPUEstimator(Estimator):
    """An Estimator that gives its functions the batch size of each mode, as `params["batch_size"]`."""

    @hints("use_tpu", "batch_axis", "eval_on_tpu", "export_to_tpu", "export_to_cpu", "export_saved_model_api_version")
    def __init__(
        self, model_fn: Callable[..., EstimatorSpec], model_dir: PathLike | None = None,
        config: RunConfig | None = None, params: Any = None, use_tpu: bool = True, train_batch_size: int | None = None,
        eval_batch_size: int | None = None, predict_batch_size: int | None = None, batch_axis: Nested = None,
        eval_on_tpu: bool = True, export_to_tpu: bool = True, export_to_cpu: bool = True,
        warm_start_from: WarmStart | None = None, embedding_config_spec: None = None,
        export_saved_model_api_version: int = 1,
    ) -> None:  # fmt: skip
        only_default("TPUEstimator", embedding_config_spec=embedding_config_spec)
        if not isinstance(config, RunConfig):
            raise ValueError("`config` must be provided with type `tpu_config.RunConfig`")
        if params is not None and "batch_size" in params:
            raise ValueError("'batch_size' is a reserved key of `params`. Pass `train_batch_size` and its kin instead.")
        super().__init__(model_fn, model_dir, config, params, warm_start_from)
        self._batch_sizes = {
            ModeKeys.TRAIN: train_batch_size,
            ModeKeys.EVAL: eval_batch_size,
            ModeKeys.PREDICT: predict_batch_size,
        }

    def _params_in(self, mode: str) -> Any:
        params, size = self.params, self._batch_sizes[mode]
        for name, value in ({"use_tpu": False} | ({} if size is None else {"batch_size": size})).items():
            if isinstance(params, dict):
                params[name] = value
            else:
                (params.set_hparam if name in params else params.add_hparam)(name, value)
        return params

    def _as_spec(self, returned: object) -> EstimatorSpec:
        return super()._as_spec(returned.as_estimator_spec() if isinstance(returned, TPUEstimatorSpec) else returned)


class CrossShardOptimizer(Optimizer):
    """With one shard, the optimizer that it wraps."""

    @hints("reduction", "group_assignment")
    def __init__(
        self, opt: Optimizer, reduction: str = "weighted_mean", name: str = "CrossShardOptimizer",
        group_assignment: Nested = None,
    ) -> None:  # fmt: skip
        super().__init__(False, name)
        vars(self).update(compute_gradients=opt.compute_gradients, apply_gradients=opt.apply_gradients)
        vars(self).update(get_slot=opt.get_slot, get_slot_names=opt.get_slot_names, variables=opt.variables)
