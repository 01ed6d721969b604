"""`tensorflow.python`: the private paths that programs commonly import, answered by the public modules."""

from contextlib import nullcontext

from pangrad.dialects.kit import paths

_TF = __name__.rpartition(".")[0]
_V1 = f"{_TF}.compat.v1"
_LIKE_THE_TOP_LEVEL = [
    "client.session", "framework.constant_op", "framework.ops", "framework.random_seed", "framework.sparse_tensor",
    "framework.tensor_shape", "ops.array_ops", "ops.check_ops", "ops.clip_ops", "ops.control_flow_ops", "ops.gradients",
    "ops.init_ops", "ops.math_ops", "ops.random_ops", "ops.state_ops", "ops.tensor_array_ops", "ops.variable_scope",
    "ops.variables",
]  # fmt: skip

paths(__name__, dict.fromkeys(_LIKE_THE_TOP_LEVEL, _V1))
paths(__name__, dict.fromkeys(["ops.nn", "ops.nn_ops", "ops.nn_impl", "ops.embedding_ops", "ops.rnn"], f"{_V1}.nn"))
paths(__name__, dict.fromkeys(["ops.rnn_cell", "ops.rnn_cell_impl"], f"{_V1}.nn.rnn_cell"))
paths(__name__, dict.fromkeys(["layers.base", "layers.core", "layers.convolutional"], f"{_V1}.layers"))
paths(__name__, dict.fromkeys(["training.optimizer", "training.saver", "training.training_util"], f"{_V1}.train"))
paths(
    __name__,
    {
        "client.device_lib": "._devices",
        "framework.dtypes": f"{_TF}.dtypes",
        "framework.errors": f"{_TF}.errors",
        "framework.graph_util": f"{_V1}.graph_util",
        "estimator.estimator": f"{_V1}.estimator",
        "feature_column.feature_column": {"_LazyBuilder": dict},
        "ops.lookup_ops": _V1,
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
        "util.deprecation": {"silence": nullcontext},  # nothing here warns of deprecation
        "util.nest": f"{_TF}.nest",
    },
)
