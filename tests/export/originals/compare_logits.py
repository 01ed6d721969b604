"""Run the same published models in pangrad, and hold their logits against those that record_logits.py saved."""

import runpy
import sys
from pathlib import Path

import pangrad
from pangrad.vision import models

TOLERANCE = 1e-3

recorded = pangrad.load(sys.argv[1])
load_gpt2 = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "gpt2.py"))["load"]
cases = {
    "resnet18": (models.resnet18(weights="timm/resnet18.a1_in1k"), "images"),
    "resnet50": (models.resnet50(weights="timm/resnet50.a1_in1k"), "images"),
    "gpt2": (load_gpt2("distilbert/distilgpt2"), "tokens"),
}
gaps = []
for name, (model, inputs) in cases.items():
    with pangrad.no_grad():
        gaps.append(float(pangrad.max(abs(model.eval()(recorded[inputs]) - recorded[name]))))
    print(f"{name}: logits up to {float(pangrad.max(abs(recorded[name]))):.1f} differ by at most {gaps[-1]:.1e}")
sys.exit(not all(gap <= TOLERANCE for gap in gaps))
