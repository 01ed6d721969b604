"""What the readers of text share."""

from __future__ import annotations

import gzip
import tarfile
from collections import Counter
from pathlib import Path
from typing import TypeAlias

from pangrad.core.errors import DataError
from pangrad.formats.files import blaming

Word: TypeAlias = bytes | str  # as in Paddle, only markers such as "<unk>" are text


def lines_in(archive: Path, member: str) -> list[bytes]:
    """Those of one file in a tar archive, whose names may start with "./"."""
    with blaming(str(archive)), tarfile.open(archive) as files:
        for found in files:
            if found.name.removeprefix("./") == member and (file := files.extractfile(found)):
                content = gzip.decompress(file.read()) if member.endswith(".gz") else file.read()
                return content.removeprefix(b"\xef\xbb\xbf").splitlines()
    raise DataError(f"{archive} lacks {member}.")


def vocabulary(counts: Counter[Word], cutoff: int) -> dict[Word, int]:
    """Ids for the words that are used more than `cutoff` times, the commonest first, and last for "<unk>"."""
    common = [word for word, count in counts.items() if count > cutoff]
    common.sort(key=lambda word: (-counts[word], word if isinstance(word, bytes) else word.encode()))
    return {word: place for place, word in enumerate([*common, "<unk>"])}
