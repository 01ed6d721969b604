"""`tf.contrib.seq2seq`: decoders, attention and beam search."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq.attention_wrapper import (
    AttentionMechanism,
    AttentionWrapper,
    AttentionWrapperState,
    BahdanauAttention,
    BahdanauMonotonicAttention,
    LuongAttention,
    LuongMonotonicAttention,
    hardmax,
    monotonic_attention,
    safe_cumprod,
)
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq.basic_decoder import BasicDecoder, BasicDecoderOutput
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq.beam_search_decoder import (
    BeamSearchDecoder,
    BeamSearchDecoderOutput,
    BeamSearchDecoderState,
    FinalBeamSearchDecoderOutput,
    gather_tree,
    tile_batch,
)
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq.decoder import Decoder, dynamic_decode
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq.helper import (
    CustomHelper,
    GreedyEmbeddingHelper,
    Helper,
    InferenceHelper,
    SampleEmbeddingHelper,
    ScheduledEmbeddingTrainingHelper,
    ScheduledOutputTrainingHelper,
    TrainingHelper,
)
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq.loss import sequence_loss

__all__ = [
    "AttentionMechanism", "AttentionWrapper", "AttentionWrapperState", "BahdanauAttention",
    "BahdanauMonotonicAttention", "BasicDecoder", "BasicDecoderOutput", "BeamSearchDecoder", "BeamSearchDecoderOutput",
    "BeamSearchDecoderState", "CustomHelper", "Decoder", "FinalBeamSearchDecoderOutput", "GreedyEmbeddingHelper",
    "Helper", "InferenceHelper", "LuongAttention", "LuongMonotonicAttention", "SampleEmbeddingHelper",
    "ScheduledEmbeddingTrainingHelper", "ScheduledOutputTrainingHelper", "TrainingHelper", "dynamic_decode",
    "gather_tree", "hardmax", "monotonic_attention", "safe_cumprod", "sequence_loss", "tile_batch",
]  # fmt: skip

paths(
    __name__,
    {
        "python.ops.attention_wrapper": ".attention_wrapper",
        "python.ops.basic_decoder": ".basic_decoder",
        "python.ops.beam_search_decoder": ".beam_search_decoder",
        "python.ops.decoder": ".decoder",
        "python.ops.helper": ".helper",
        "python.ops.loss": ".loss",
    },
)
