"""Run many of transformers' architectures, shrunk: forward, backward, saved and loaded. Too slow for CI.

    PYTHON_WITH_PYTORCH sweep.py record results.json [NAME ...]
    PYTHON_WITH_STAND_INS sweep.py check results.json [NAME ...]

An architecture counts if PyTorch runs it on the guessed sizes and inputs.
"""

import contextlib
import inspect
import json
import signal
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import numpy as np
import torch
import transformers
from transformers.models.auto import modeling_auto

SIZES = {
    32: "hidden_size d_model n_embd dim embed_dim emb_dim embedding_size projection_dim intermediate_size ffn_dim d_ff "
    "encoder_ffn_dim decoder_ffn_dim moe_intermediate_size shared_expert_intermediate_size ffn_hidden_size d_inner "
    "hidden_dim image_size word_embed_proj_dim kv_lora_rank q_lora_rank",
    16: "head_dim d_kv d_head v_head_dim",
    8: "qk_rope_head_dim qk_nope_head_dim patch_size num_local_experts num_experts n_routed_experts rotary_dim",
    2: "num_attention_heads num_key_value_heads n_head n_heads num_heads encoder_attention_heads num_experts_per_tok "
    "decoder_attention_heads num_hidden_layers n_layer n_layers num_layers encoder_layers decoder_layers "
    "num_decoder_layers",
    1: "n_group topk_group first_k_dense_replace",
    99: "vocab_size",
}
SMALL = {name: size for size, names in SIZES.items() for name in names.split()}
SHALLOW = {name: size for name, size in SMALL.items() if "layer" in name or name == "vocab_size"}
# The first of these that PyTorch can run is recorded.
VARIANTS = [
    SMALL,
    SMALL | {"head_dim": 8, "mamba_n_heads": 4, "mamba_d_head": 16, "num_heads": 8, "n_groups": 1, "mamba_chunk_size": 4},
    {name: size for name, size in SMALL.items() if name not in ("image_size", "patch_size")},
    SHALLOW,
]
MOST_PARAMETERS, SECONDS = 45e6, 20


def shrunk(config, sizes):
    for name, value in list(vars(config).items()):
        if isinstance(value, transformers.PreTrainedConfig):
            shrunk(value, sizes)
        elif name in sizes and type(value) is int:
            setattr(config, name, min(value, sizes[name]))
        elif name.endswith("token_id") and type(value) is int:
            setattr(config, name, min(value, 98))
        elif name.endswith("layer_types") and value:
            setattr(config, name, [value[0], value[-1]])
        elif name in ("depths", "hidden_sizes") and isinstance(value, list | tuple) and sizes is not SHALLOW:
            setattr(config, name, [1 if name == "depths" else 16 * (place + 1) for place in range(len(value))])
    return config


def inputs_for(model):
    taken, config, given = inspect.signature(model.forward).parameters, model.config, {}
    main = model.main_input_name
    if main == "input_ids" or ("input_ids" in taken and "return_loss" in taken):
        given = {"input_ids": torch.randint(3, 20, (2, 8)), "attention_mask": torch.ones(2, 8).long()}
        given["attention_mask"][0, -2:] = 0
    if main == "pixel_values" or ("pixel_values" in taken and "return_loss" in taken):
        size = getattr(getattr(config, "vision_config", config), "image_size", 64)
        given["pixel_values"] = torch.randn(2, 3, *((size, size) if type(size) is int else size))
    if main == "input_values":
        given[main] = torch.randn(2, 6000)
    if main == "input_features":
        given[main] = torch.randn(2, 40, getattr(config, "num_mel_bins", 80))
    if "decoder_input_ids" in taken:
        given["decoder_input_ids"] = torch.randint(3, 20, (2, 4))
    return given


def summary(tensors):
    """The size of the values, and a sum that depends on where each lies."""
    values = np.concatenate([x.detach().double().numpy().ravel() for x in tensors])
    values = values[:: 1 + values.size // 6_000_000]
    return [float(np.linalg.norm(values)), float(values @ np.cos(np.arange(values.size)))]


def run(name, variant):
    signal.alarm(SECONDS)
    config = shrunk(transformers.AutoConfig.for_model(name), VARIANTS[variant])
    writes = name in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and not config.is_encoder_decoder
    build = (transformers.AutoModelForCausalLM if writes else transformers.AutoModel).from_config
    with torch.device("meta"):
        assert build(config).num_parameters() < MOST_PARAMETERS, "too large"
    transformers.set_seed(0)
    model = build(config)
    given, found = inputs_for(model), {"weights": summary(model.parameters())}
    outputs = [x for x in model.train()(**given).values() if torch.is_tensor(x) and x.requires_grad]
    sum((x * torch.arange(x.numel()).cos().view(x.shape)).sum() for x in outputs).backward()
    found["outputs"] = summary(outputs)
    found["gradients"] = summary(x.grad for x in model.parameters() if x.grad is not None)
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        found["loaded"] = summary(type(model).from_pretrained(folder).parameters())
    if writes:
        options = {"max_new_tokens": 3, "output_logits": True, "return_dict_in_generate": True}
        found["generated"] = summary(model.eval().generate(given["input_ids"][1:], **options).logits)
    return found


def record(name):
    for variant in range(len(VARIANTS) - 1):
        with contextlib.suppress(Exception):
            return variant, run(name, variant)
    return variant + 1, run(name, variant + 1)


def check(name, variant, wanted):
    found = run(name, variant)
    for part, sums in wanted.items():
        assert np.allclose(found[part], sums, 0, 2e-3 * sums[0]), f"{part}: {found[part]}, not {sums}"


def main(action, path, *names):
    warnings.simplefilter("ignore")
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity(50)
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("too slow"))
    recorded, failed = json.loads(Path(path).read_text()) if action == "check" else {}, 0
    names = names or list(recorded or modeling_auto.MODEL_MAPPING_NAMES)
    for name in names:
        try:
            if action == "record":
                recorded[name] = record(name)
            else:
                check(name, *recorded[name])
        except (Exception, SystemExit) as error:
            failed += 1
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" in frame.filename]
            print(name, repr(error)[:200], "at", frames[-1].line if frames else "", flush=True)
        finally:
            signal.alarm(0)
    if action == "record":
        Path(path).write_text(json.dumps(recorded))
    print(f"{len(names) - failed} of {len(names)} ran")


if __name__ == "__main__":
    main(*sys.argv[1:])
