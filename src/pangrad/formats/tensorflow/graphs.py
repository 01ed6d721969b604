"""Files that hold one message, binary or as text: GraphDef (.pb, .pbtxt), MetaGraphDef (.meta) and SavedModel."""

from __future__ import annotations

import itertools
import os
import re
import shutil
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pangrad.core.errors import DataError
from pangrad.formats.files import File, blaming, name_of, reading, writing
from pangrad.formats.folders import atomic_files
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.bundles import Bundle, write_bundle
from pangrad.formats.tensorflow.tensors import shape_of, type_name

if TYPE_CHECKING:
    from pangrad.core.shapes import PartialShape

__all__ = [
    "UNWRITTEN",
    "SavedModel",
    "asset_name",
    "asset_paths",
    "ends_of",
    "looks_like_graph",
    "placeholder_shape",
    "read_any_graph",
    "read_served_model",
    "summary",
    "read_message",
    "read_saved_model",
    "write_message",
    "write_saved_model",
]

UNWRITTEN = "_unwritten"  # the attribute of a placeholder that stands for a node which pangrad couldn't write
_LAST_WITHOUT_SCALARS = 21  # up to this version of a graph, a placeholder's empty shape means an unknown one
_TEXT_START = re.compile(rb"(\xef\xbb\xbf)?(\s|#.*\n)*(node|meta_info_def|graph_def):? *\{")
_LENGTH = rb"[\x80-\xff]{0,4}[\x00-\x7f]"
_GRAPH_START = re.compile(rb"\n%b\n%b[\w./>-]+\x12[\x02-\x40][A-Z]\w+[\x1a\x22\x2a\x32\n]" % (_LENGTH, _LENGTH))
_META_GRAPH_START = re.compile(rb"\n%b(\x12%b\n|[\x22\x2a][\x01-\x20][\w.]+[\x12\x22\x2a\x32])" % (_LENGTH, _LENGTH))
_NO_RESULT = re.compile(
    "Const|Placeholder|NoOp|Assign|Var|Save|Restore|Assert|Apply|Resource|Initialize|LookupTableImport"
)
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


def placeholder_shape(node: Any, graph_def: Any) -> PartialShape | None:
    shape = shape_of(node.attr["shape"].shape) if "shape" in node.attr else None
    return None if shape == () and graph_def.versions.producer <= _LAST_WITHOUT_SCALARS else shape


def asset_name(assets: dict[str, str], path: str) -> str:
    """Note a file that a SavedModel is to hold, and give its name there, which no other file has."""
    names = itertools.chain([os.path.basename(path)], (f"{n}_{os.path.basename(path)}" for n in itertools.count(1)))
    return next(name for name in names if assets.setdefault(name, path) == path)


def asset_paths(meta_graph: Any, folder: str) -> list[tuple[str, str]]:
    """The name of each tensor that holds an asset's path, and that path. None leads out of the folder."""
    assets = list(meta_graph.asset_file_def)
    if not assets and "saved_model_assets" in meta_graph.collection_def:
        with blaming(folder):
            packed = meta_graph.collection_def["saved_model_assets"].any_list.value
            assets = [protos.AssetFileDef.FromString(each.value) for each in packed]
    return [(x.tensor_info.name, os.path.join(folder, "assets", os.path.basename(x.filename))) for x in assets]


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


def read_served_model(folder: str) -> SavedModel:
    """The only graph, or else the one for serving."""
    try:
        return read_saved_model(folder)
    except DataError:
        return read_saved_model(folder, ["serve"])


def looks_like_graph(start: bytes) -> bool:
    """Whether a file that starts so is a GraphDef, whose first node has a name and an op, or a MetaGraphDef."""
    return any(pattern.match(start) for pattern in (_TEXT_START, _META_GRAPH_START, _GRAPH_START))


def read_any_graph(path: str) -> Any:
    """A MetaGraphDef, which for a GraphDef's file holds only that."""
    with open(path, "rb") as file:
        start = file.read(4096)
    if _META_GRAPH_START.match(start) or re.match(rb"(\xef\xbb\xbf)?\s*(meta_info_def|graph_def)\b", start):
        return read_message(path, protos.MetaGraphDef)
    return protos.MetaGraphDef(graph_def=read_message(path, protos.GraphDef))


def ends_of(graph_def: Any) -> tuple[dict[str, Any], list[str]]:
    """The placeholders by their names, and the names of the nodes that give results which no other uses."""
    used = {each.lstrip("^").partition(":")[0] for node in graph_def.node for each in node.input}
    fed = {node.name: node for node in graph_def.node if node.op == "Placeholder" and UNWRITTEN not in node.attr}
    last = [node.name for node in graph_def.node if node.name not in used and not _NO_RESULT.match(node.op)]
    return fed, last


def summary(meta_graph: Any) -> dict[str, Any]:
    """The signatures, with a type and a shape for each tensor, and the number of nodes with each op."""

    def described(dtype: int, shape: Any) -> dict[str, object]:
        return {"dtype": type_name(dtype).removeprefix("DT_").lower(), "shape": shape}

    graph_def, signatures = meta_graph.graph_def, {}
    for key, signature in sorted(meta_graph.signature_def.items()):
        if not key.startswith("__"):
            signatures[key] = {
                side: {name: described(x.dtype, shape_of(x.tensor_shape)) for name, x in sorted(infos.items())}
                for side, infos in (("inputs", signature.inputs), ("outputs", signature.outputs))
            }
    if not signatures:
        fed, last = ends_of(graph_def)
        inputs = {name: described(x.attr["dtype"].type, placeholder_shape(x, graph_def)) for name, x in fed.items()}
        signatures["graph"] = {"inputs": inputs, "outputs": {name: {} for name in last}}
    nodes = [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]
    return {"signatures": signatures, "ops": dict(Counter(node.op for node in nodes).most_common())}


def write_saved_model(
    folder: str | os.PathLike[str], meta_graphs: Collection[Any], variables: Mapping[str, object], *,
    text: bool = False, keras_metadata: Any = None, assets: Mapping[str, str] | None = None,
) -> None:  # fmt: skip
    """Replace the folder's model as one. Other files in it stay. `assets` has the paths of files to copy, by name."""
    model = protos.SavedModel(saved_model_schema_version=1, meta_graphs=meta_graphs)
    with atomic_files(folder, _MODEL_FILES) as draft:
        write_bundle(draft / _VARIABLES, variables)
        write_message(draft / ("saved_model.pbtxt" if text else "saved_model.pb"), model, text=text)
        for name, source in (assets or {}).items():
            (draft / "assets").mkdir(exist_ok=True)
            shutil.copyfile(source, draft / "assets" / name)
        if keras_metadata is not None:
            write_message(draft / "keras_metadata.pb", keras_metadata)
