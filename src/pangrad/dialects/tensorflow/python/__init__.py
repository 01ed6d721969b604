"""`tensorflow.python`: the private paths that programs commonly import, answered by the public modules."""

from contextlib import nullcontext

from pangrad.dialects.kit import paths, placeholders

_TF = __name__.rpartition(".")[0]
_V1 = f"{_TF}.compat.v1"
_LIKE_THE_TOP_LEVEL = [
    "client.session", "framework.constant_op", "framework.ops", "framework.random_seed", "framework.sparse_tensor",
    "framework.tensor_shape", "ops.array_ops", "ops.check_ops", "ops.clip_ops", "ops.control_flow_ops", "ops.gradients",
    "ops.init_ops", "ops.math_ops", "ops.random_ops", "ops.state_ops", "ops.tensor_array_ops", "ops.variable_scope",
    "ops.variables", "ops.functional_ops", "ops.gen_array_ops", "ops.gen_math_ops", "ops.gradients_impl",
    "ops.linalg_ops", "ops.logging_ops", "ops.map_fn", "ops.parsing_ops", "ops.script_ops", "ops.sparse_ops",
    "ops.special_math_ops", "ops.standard_ops", "ops.string_ops", "ops.data_flow_ops", "ops.io_ops", "ops.template",
    "ops.partitioned_variables", "ops.custom_gradient", "framework.tensor_spec", "framework.importer",
    "eager.context", "eager.def_function", "eager.backprop", "framework.tensor_util", "ops.histogram_ops",
]  # fmt: skip
_LAYERS = [
    "layers.base",
    "layers.core",
    "layers.convolutional",
    "layers.normalization",
    "layers.pooling",
    "layers.layers",
]
_TRAINING = [
    "training.optimizer", "training.saver", "training.training_util", "training.training", "training.adam",
    "training.momentum", "training.gradient_descent", "training.rmsprop", "training.session_run_hook",
    "training.basic_session_run_hooks", "training.monitored_session", "training.queue_runner", "training.input",
    "training.learning_rate_decay", "training.checkpoint_utils", "training.checkpoint_management",
    "training.coordinator", "training.supervisor",
]  # fmt: skip

paths(__name__, dict.fromkeys(_LIKE_THE_TOP_LEVEL, _V1))
paths(
    __name__,
    dict.fromkeys(
        ["ops.nn", "ops.nn_ops", "ops.nn_impl", "ops.gen_nn_ops", "ops.embedding_ops", "ops.rnn"], f"{_V1}.nn"
    ),
)
paths(__name__, dict.fromkeys(["ops.rnn_cell", "ops.rnn_cell_impl"], f"{_V1}.nn.rnn_cell"))
paths(__name__, dict.fromkeys(_LAYERS, f"{_V1}.layers"))
paths(__name__, dict.fromkeys(_TRAINING, f"{_V1}.train"))
paths(
    __name__,
    {
        "ops.ctc_ops": f"{_V1}.nn",
        "client.device_lib": "._devices",
        "framework.dtypes": f"{_TF}.dtypes",
        "framework.errors": f"{_TF}.errors",
        "framework.graph_util": f"{_V1}.graph_util",
        "estimator.estimator": f"{_V1}.estimator",
        "feature_column.feature_column": {"_LazyBuilder": dict},
        "ops.lookup_ops": f"{_V1}.contrib.lookup",
        "ops.image_ops": f"{_V1}.image",
        "ops.losses.losses": f"{_V1}.losses",
        "ops.metrics_impl": f"{_V1}.metrics",
        "ops.metrics": f"{_V1}.metrics",
        "ops.ragged.ragged_tensor": _TF,
        "data": f"{_V1}.data",
        "data.ops.dataset_ops": f"{_V1}.data",
        "estimator.model_fn": f"{_V1}.estimator",
        "framework.errors_impl": f"{_TF}.errors",
        "framework.graph_io": f"{_V1}.train",
        "lib.io.file_io": f"{_V1}.gfile",
        "platform.test": f"{_V1}.test",
        "saved_model": f"{_V1}.saved_model",
        "summary.summary": f"{_V1}.summary",
        "tools.freeze_graph": "._freezing",
        "util.deprecation": "._deprecation",
        "util.tf_export": "._deprecation",
        "ops.summary_ops_v2": f"{_TF}.summary",
        "keras": f"{_TF}.keras",
        "platform.app": f"{_V1}.app",
        "platform.flags": f"{_V1}.flags",
        "platform.gfile": f"{_V1}.gfile",
        "platform.tf_logging": f"{_V1}.logging",
        "pywrap_tensorflow": f"{_V1}.train",
        "tools.inspect_checkpoint": "._checkpoints",
        "training.moving_averages": f"{_TF}._sessions.averages",
        "util.compat": f"{_TF}.compat",
        "util.nest": f"{_TF}.nest",
    },
)
# Programs import these at the top, and use them only behind a flag.
placeholders(
    "tensorflow.python",
    {"client.timeline": ["Timeline"], "debug": ["LocalCLIDebugHook", "LocalCLIDebugWrapperSession"]},
)
