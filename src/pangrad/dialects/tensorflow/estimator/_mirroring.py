"""Training an Estimator on several ranks. Each takes one of every so many batches, and gradients are averaged."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pangrad.dialects.tensorflow as tf
from pangrad import distributed
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._runtime import replicas
from pangrad.dialects.tensorflow.compat import v1

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Session
    from pangrad.dialects.tensorflow.data._dataset import Dataset
    from pangrad.dialects.tensorflow.estimator._specs import EstimatorSpec
    from pangrad.dialects.tensorflow.train._coordinator import Coordinator


def own_batches(dataset: Dataset) -> Dataset:
    """A last round that has no batch for some rank is left out, so that all of them end together."""
    if not isinstance(dataset, tf.data.Dataset):
        raise UnsupportedError("To train on several ranks, input_fn must return a tf.data.Dataset.")

    def own(*windows: Dataset) -> Dataset:
        return tf.data.Dataset.zip(windows if len(windows) > 1 else windows[0]).skip(distributed.rank()).take(1)

    return dataset._alike_on_all_ranks().window(distributed.size(), drop_remainder=True).flat_map(own)


def with_averages(spec: EstimatorSpec) -> EstimatorSpec:
    """After each step, moving statistics become the mean of all ranks'."""
    with tf.control_dependencies([spec.train_op]):
        averaged = replicas.average(list(filter(replicas.is_averaged, v1.global_variables())))
    return spec._replace(train_op=tf.group(averaged)) if averaged else spec


class FollowFirstRank(v1.train.SessionRunHook):
    """Start from the variables that the first rank has initialized or restored."""

    def begin(self) -> None:
        self._variables = v1.global_variables()

    def after_create_session(self, session: Session, coord: Coordinator) -> None:
        values = distributed.world().on_first_rank(lambda: session.run(self._variables))
        if distributed.rank():
            feed = {variable.initial_value: value for variable, value in zip(self._variables, values, strict=True)}
            session.run([variable.initializer for variable in self._variables], feed)
