"""`contrib.tensorboard.plugins.projector`: telling TensorBoard which variables are embeddings."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from google.protobuf import text_format

from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.formats.atomic import atomic_write
from pangrad.formats.messages import Field, message_class

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.compat.v1.summary import FileWriter

__all__ = ["ProjectorConfig", "visualize_embeddings"]

ProjectorConfig = message_class(
    "ProjectorConfig",
    {
        "ProjectorConfig": [
            Field(1, "model_checkpoint_path", "string"),
            Field(2, "embeddings", "EmbeddingInfo", "repeated"),
            Field(3, "model_checkpoint_dir", "string"),
        ],
        "EmbeddingInfo": [
            Field(1, "tensor_name", "string"),
            Field(2, "metadata_path", "string"),
            Field(3, "bookmarks_path", "string"),
            Field(4, "tensor_shape", "uint32", "packed"),
            Field(5, "sprite", "SpriteMetadata"),
            Field(6, "tensor_path", "string"),
        ],
        "SpriteMetadata": [Field(1, "image_path", "string"), Field(2, "single_image_dim", "uint32", "packed")],
    },
)
ProjectorConfig.__doc__ = "The embeddings to show, each with the files of its labels and pictures."


@public
def visualize_embeddings(summary_writer: FileWriter, config: Message) -> None:
    """Write the configuration into the writer's folder, where TensorBoard looks for it."""
    with atomic_write(os.path.join(summary_writer.get_logdir(), "projector_config.pbtxt")) as file:
        file.write(text_format.MessageToBytes(config))
