"""The files of a published model: from a folder, or by name from the Hugging Face Hub, through its own client."""

from __future__ import annotations

import os
import re
from importlib.util import find_spec
from pathlib import Path

from pangrad.core.errors import DataError, UnsupportedError

WEIGHTS = "model.safetensors"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def locate(source: str | os.PathLike[str], name: str) -> Path:
    """The file `name` of a model. `source` is a folder, or else a name on the Hub such as "timm/resnet18.a1_in1k".

    The Hub's client keeps what it downloads, and goes by its own settings, such as HF_HOME and HF_HUB_OFFLINE.
    """
    if Path(source).is_dir():
        if not (path := Path(source, name)).is_file():
            raise DataError(f"The folder {source} has no {name}.")
        return path
    if not isinstance(source, str) or not _HUB_NAME.fullmatch(source):
        raise DataError(f"{source} is neither a folder nor the name of a model on the Hub, which is OWNER/MODEL.")
    if find_spec("huggingface_hub") is None:
        raise UnsupportedError(
            f"{source} is not a folder. To download it from the Hugging Face Hub: pip install 'pangrad[pretrained]'."
        )
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, name, library_name="pangrad"))
    except Exception as error:  # its HTTP library, whose errors it lets through, differs between its versions
        cause = " ".join(str(error).split())
        raise DataError(f"{source} is not a folder, and the Hub didn't give its {name}: {cause}") from error


def locate_weights(source: str | os.PathLike[str]) -> Path:
    """`source` itself if it is a file."""
    return Path(source) if Path(source).is_file() else locate(source, WEIGHTS)
