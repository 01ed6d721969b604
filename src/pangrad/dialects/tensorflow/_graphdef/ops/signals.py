"""Fourier transforms, and the ops on pictures and boxes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Wire
from pangrad.dialects.tensorflow._graphdef.ops.windows import write_resize
from pangrad.dialects.tensorflow._graphdef.table import Rule, both, by_position, read_only, writes

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given
    from pangrad.dialects.tensorflow._graphdef.writing import Writer

_TRANSFORMS: dict[str, Rule] = {
    "FFT": tf.signal.fft, "FFT2D": tf.signal.fft2d, "FFT3D": tf.signal.fft3d, "IFFT": tf.signal.ifft,
    "IFFT2D": tf.signal.ifft2d, "IFFT3D": tf.signal.ifft3d, "RFFT": tf.signal.rfft, "RFFT2D": tf.signal.rfft2d,
    "RFFT3D": tf.signal.rfft3d, "IRFFT": tf.signal.irfft, "IRFFT2D": tf.signal.irfft2d, "IRFFT3D": tf.signal.irfft3d,
}  # fmt: skip
read_only({kind: by_position(function) for kind, function in _TRANSFORMS.items()})


def _named(stem: str, rank: int, inverse: bool) -> str:
    return "I" * inverse + stem + f"{rank}D" * (rank > 1)


writes("FFT")(lambda out, x, rank, inverse: out.op(_named("FFT", rank, inverse), x))


@writes("RFFT")
def _of_reals(out: Writer, x: Wire, rank: int, lengths: Given, inverse: bool) -> Wire:
    """TensorFlow's op cuts its input to the lengths, but doesn't pad it."""
    sizes, result = out.subscript(out.shape(x), slice(-rank, None)), out.operation.outputs[0].dtype
    ones = [0] * (rank - 1) + [1]
    if lengths is None:
        lengths = sizes + (sizes - 2) * ones if inverse else sizes
    else:
        lengths = out.tensor(lengths, tf.int32)
        needed = out.where([bool(each) for each in ones], lengths // 2 + 1, lengths) if inverse else lengths
        after = out.op("Pad", out.op("Maximum", needed - sizes, 0), [[out.op("Rank", x) - rank, 0]])
        x = out.op("Pad", x, out.op("Pack", [out.op("ZerosLike", after), after], axis=1))
    return out.op(_named("RFFT", rank, inverse), x, lengths, **{"Treal" if inverse else "Tcomplex": result})


@writes("frame")
def _frames(out: Builder, x: Wire, length: Given, step: Given, pad_end: bool, value: Given, axis: int) -> Wire:
    axis %= x.rank
    size, length, step = (out.tensor(each, tf.int32) for each in (out.size(x, axis), length, step))
    count = -(-size // step) if pad_end else out.op("Maximum", (size - length) // step + 1, 0)
    if pad_end:
        x = out.op("PadV2", x, [[0, length if each == axis else 0] for each in range(x.rank)], value)
    starts = out.op("ExpandDims", out.op("Range", 0, count, 1) * step, 1)
    return out.op("GatherV2", x, starts + out.op("Range", 0, length, 1), axis)


both("RGBToHSV", tf.image.rgb_to_hsv, 1)
both("HSVToRGB", tf.image.hsv_to_rgb, 1)
both("CropAndResize", tf.image.crop_and_resize, 4, method="method", extrapolation_value="extrapolation_value")
both(
    "ExtractImagePatches",
    tf.image.extract_patches,
    1,
    ksizes="sizes",
    strides="strides",
    rates="rates",
    padding="padding",
)
both("NonMaxSuppressionV3", tf.image.non_max_suppression, 5)
read_only(
    {
        "NonMaxSuppressionV2": by_position(tf.image.non_max_suppression),
        "AdjustContrastv2": by_position(tf.image.adjust_contrast),
        "AdjustHue": by_position(tf.image.adjust_hue),
        "AdjustSaturation": by_position(tf.image.adjust_saturation),
    }
)
writes("flip")(lambda out, images, axis: out.op("ReverseV2", images, [axis]))


@writes("central_crop")
def _central_crop(out: Builder, images: Wire, fraction: Given) -> Wire:
    cuts = []
    for axis in (-3, -2):
        size = out.tensor(out.size(images, axis), tf.int32)
        whole = out.cast(size, tf.float64)
        margin = out.cast((whole - whole * out.tensor(fraction, tf.float64)) / 2, tf.int32)
        cuts.append(slice(margin, size - margin))
    return out.subscript(images, ..., *cuts, slice(None))


@writes("pad_to_bounding_box")
def _pad_to_box(out: Builder, images: Wire, top: Given, left: Given, height: Given, width: Given) -> Wire:
    spans = ((top, height, -3), (left, width, -2))
    widths = [[start, out.tensor(wanted, tf.int32) - out.size(images, axis) - start] for start, wanted, axis in spans]
    return out.op("Pad", images, [*[[0, 0]] * (images.rank - 3), *widths, [0, 0]])


@writes("resize_with_pad")
def _fitted(
    out: Builder, images: Wire, height: Given, width: Given, method: str, antialias: bool, coordinates: str
) -> Wire:
    sides = out.cast(out.subscript(out.shape(images), slice(-3, -1)), tf.float32)
    frame = out.tensor([out.tensor(x, tf.float32) for x in (height, width)])
    fitted = sides / out.op("Max", sides / frame, 0)
    small = write_resize(out, images, out.cast(fitted, tf.int32), method, False, antialias, coordinates)
    if small is NotImplemented:
        return small
    small.shape = (None,) * images.rank
    top, left = out.op("Unpack", out.cast(out.op("Maximum", (frame - fitted) / 2, 0), tf.int32), num=2)
    return _pad_to_box(out, small, top, left, height, width)


@writes("resize_with_crop_or_pad")
def _crop_or_pad(out: Builder, images: Wire, height: Given, width: Given) -> Wire:
    cuts, widths = [], []
    for axis, wanted in ((-3, height), (-2, width)):
        wanted = out.tensor(wanted, tf.int32)
        surplus = out.tensor(out.size(images, axis), tf.int32) - wanted
        start, missing = out.op("Maximum", surplus // 2, 0), out.op("Maximum", -surplus, 0)
        cuts.append(slice(start, start + wanted))
        widths.append([missing // 2, missing - missing // 2])
    kept = out.subscript(images, ..., *cuts, slice(None))
    return out.op("Pad", kept, [*[[0, 0]] * (images.rank - 3), *widths, [0, 0]])
