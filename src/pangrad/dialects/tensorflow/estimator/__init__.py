"""`tf.estimator`. See docs/estimator.md."""

from pangrad.dialects.declare import lazy, paths

_V1 = "pangrad.dialects.tensorflow.compat.v1"
_HOOKS = """CheckpointSaverHook CheckpointSaverListener FeedFnHook FinalOpsHook LoggingTensorHook
NanLossDuringTrainingError NanTensorHook SecondOrStepTimer SessionRunArgs SessionRunContext SessionRunHook
SessionRunValues StepCounterHook StopAtStepHook SummarySaverHook"""
_CANNED = """BaselineClassifier BaselineRegressor DNNClassifier DNNLinearCombinedClassifier DNNLinearCombinedRegressor
DNNRegressor LinearClassifier LinearRegressor"""

lazy(
    __name__,
    {
        "._config": ["RunConfig"],
        "._specs": ["EstimatorSpec", "ModeKeys", "WarmStartSettings"],
        "._estimator": ["Estimator", "add_metrics"],
        "._training": ["EvalSpec", "TrainSpec", "train_and_evaluate"],
        "._exporting": ["Exporter", "FinalExporter", "LatestExporter"],
        "._canned": _CANNED.split(),
        f"{_V1}.train": _HOOKS.split(),
    },
)
paths(__name__, {"experimental": "._training"})
