"""Published models from a folder and from a loopback stand-in for the Hub."""

import json
import os
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

import pangrad
from pangrad import pretrained
from pangrad.dialects import torchvision
from pangrad.formats import hub
from pangrad.vision import models

GPT2 = Path(__file__).parents[2] / "examples" / "gpt2.py"
FROM_THE_HUB = """
import pangrad
print(pangrad.pretrained.weights("someone/tiny")["w"].tolist())
try:
    pangrad.pretrained.weights("someone/absent")
except pangrad.DataError as error:
    print(error)
"""


def test_download_by_name(tmp_path):
    pangrad.save({"w": np.arange(3)}, tmp_path / "served.safetensors")
    content = (tmp_path / "served.safetensors").read_bytes()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            found = self.path == "/someone/tiny/resolve/main/model.safetensors"
            self.send_response(200 if found else 404)
            headers = {"X-Repo-Commit": "a" * 40, "ETag": '"b"'} if found else {"X-Error-Code": "RepoNotFound"}
            for name, value in (headers | {"Content-Length": len(content) * found}).items():
                self.send_header(name, str(value))
            self.end_headers()
            return found

        def do_GET(self):
            self.wfile.write(content * self.do_HEAD())

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        # The client reads its settings when it is imported, hence a process of its own.
        environment = {key: x for key, x in os.environ.items() if not key.startswith("HF_")}
        environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "cache")}
        environment |= {"HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "127.0.0.1"}
        done = subprocess.run([sys.executable, "-c", FROM_THE_HUB], env=environment, capture_output=True, text=True)
        server.shutdown()
    assert done.stdout.startswith("[0, 1, 2]\nsomeone/absent is not a folder, and the Hub didn't give its model"), done


def test_bad_sources(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    with pytest.raises(pangrad.DataError, match=r"has no model\.safetensors"):
        pretrained.weights(tmp_path)
    for source in ("resnet18", "./typo/folder", "a/b/c", Path("a/b")):
        with pytest.raises(pangrad.DataError, match="neither a folder nor"):
            pretrained.weights(source)
    with pytest.raises(pangrad.UnsupportedError, match=r"pangrad\[pretrained\]"):
        pretrained.weights("someone/tiny")


def test_a_models_weights_from_a_folder(tmp_path):
    saved = models.squeezenet1_1().state_dict()
    pangrad.save(saved, tmp_path / "model.safetensors")
    for model in (models.squeezenet1_1(weights=tmp_path), torchvision.models.squeezenet1_1(weights=str(tmp_path))):
        for name, x in model.state_dict().items():
            np.testing.assert_array_equal(x.numpy(), saved[name].numpy())


def test_gpt2_example(tmp_path, monkeypatch, capsys):
    """With blocks that add nothing, each place's embedding picks the word that follows it."""
    words = ["one", "two", "three", "four", "end", "unknown"]
    config = {"n_embd": 6, "n_head": 2, "n_layer": 1, "n_positions": 6, "vocab_size": 6, "eos_token_id": 4}
    config["layer_norm_epsilon"] = 1e-5
    state = runpy.run_path(str(GPT2))["GPT2"](config).state_dict()
    state |= {"wte.weight": pangrad.eye(6), "wpe.weight": 9 * pangrad.eye(6, k=1), "h.0.attn.bias": pangrad.ones(1)}
    pangrad.save({f"transformer.{name}": x for name, x in state.items()}, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(config))
    vocabulary = {"type": "WordLevel", "vocab": {word: at for at, word in enumerate(words)}, "unk_token": "unknown"}
    tokenizer = {"version": "1.0", "added_tokens": [], "model": vocabulary, "pre_tokenizer": {"type": "Whitespace"}}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))

    monkeypatch.setattr(sys, "argv", ["gpt2.py", "one two", "--model", str(tmp_path), "--top", "1"])
    runpy.run_path(str(GPT2), run_name="__main__")
    assert capsys.readouterr().out == "one two three four\n"
