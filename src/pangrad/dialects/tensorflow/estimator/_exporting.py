"""Exporting an estimator's latest checkpoint with its graph for prediction, once or after evaluations."""

from __future__ import annotations

import itertools
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.estimator import export
from pangrad.dialects.tensorflow.estimator._specs import ModeKeys

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.estimator._estimator import Estimator
    from pangrad.dialects.tensorflow.estimator.export import ServingInputReceiver

_Results: TypeAlias = "Mapping[str, float | np.number]"  # of an evaluation, by metric


def _named(tensors: Tensor | Mapping[str, Tensor], default_name: str) -> Mapping[str, Tensor]:
    return tensors if isinstance(tensors, Mapping) else {default_name: tensors}


def _signature(output: export.ExportOutput, inputs: Mapping[str, Tensor]) -> Message:
    """None for a classification or a regression, unless the model takes just a tensor of serialized examples."""
    if isinstance(output, export.PredictOutput):
        return v1.saved_model.predict_signature_def(inputs, _named(output.outputs, "output"))
    if [x.dtype for x in inputs.values()] != [tf.string]:
        return None
    (examples,) = inputs.values()
    if isinstance(output, export.RegressionOutput):
        return v1.saved_model.regression_signature_def(examples, output.value)
    return v1.saved_model.classification_signature_def(examples, output.classes, output.scores)


def _versions(base: str) -> list[Path]:
    return sorted((path for path in Path(base).glob("*") if path.name.isdigit()), key=lambda path: int(path.name))


@hints("strip_default_attrs")
def export_saved_model(
    estimator: Estimator, export_dir_base: PathLike, serving_input_receiver_fn: Callable[[], ServingInputReceiver],
    assets_extra: Mapping[str, str] | None = None, as_text: bool = False, checkpoint_path: str | None = None,
    strip_default_attrs: bool = True,
) -> bytes:  # fmt: skip
    """Write a checkpoint with the graph for prediction, as a SavedModel in a new numbered folder."""
    checkpoint_path, base = checkpoint_path or estimator._required_checkpoint(), os.fsdecode(export_dir_base)
    version = max(int(time.time()), *(int(path.name) + 1 for path in _versions(base)), 0)
    folder, draft = os.path.join(base, str(version)), os.path.join(base, f"temp-{version}-{os.urandom(4).hex()}")
    with tf.Graph().as_default(), v1.Session() as session:
        v1.train.create_global_step()
        receiver = serving_input_receiver_fn()
        bare = isinstance(receiver, export.TensorServingInputReceiver)
        features = receiver.features if bare else _named(receiver.features, "feature")
        spec = estimator.model_fn(features, None, ModeKeys.PREDICT, estimator.config)
        outputs = dict(spec.export_outputs or {"serving_default": export.PredictOutput(spec.predictions)})
        outputs.setdefault("serving_default", next(iter(outputs.values())))
        inputs = _named(receiver.receiver_tensors, "input")
        receivers = {"": inputs} | {
            f"{name}:": _named(x, "input") for name, x in (receiver.receiver_tensors_alternatives or {}).items()
        }
        signatures = {
            prefix + key: signature
            for prefix, fed in receivers.items()
            for key, output in outputs.items()
            if (signature := _signature(output, fed)) is not None
        }
        (spec.scaffold.saver or v1.train.Saver()).restore(session, checkpoint_path)
        builder = v1.saved_model.Builder(draft)
        builder.add_meta_graph_and_variables(session, ["serve"], signatures)
    try:
        for name, source in (assets_extra or {}).items():
            Path(draft, "assets.extra", name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, Path(draft, "assets.extra", name))
        builder.save(as_text)
        os.rename(draft, folder)  # whoever watches `base` sees only whole versions
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return os.fsencode(folder)


class Exporter:
    """A subclass has a `name`, and its `export` is called after each evaluation."""


class LatestExporter(Exporter):
    """Exports after each evaluation, and keeps the latest `exports_to_keep`."""

    def __init__(
        self, name: str, serving_input_receiver_fn: Callable[[], ServingInputReceiver],
        assets_extra: Mapping[str, str] | None = None, as_text: bool = False, exports_to_keep: int | None = 5,
    ) -> None:  # fmt: skip
        if exports_to_keep is not None and exports_to_keep <= 0:
            raise ValueError("`exports_to_keep`, if provided, must be a positive number")
        self.name, self._arguments = name, (serving_input_receiver_fn, assets_extra, as_text)
        self._kept = exports_to_keep

    def _wants(self, eval_result: _Results, is_the_final_export: bool) -> bool:
        return True

    def export(
        self, estimator: Estimator, export_path: PathLike, checkpoint_path: str | None, eval_result: _Results,
        is_the_final_export: bool,
    ) -> bytes | None:  # fmt: skip
        if not self._wants(eval_result, is_the_final_export):
            return None
        folder = export_saved_model(estimator, export_path, *self._arguments, checkpoint_path)
        for old in (
            itertools.islice(reversed(_versions(os.fsdecode(export_path))), self._kept, None) if self._kept else ()
        ):
            shutil.rmtree(old)
        return folder


class FinalExporter(LatestExporter):
    """Exports once, after the last evaluation."""

    def __init__(
        self, name: str, serving_input_receiver_fn: Callable[[], ServingInputReceiver],
        assets_extra: Mapping[str, str] | None = None, as_text: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, None)

    def _wants(self, eval_result: _Results, is_the_final_export: bool) -> bool:
        return is_the_final_export


def _has_less_loss(best_eval_result: _Results, current_eval_result: _Results) -> bool:
    return bool(current_eval_result["loss"] < best_eval_result["loss"])


class BestExporter(LatestExporter):
    """Exports whenever an evaluation is better than all before it, those in the folder's event files included."""

    def __init__(
        self, name: str = "best_exporter", serving_input_receiver_fn: Any = None,
        event_file_pattern: str | None = "eval/*.tfevents.*", compare_fn: Callable[..., bool] = _has_less_loss,
        assets_extra: Mapping[str, str] | None = None, as_text: bool = False, exports_to_keep: int | None = 5,
    ) -> None:  # fmt: skip
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, exports_to_keep)
        self._pattern, self._is_better = event_file_pattern, compare_fn
        self._best: _Results | None = None

    def _wants(self, eval_result: _Results, is_the_final_export: bool) -> bool:
        if self._best is not None and not self._is_better(best_eval_result=self._best, current_eval_result=eval_result):
            return False
        self._best = eval_result
        return True

    def export(
        self, estimator: Estimator, export_path: PathLike, checkpoint_path: str | None, eval_result: _Results,
        is_the_final_export: bool,
    ) -> bytes | None:  # fmt: skip
        if self._best is None and self._pattern:
            earlier: dict[int, dict[str, float]] = defaultdict(dict)
            for file in Path(estimator.model_dir).glob(self._pattern):
                for event in v1.train.summary_iterator(file):
                    earlier[event.step] |= {x.tag: x.simple_value for x in event.summary.value}
            for step, result in earlier.items():
                if result and step != eval_result["global_step"]:
                    self._wants(result, False)
        return super().export(estimator, export_path, checkpoint_path, eval_result, is_the_final_export)
