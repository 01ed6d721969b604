"""`tf.contrib.predictor`: a served model as a function of arrays."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.graph import Graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1._config import ConfigProto
from pangrad.dialects.tensorflow.compat.v1._spellings import either

__all__ = ["Predictor", "from_saved_model"]


class Predictor:
    """Takes a dictionary with a value for each of `feed_tensors`, and gives one for `fetch_tensors`."""

    def __init__(
        self, session: Session, feed_tensors: Mapping[str, Tensor], fetch_tensors: Mapping[str, Tensor]
    ) -> None:
        self.session, self.graph = session, session.graph
        self.feed_tensors, self.fetch_tensors = feed_tensors, fetch_tensors

    def __call__(self, input_dict: Mapping[str, object]) -> dict[str, np.ndarray]:
        if unknown := input_dict.keys() - self.feed_tensors.keys():
            raise ValueError(f"Got unexpected keys in input_dict: {unknown}\nexpected: {set(self.feed_tensors)}")
        feeds = {self.feed_tensors[key]: value for key, value in input_dict.items() if value is not None}
        return self.session.run(self.fetch_tensors, feeds)


@public
def from_saved_model(
    export_dir: PathLike, signature_def_key: str | None = None, signature_def: Message = None,
    input_names: Mapping[str, str] | None = None, output_names: Mapping[str, str] | None = None,
    tags: str | None = None, graph: Graph | None = None, config: ConfigProto | None = None,
) -> Predictor:  # fmt: skip
    """A predictor for one signature of a SavedModel, or between the tensors that are named."""
    with (graph or tf.Graph()).as_default() as own:
        session = v1.Session(config=config)
        stored = v1.saved_model.load(session, (tags or "serve").split(","), export_dir).signature_def
    if input_names is None or output_names is None:
        key = either("serving_default", signature_def_key=signature_def_key)
        if signature_def is None and key not in stored:
            raise ValueError(f"The SavedModel has no signature {key!r}, but {sorted(stored)}.")
        signature = stored[key] if signature_def is None else signature_def
        input_names, output_names = (
            {k: x.name for k, x in side.items()} for side in (signature.inputs, signature.outputs)
        )
    feeds, fetches = ({k: own.get_tensor_by_name(x) for k, x in side.items()} for side in (input_names, output_names))
    return Predictor(session, feeds, fetches)
