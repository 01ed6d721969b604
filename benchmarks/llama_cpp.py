"""The time that llama.cpp takes for a token of GPT-2, to set beside that of quantized.py.

    python benchmarks/llama_cpp.py FOLDER

FOLDER holds llama.cpp's programs. It needs the package gguf.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np

import pangrad
from pangrad import pretrained

MODEL = "openai-community/gpt2"
FORMS = {"float32": "F32", "bfloat16": "BF16", "8-bit": "Q8_0"}


def write_model(path):
    config = json.loads(pretrained.locate(MODEL, "config.json").read_text())
    writer = gguf.GGUFWriter(path, "gpt2")
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(config["n_ctx"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_tokenizer_model("no_vocab")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config["n_layer"])
    for name, tensor in pretrained.weights(MODEL).items():
        if not name.endswith(".attn.bias"):  # the causal mask
            values = tensor.numpy().T if name.startswith("h.") else tensor.numpy()
            writer.add_tensor(names.get_name(name, (".weight", ".bias")), np.ascontiguousarray(values))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def run(program, *arguments):
    return subprocess.run([Path(sys.argv[1], program), *map(str, arguments)], capture_output=True, check=True).stdout


with tempfile.TemporaryDirectory() as folder:
    whole, converted = Path(folder, "whole.gguf"), Path(folder, "converted.gguf")
    write_model(whole)
    for form, kind in FORMS.items():
        run("llama-quantize", "--pure", whole, converted, kind)
        report = run("llama-bench", "-m", converted, "-p", 0, "-n", 64, "-t", pangrad.get_num_threads(), "-o", "json")
        print(f"{form:9} {1e3 / json.loads(report)[0]['avg_ts']:5.1f} ms a token")
