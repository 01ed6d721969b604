"""`tf.contrib.rnn`."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow.compat.v1.contrib.rnn._cells import (
    Conv1DLSTMCell,
    Conv2DLSTMCell,
    Conv3DLSTMCell,
    ConvLSTMCell,
    GRUBlockCell,
    GRUBlockCellV2,
    IndRNNCell,
    IndyLSTMCell,
    LayerNormBasicLSTMCell,
    LSTMBlockCell,
    NASCell,
    UGRNNCell,
)
from pangrad.dialects.tensorflow.compat.v1.contrib.rnn._linear import linear
from pangrad.dialects.tensorflow.compat.v1.contrib.rnn._sequences import (
    FusedRNNCell,
    FusedRNNCellAdaptor,
    LSTMBlockFusedCell,
    TimeReversedFusedRNN,
    stack_bidirectional_dynamic_rnn,
    stack_bidirectional_rnn,
    transpose_batch_time,
)
from pangrad.dialects.tensorflow.compat.v1.contrib.rnn._wrappers import (
    AttentionCellWrapper,
    EmbeddingWrapper,
    HighwayWrapper,
    InputProjectionWrapper,
    OutputProjectionWrapper,
)
from pangrad.dialects.tensorflow.compat.v1.nn._loops import static_bidirectional_rnn, static_rnn
from pangrad.dialects.tensorflow.compat.v1.nn.rnn_cell import (
    BasicLSTMCell,
    BasicRNNCell,
    DeviceWrapper,
    DropoutWrapper,
    GRUCell,
    LSTMCell,
    LSTMStateTuple,
    MultiRNNCell,
    ResidualWrapper,
    RNNCell,
)

__all__ = [
    "AttentionCellWrapper", "BasicLSTMCell", "BasicRNNCell", "Conv1DLSTMCell", "Conv2DLSTMCell", "Conv3DLSTMCell",
    "ConvLSTMCell", "DeviceWrapper", "DropoutWrapper", "EmbeddingWrapper", "FusedRNNCell", "FusedRNNCellAdaptor",
    "GRUBlockCell", "GRUBlockCellV2", "GRUCell", "HighwayWrapper", "IndRNNCell", "IndyLSTMCell",
    "InputProjectionWrapper", "LSTMBlockCell", "LSTMBlockFusedCell", "LSTMCell", "LSTMStateTuple",
    "LayerNormBasicLSTMCell", "LayerRNNCell", "MultiRNNCell", "NASCell", "OutputProjectionWrapper", "RNNCell",
    "ResidualWrapper", "TimeReversedFusedRNN", "UGRNNCell", "stack_bidirectional_dynamic_rnn",
    "stack_bidirectional_rnn", "static_bidirectional_rnn", "static_rnn", "transpose_batch_time",
]  # fmt: skip

LayerRNNCell = RNNCell
paths(__name__, dict.fromkeys(["python.ops.rnn_cell", "python.ops.core_rnn_cell", "python.ops.rnn"], "."))
paths(__name__, {"python.ops.core_rnn_cell": {"_linear": linear}})
