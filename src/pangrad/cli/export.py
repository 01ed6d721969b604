"""Write a trained model as an ONNX file, for ONNX Runtime and the like.

The input "images" is float32, (batch, channels, height, width), with values from 0 to 1; the run's normalization is
part of the model. The output "logits" has a column for each class. The file's metadata names the classes, and says
how to prepare an image: upright by its EXIF tag, transparent parts on white, then Pillow's ImageOps.fit with the
bilinear filter. docs/export.md has the code.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from pangrad import nn, ops
from pangrad.cli.training_options import add_run_options, command_context
from pangrad.export.onnx import DEFAULT_OPSET, to_onnx
from pangrad.train.registry import SettingError
from pangrad.train.reporting import json_line
from pangrad.train.runs import Run

_PREPARATION = (
    "Turn the image upright by its EXIF tag, put transparent parts on white, and convert it to 8-bit RGB or grey. "
    "Crop and scale it with PIL.ImageOps.fit(image, (width, height), BILINEAR), and divide by 255."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser)
    parser.add_argument("target", type=Path, metavar="FILE", help="the file to write, which ends in .onnx")
    parser.add_argument("--opset", type=int, default=DEFAULT_OPSET, metavar="N", help="(default: %(default)s)")


class _Classifier(nn.Module):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self.model, preprocessing = run.model, run.record.preprocessing
        for name in ("mean", "std"):
            self.register_buffer(name, ops.reshape(ops.asarray(getattr(preprocessing, name)), (-1, 1, 1)))

    def forward(self, images: Any) -> Any:
        return self.model((images - self.mean) / self.std)


def main(options: argparse.Namespace) -> None:
    if options.target.suffix.lower() != ".onnx":
        raise SettingError(f"{options.target} must end in .onnx. For the weights alone, use `pangrad convert`.")
    with command_context(options):
        run = Run(options.run, best=options.best)
        shape = run.record.preprocessing.input_shape
        to_onnx(
            _Classifier(run),
            ops.zeros((1, *shape)),
            options.target,
            input_names=["images"],
            output_names=["logits"],
            opset=options.opset,
            metadata={"classes": json.dumps(run.classes), "preprocessing": _PREPARATION},
        )
    if options.json:
        print(json_line({"file": str(options.target), "input_shape": list(shape), "classes": run.classes}), end="")
    else:
        sizes = ", ".join(map(str, shape))
        print(f"Wrote {options.target}: images (batch, {sizes}) from 0 to 1 -> logits (batch, {len(run.classes)}).")
        print(_PREPARATION)
