"""`tf.estimator`. See docs/estimator.md."""

from pangrad.dialects.kit import ON_FIRST_USE, paths

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.compat.v1.train import (
        CheckpointSaverHook,
        CheckpointSaverListener,
        FeedFnHook,
        FinalOpsHook,
        LoggingTensorHook,
        NanLossDuringTrainingError,
        NanTensorHook,
        SecondOrStepTimer,
        SessionRunArgs,
        SessionRunContext,
        SessionRunHook,
        SessionRunValues,
        StepCounterHook,
        StopAtStepHook,
        SummarySaverHook,
    )
    from pangrad.dialects.tensorflow.estimator import export
    from pangrad.dialects.tensorflow.estimator._canned import (
        BaselineClassifier,
        BaselineEstimator,
        BaselineRegressor,
        DNNClassifier,
        DNNEstimator,
        DNNLinearCombinedClassifier,
        DNNLinearCombinedEstimator,
        DNNLinearCombinedRegressor,
        DNNRegressor,
        LinearClassifier,
        LinearEstimator,
        LinearRegressor,
    )
    from pangrad.dialects.tensorflow.estimator._config import RunConfig
    from pangrad.dialects.tensorflow.estimator._estimator import Estimator, add_metrics
    from pangrad.dialects.tensorflow.estimator._exporting import BestExporter, Exporter, FinalExporter, LatestExporter
    from pangrad.dialects.tensorflow.estimator._heads import (
        BinaryClassHead,
        Head,
        LogisticRegressionHead,
        MultiClassHead,
        MultiHead,
        MultiLabelHead,
        PoissonRegressionHead,
        RegressionHead,
    )
    from pangrad.dialects.tensorflow.estimator._parsing import (
        classifier_parse_example_spec,
        regressor_parse_example_spec,
    )
    from pangrad.dialects.tensorflow.estimator._specs import EstimatorSpec, ModeKeys, WarmStartSettings
    from pangrad.dialects.tensorflow.estimator._training import EvalSpec, TrainSpec, train_and_evaluate

paths(__name__, {"experimental": "._stopping"})
