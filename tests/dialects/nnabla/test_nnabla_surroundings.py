"""Downloads and the GPU extensions, which no table can hold."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

from pangrad.core.device import gpu_count
from pangrad.dialects.nnabla.utils.download import download, get_data_home
from pangrad.dialects.nnabla_ext import cuda, cudnn


def test_a_download_is_kept_in_the_data_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "rows.txt").write_text("1,2")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with download(f"http://127.0.0.1:{server.server_port}/rows.txt") as file:
            assert file.read() == b"1,2"
    assert Path(get_data_home(), "rows.txt").read_text() == "1,2"


def test_the_gpu_extensions_fall_back_on_the_cpu():
    assert len(cuda.get_devices()) == cuda.get_device_count() == gpu_count()
    backends = [extension.context().backend[0] for extension in (cuda, cudnn)]
    assert backends == (["cuda:float", "cudnn:float"] if gpu_count() else ["cpu:float"] * 2)
    cuda.synchronize()
    cuda.device_synchronize("0")
    cuda.clear_memory_cache()
