"""`tf.train` of 1.x."""

from pangrad.dialects.declare import lazy
from pangrad.dialects.tensorflow._runtime.checkpoint_files import *  # noqa: F403
from pangrad.dialects.tensorflow._runtime.checkpoint_files import CheckpointReader as NewCheckpointReader
from pangrad.dialects.tensorflow._runtime.checkpoint_files import checkpoint_exists
from pangrad.dialects.tensorflow.compat.v1.train._averages import ExponentialMovingAverage
from pangrad.dialects.tensorflow.compat.v1.train._optimizer import Optimizer
from pangrad.dialects.tensorflow.compat.v1.train._optimizers import *  # noqa: F403
from pangrad.dialects.tensorflow.compat.v1.train._saver import *  # noqa: F403
from pangrad.dialects.tensorflow.compat.v1.train._steps import *  # noqa: F403
from pangrad.formats.events import read_events as summary_iterator

_MONITORED = """ChiefSessionCreator MonitoredSession MonitoredTrainingSession Scaffold SessionRunArgs SessionRunContext
SessionRunHook SessionRunValues SingularMonitoredSession"""
_HOOKS = """CheckpointSaverHook CheckpointSaverListener FeedFnHook FinalOpsHook LoggingTensorHook
NanLossDuringTrainingError NanTensorHook SecondOrStepTimer StepCounterHook StopAtStepHook SummarySaverHook"""

lazy(
    __name__,
    {
        "._monitored": _MONITORED.split(),
        "._hooks": _HOOKS.split(),
        "pangrad.dialects.tensorflow.estimator._specs": ["warm_start"],
        "._queues": [
            "Coordinator",
            "batch",
            "match_filenames_once",
            "range_input_producer",
            "shuffle_batch",
            "slice_input_producer",
            "start_queue_runners",
            "string_input_producer",
        ],
        "._meta_graphs": ["export_meta_graph", "import_meta_graph", "write_graph"],
        "pangrad.formats.tensorflow.protos": ["CheckpointState", "SaverDef"],
    },
)
