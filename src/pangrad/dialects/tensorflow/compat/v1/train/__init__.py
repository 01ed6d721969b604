"""`tf.train` of 1.x."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.tensorflow._runtime.checkpoint_files import CheckpointReader as NewCheckpointReader
from pangrad.dialects.tensorflow._runtime.checkpoint_files import (
    checkpoint_exists,
    get_checkpoint_state,
    latest_checkpoint,
    list_variables,
    load_checkpoint,
    load_variable,
)
from pangrad.dialects.tensorflow.compat.v1.train._optimizer import Optimizer
from pangrad.dialects.tensorflow.compat.v1.train._optimizers import (
    AdadeltaOptimizer,
    AdagradOptimizer,
    AdamOptimizer,
    FtrlOptimizer,
    GradientDescentOptimizer,
    MomentumOptimizer,
    RMSPropOptimizer,
)
from pangrad.dialects.tensorflow.compat.v1.train._schedules import (
    cosine_decay,
    cosine_decay_restarts,
    exponential_decay,
    inverse_time_decay,
    linear_cosine_decay,
    natural_exp_decay,
    piecewise_constant,
    polynomial_decay,
)
from pangrad.dialects.tensorflow.compat.v1.train._schedules import piecewise_constant as piecewise_constant_decay
from pangrad.dialects.tensorflow.compat.v1.train._steps import (
    create_global_step,
    get_global_step,
    get_or_create_global_step,
    global_step,
)

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow._sessions.averages import ExponentialMovingAverage
    from pangrad.dialects.tensorflow._sessions.meta_graphs import export_meta_graph, write_graph
    from pangrad.dialects.tensorflow._sessions.saver import (
        Saver,
        import_meta_graph,
        init_from_checkpoint,
        remove_checkpoint,
        update_checkpoint_state,
    )
    from pangrad.dialects.tensorflow.compat.v1.summary import summary_iterator
    from pangrad.dialects.tensorflow.compat.v1.train._hooks import (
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
    from pangrad.dialects.tensorflow.compat.v1.train._monitored import (
        ChiefSessionCreator,
        MonitoredSession,
        MonitoredTrainingSession,
        Scaffold,
        SingularMonitoredSession,
        replica_device_setter,
    )
    from pangrad.dialects.tensorflow.compat.v1.train._queues import (
        batch,
        batch_join,
        input_producer,
        limit_epochs,
        match_filenames_once,
        range_input_producer,
        shuffle_batch,
        shuffle_batch_join,
        slice_input_producer,
        string_input_producer,
    )
    from pangrad.dialects.tensorflow.compat.v1.train._runners import QueueRunner, add_queue_runner, start_queue_runners
    from pangrad.dialects.tensorflow.compat.v1.train._supervisor import LooperThread, Supervisor
    from pangrad.dialects.tensorflow.compat.v1.train._warm_start import warm_start
    from pangrad.formats.tensorflow.protos import CheckpointState, SaverDef

paths(__name__, {"queue_runner": "._runners"})
