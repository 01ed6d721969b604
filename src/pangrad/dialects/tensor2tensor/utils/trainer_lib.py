"""Setting up a training run."""

from __future__ import annotations

import dataclasses
import random
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.utils.hparams_lib import add_problem_hparams, create_hparams
from pangrad.dialects.tensor2tensor.utils.t2t_model import T2TModel
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default
from pangrad.dialects.tensorflow.compat.v1.train._hooks import SessionRunHook

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.estimator._config import RunConfig
    from pangrad.dialects.tensorflow.estimator._estimator import Estimator
    from pangrad.dialects.tensorflow.estimator._training import EvalSpec, TrainSpec

__all__ = [
    "T2TExperiment", "add_problem_hparams", "create_estimator", "create_experiment", "create_hparams",
    "create_run_config", "set_random_seed",
]  # fmt: skip


@public
def set_random_seed(seed: int) -> None:
    """Seed TensorFlow, Python and NumPy."""
    tf.set_random_seed(seed)
    random.seed(seed)
    np.random.seed(seed)


@public(hints=("model_name", "log_device_placement", "schedule", "gpu_mem_fraction", "no_data_parallelism"))
def create_run_config(
    model_name: str, master: str = "", model_dir: PathLike | None = None, *, log_device_placement: bool = False,
    save_checkpoints_steps: int | None = 1000, save_checkpoints_secs: float | None = None,
    keep_checkpoint_max: int = 20, keep_checkpoint_every_n_hours: float = 10000, num_gpus: int = 1,
    gpu_mem_fraction: float = 0.95, no_data_parallelism: bool = False, schedule: str = "continuous_train_and_eval",
    random_seed: int | None = None, log_step_count_steps: int = 100,
) -> RunConfig:  # fmt: skip
    """An Estimator's RunConfig."""
    only_default("create_run_config", master=master or None, num_gpus=num_gpus if num_gpus > 1 else None)
    return tf.estimator.RunConfig(
        model_dir, random_seed, 100, None if save_checkpoints_secs else save_checkpoints_steps,
        save_checkpoints_secs or None, None, keep_checkpoint_max, keep_checkpoint_every_n_hours, log_step_count_steps,
    )  # fmt: skip


@public(hints=("schedule", "use_xla"))
def create_estimator(
    model_name: str, hparams: HParams, run_config: RunConfig, schedule: str = "train_and_evaluate",
    decode_hparams: HParams | None = None, use_tpu: bool = False, *, use_xla: bool = False,
) -> Estimator:  # fmt: skip
    """An Estimator for the named model."""
    model_fn = T2TModel.make_estimator_model_fn(model_name, hparams, decode_hparams, use_tpu)
    return tf.estimator.Estimator(model_fn, config=run_config)


@dataclasses.dataclass
class T2TExperiment:
    """An estimator with its inputs. Each method is a schedule."""

    _estimator: Estimator
    _train_spec: TrainSpec
    _eval_spec: EvalSpec

    @property
    def estimator(self) -> Estimator:
        return self._estimator

    def train(self, max_steps: int | None = None) -> None:
        spec = self._train_spec
        self._estimator.train(spec.input_fn, spec.hooks, max_steps=max_steps or spec.max_steps)

    def evaluate(self) -> dict[str, np.generic]:
        return self._estimator.evaluate(self._eval_spec.input_fn, self._eval_spec.steps, self._eval_spec.hooks)

    def train_and_evaluate(self) -> dict[str, np.generic]:
        results, _ = tf.estimator.train_and_evaluate(self._estimator, self._train_spec, self._eval_spec)
        return results or self.evaluate()

    continuous_train_and_eval = train_and_evaluate


@public(hints=("min_eval_frequency", "schedule"))
def create_experiment(
    run_config: RunConfig, hparams: HParams, model_name: str, problem_name: str, data_dir: str, train_steps: int,
    eval_steps: int | None, min_eval_frequency: int = 2000, eval_throttle_seconds: float = 600,
    schedule: str = "train_and_evaluate", *, decode_hparams: HParams | None = None, eval_use_test_set: bool = False,
    use_xla: bool = False, additional_train_hooks: Iterable[SessionRunHook] = (),
    additional_eval_hooks: Iterable[SessionRunHook] = (),
) -> T2TExperiment:  # fmt: skip
    """The named model on the named problem, which is evaluated whenever a checkpoint is saved."""
    hparams.data_dir, hparams.train_steps, hparams.model_dir = data_dir, train_steps, run_config.model_dir
    add_problem_hparams(hparams, problem_name)
    inputs, split = hparams.problem.make_estimator_input_fn, {"dataset_split": "test" if eval_use_test_set else None}
    return T2TExperiment(
        create_estimator(model_name, hparams, run_config, decode_hparams=decode_hparams, use_xla=use_xla),
        tf.estimator.TrainSpec(inputs("train", hparams), train_steps, additional_train_hooks),
        tf.estimator.EvalSpec(
            inputs("eval", hparams, dataset_kwargs=split), eval_steps, hooks=additional_eval_hooks,
            throttle_secs=eval_throttle_seconds,
        ),
    )  # fmt: skip
