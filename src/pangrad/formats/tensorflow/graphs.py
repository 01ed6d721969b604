"""Files that hold one message, binary or as text: GraphDef (.pb, .pbtxt), MetaGraphDef (.meta) and SavedModel."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pangrad.core.errors import DataError
from pangrad.formats.files import File, blaming, name_of, reading, writing
from pangrad.formats.folders import atomic_files
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.abilities import Ability, ability_of, require_no_loss
from pangrad.formats.tensorflow.bundles import Bundle, write_bundle

__all__ = ["SavedModel", "read_message", "read_saved_model", "stored_ability", "write_message", "write_saved_model"]

_VARIABLES = Path("variables", "variables")
# Files that describe one model, and so must not outlive it.
_MODEL_FILES = (
    "saved_model.pb", "saved_model.pbtxt", "fingerprint.pb", "keras_metadata.pb", "debug/saved_model_debug_info.pb",
    "variables/variables.index", "variables/variables.data-*",
)  # fmt: skip


class SavedModel(NamedTuple):
    meta_graph: Any
    variables: Bundle | None


def read_message(source: File, cls: Any, *, text: bool | None = None) -> Any:
    """A message of a class from `protos`. Unless `text` says which it is, the binary form is tried first."""
    from google.protobuf import message, text_format

    name = name_of(source)
    with reading(source) as file, blaming(name):
        content = file.read()
        if not content:
            raise DataError(f"{name} is empty.")
        if not text:
            try:
                return cls.FromString(content)
            except message.DecodeError:
                if text is False:
                    raise
        # A graph's text has fields that the schema leaves out. In any other message, an unknown one is a mistake.
        lenient = cls in (protos.GraphDef, protos.MetaGraphDef, protos.SavedModel)
        return text_format.Merge(content.decode("utf-8-sig"), cls(), allow_unknown_field=lenient)


def write_message(target: File, message: Any, *, text: bool = False) -> None:
    """A path is replaced atomically. Equal messages give equal bytes."""
    from google.protobuf import text_format

    content = text_format.MessageToString(message).encode() if text else message.SerializeToString(deterministic=True)
    with writing(target) as file:
        file.write(content)


def _graph_file(folder: str | os.PathLike[str]) -> Path | None:
    return next(filter(Path.is_file, (Path(folder, f"saved_model.{form}") for form in ("pb", "pbtxt"))), None)


def stored_ability(path: str | os.PathLike[str]) -> Ability:
    """Of a graph's file or a SavedModel's folder. One that is absent or damaged has nothing to lose."""
    file = _graph_file(path) if os.path.isdir(path) else path
    if file is not None and os.path.isfile(file):
        for cls in (protos.SavedModel, protos.MetaGraphDef, protos.GraphDef):
            with suppress(DataError):
                if ability := ability_of(read_message(file, cls)):
                    return ability
    return Ability.NO_GRAPH


def read_saved_model(folder: str | os.PathLike[str], tags: Collection[str] | None = None) -> SavedModel:
    """The MetaGraphDef with exactly these tags, or the only one, and the checkpoint of its variables."""
    path = _graph_file(folder)
    if path is None:
        raise DataError(f"{folder} is not a SavedModel: it has no saved_model.pb or saved_model.pbtxt.")
    graphs = read_message(path, protos.SavedModel, text=path.suffix == ".pbtxt").meta_graphs
    chosen = [graph for graph in graphs if tags is None or set(graph.meta_info_def.tags) == set(tags)]
    if len(chosen) != 1:
        wanted = "one graph" if tags is None else f"a graph with the tags {sorted(tags)}"
        raise DataError(f"{path} should have {wanted}, but has {[list(graph.meta_info_def.tags) for graph in graphs]}.")
    prefix = folder / _VARIABLES
    return SavedModel(chosen[0], Bundle(prefix) if prefix.with_suffix(".index").exists() else None)


def write_saved_model(
    folder: str | os.PathLike[str], meta_graphs: Collection[Any], variables: Mapping[str, Any], *, text: bool = False,
    keras_metadata: Any = None,
) -> None:  # fmt: skip
    """Replace the folder's model as one, unless the old one can do more than the new. Other files in it stay."""
    model = protos.SavedModel(saved_model_schema_version=1, meta_graphs=meta_graphs)
    require_no_loss(folder, stored_ability(folder), ability_of(model))
    with atomic_files(folder, _MODEL_FILES) as draft:
        write_bundle(draft / _VARIABLES, variables)
        write_message(draft / ("saved_model.pbtxt" if text else "saved_model.pb"), model, text=text)
        if keras_metadata is not None:
            write_message(draft / "keras_metadata.pb", keras_metadata)
