"""Write a trained model as an ONNX file, for ONNX Runtime and the like.

The input "images" is float32, (batch, channels, height, width), with values from 0 to 1; the run's normalization is
part of the model. The output "logits" has a column for each class. The file's metadata names the classes, and says
how to prepare an image: upright by its EXIF tag, transparent parts on white, then Pillow's ImageOps.fit with the
bilinear filter. docs/guides/serve.md has the code.

In place of a run, RUN may be a TensorFlow SavedModel, a frozen graph, or a Keras .keras or .h5 file. The inputs and
outputs then keep their names, and the sizes that the model leaves open stay free.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from pangrad import nn, ops
from pangrad.cli.training_options import add_run_options, command_context
from pangrad.core.tensor import BaseTensor
from pangrad.export.onnx import DEFAULT_OPSET, to_onnx
from pangrad.formats.weights.tensorflow import is_saved_model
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
    group = parser.add_argument_group("for TensorFlow's files")
    group.add_argument(
        "--signature", metavar="NAME", help="of a SavedModel (default: serving_default, or the only one)"
    )
    group.add_argument("--input", action="append", metavar="NAME[=SIZES]", help="a tensor to feed, as x=?,224,224,3")
    group.add_argument("--output", action="append", metavar="NAME", help="a tensor of a frozen graph to give")


def _export_tensorflow(options: argparse.Namespace) -> None:
    from pangrad.dialects.tensorflow._to_onnx import convert  # a run needs no dialect

    if options.best:
        raise SettingError("--best is for a run of `pangrad train`.")
    chosen = options.signature, options.input or [], options.output or []
    inputs, outputs = convert(options.run, options.target, *chosen, opset=options.opset)
    if options.json:
        print(json_line({"file": str(options.target), "inputs": inputs, "outputs": outputs}), end="")
    else:
        print(f"Wrote {options.target}: {', '.join(inputs)} -> {', '.join(outputs)}.")


class _Classifier(nn.Module):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self.model, preprocessing = run.model, run.record.preprocessing
        for name in ("mean", "std"):
            self.register_buffer(name, ops.reshape(ops.asarray(getattr(preprocessing, name)), (-1, 1, 1)))

    def forward(self, images: BaseTensor) -> BaseTensor:
        return self.model((images - self.mean) / self.std)


def main(options: argparse.Namespace) -> None:
    if options.target.suffix.lower() != ".onnx":
        raise SettingError(f"{options.target} must end in .onnx. For the weights alone, use `pangrad convert`.")
    if is_saved_model(options.run) or Path(options.run).suffix.lower() in (".pb", ".pbtxt", ".keras", ".h5", ".hdf5"):
        return _export_tensorflow(options)
    if options.signature or options.input or options.output:
        raise SettingError("--signature, --input and --output are for TensorFlow's files.")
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
