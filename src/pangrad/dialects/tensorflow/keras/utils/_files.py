"""Keras' cache folder."""

from __future__ import annotations

import os
import tarfile
import zipfile
from urllib.parse import urlsplit

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._kinds import PathLike
from pangrad.vision import downloads


@public
def get_file(
    fname: PathLike | None = None, origin: str | None = None, untar: bool = False, md5_hash: str | None = None,
    file_hash: str | None = None, cache_subdir: str = "datasets", hash_algorithm: str = "auto", extract: bool = False,
    archive_format: str | list[str] | None = "auto", cache_dir: PathLike | None = None,
) -> str:  # fmt: skip
    """The path of the file in the cache, which is downloaded if it isn't there."""
    if origin is None:
        raise ValueError("`get_file` needs the `origin` to download from.")
    home = cache_dir or os.environ.get("KERAS_HOME") or "~/.keras"
    folder = os.path.join(os.path.expanduser(home), cache_subdir)
    result = os.path.join(folder, fname or os.path.basename(urlsplit(origin).path))
    result = result.removesuffix(".tar.gz") if untar else result
    path = result + ".tar.gz" * untar
    if untar and os.path.exists(result):
        return result
    if not os.path.exists(path) or file_hash or md5_hash:
        algorithm = hash_algorithm if hash_algorithm != "auto" else "sha256" if len(file_hash or "") == 64 else "md5"
        algorithm = algorithm if file_hash else "md5"
        downloads.download(origin, path, file_hash or md5_hash, algorithm=algorithm)
    if untar:
        downloads.extract(path, folder)
    elif extract and archive_format:
        for kind, matches in (("tar", tarfile.is_tarfile), ("zip", zipfile.is_zipfile)):
            if (archive_format == "auto" or kind in archive_format) and matches(path):
                downloads.extract(path, folder, suffix=f".{kind}")
                break
    return result
