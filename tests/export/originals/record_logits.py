"""Run published models in real PyTorch, and save their inputs and logits. compare_logits.py reads them.

Needs torch, torchvision and transformers, and not pangrad.
"""

import sys

import numpy as np
import torch
import torchvision
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from transformers import AutoTokenizer, GPT2LMHeadModel

TEXT = "A checkpoint is a file of numbers. It should mean the same thing to every program that reads it."

torch.manual_seed(0)
torch.set_grad_enabled(False)
recorded = {"images": torch.nn.functional.interpolate(torch.randn(2, 3, 28, 28), size=224, mode="bilinear")}
for name in ("resnet18", "resnet50"):
    model = torchvision.models.get_model(name).eval()
    model.load_state_dict(load_file(hf_hub_download(f"timm/{name}.a1_in1k", "model.safetensors")))
    recorded[name] = model(recorded["images"])

recorded["tokens"] = torch.tensor([AutoTokenizer.from_pretrained("distilbert/distilgpt2").encode(TEXT)])
recorded["gpt2"] = GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2").eval()(recorded["tokens"]).logits
np.savez(sys.argv[1], **{name: x.numpy() for name, x in recorded.items()})
