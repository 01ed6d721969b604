"""Messages from a worker. On Linux, large ones travel in a memory file, so that neither side waits for the other."""

from __future__ import annotations

import os
import pickle
from multiprocessing import reduction
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

_SMALL_BYTES = 1 << 16  # fits a socket's buffer
_HAS_MEMORY_FILES = hasattr(os, "memfd_create")  # not all builds of Python for Linux do, such as conda's


def pack(value: object) -> list[memoryview]:
    """A pickle, followed by the arrays that it refers to, uncopied."""
    arrays: list[pickle.PickleBuffer] = []

    def set_aside(buffer: pickle.PickleBuffer) -> bool:
        small = buffer.raw().nbytes < _SMALL_BYTES
        if not small:
            arrays.append(buffer)
        return small

    body = pickle.dumps(value, 5, buffer_callback=set_aside if _HAS_MEMORY_FILES else None)
    return [memoryview(body), *(array.raw() for array in arrays)]


def send(connection: Connection, parts: list[memoryview]) -> None:
    sizes = [part.nbytes for part in parts]
    if not _HAS_MEMORY_FILES or sum(sizes) < _SMALL_BYTES:
        connection.send(bytes(parts[0]))
        return
    with open(os.memfd_create("pangrad-batch"), "wb") as file:
        file.writelines(parts)
        file.flush()
        connection.send(sizes)
        reduction.send_handle(connection, file.fileno(), os.getppid())


def receive(connection: Connection) -> Any:
    try:
        header = connection.recv()
    except OSError as error:  # the sender died in the middle of a message
        raise EOFError from error
    if isinstance(header, bytes):
        return pickle.loads(header)
    body, *arrays = parts = [np.empty(size, np.uint8) for size in header]
    with open(reduction.recv_handle(connection), "rb") as file:
        file.seek(0)
        for part in parts:
            file.readinto(part.data)
    return pickle.loads(body.data, buffers=arrays)
