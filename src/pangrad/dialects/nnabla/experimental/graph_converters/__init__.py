"""New graphs from old ones, function by function.

faster = GraphConverter([BatchNormalizationFoldingModifier()]).convert(y)
"""

from pangrad.dialects.nnabla.experimental.graph_converters._channels import ChannelFirstModifier, ChannelLastModifier
from pangrad.dialects.nnabla.experimental.graph_converters._folding import (
    BatchNormalizationFoldingModifier,
    BatchNormalizationSelfFoldingModifier,
)
from pangrad.dialects.nnabla.experimental.graph_converters._modifiers import (
    BatchNormBatchStatModifier,
    FusedBatchNormalizationModifier,
    IdentityModifier,
    NoGradModifier,
    PruningModifier,
    RemoveFunctionModifier,
    TestModeModifier,
    UnfusedBatchNormalizationModifier,
)
from pangrad.dialects.nnabla.experimental.graph_converters.graph_converter import FunctionModifier, GraphConverter
