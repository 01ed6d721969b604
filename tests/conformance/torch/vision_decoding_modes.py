"""decode_image on GIFs, 16-bit colour, CMYK, WebP and every EXIF orientation."""
import io
import struct
import zlib

import numpy as np
import torch
from PIL import Image
from torchvision.io import decode_image

random = np.random.default_rng(0)
picture = Image.fromarray(random.integers(0, 256, (2, 3, 3), dtype=np.uint8))


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def deep_png(channels, colour_type):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    row = b"\0" + random.integers(0, 65536, (2, channels)).astype(">u2").tobytes()
    header = struct.pack(">IIBBBBB", 2, 1, 16, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(row)) + chunk(b"IEND", b"")


def show(content, *arguments):
    image = decode_image(torch.tensor(list(content), dtype=torch.uint8), *arguments)
    print(image.dtype, image.tolist())


show(encoded(picture, "GIF"), "GRAY")
show(encoded(picture.quantize(4), "GIF", transparency=2))
show(encoded(picture, "GIF", save_all=True, append_images=[picture.rotate(180)]))
for channels, colour_type in ((1, 0), (2, 4), (3, 2), (4, 6)):
    content = deep_png(channels, colour_type)
    for mode in ("UNCHANGED", "RGB", "RGB_ALPHA"):
        show(content, mode)
show(encoded(Image.new("CMYK", (1, 1), (10, 90, 200, 30)), "JPEG", quality=100))
show(encoded(picture, "WEBP", lossless=True), "GRAY")
for orientation in range(1, 9):
    exif = Image.Exif()
    exif[0x0112] = orientation
    show(encoded(picture.convert("L"), "PNG", exif=exif), "UNCHANGED", True)
