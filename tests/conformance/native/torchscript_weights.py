"""BLOB is a scripted Linear(2, 1) with weights [3, 4]. Its tensors are readable."""
import base64
import lzma
import pathlib
import tempfile

import pangrad

BLOB = (
    "/Td6WFoAAATm1rRGAgAhARYAAAB0L+Wj4AaNAu5dACgSvGAol9VpB0/BLjdNiGA4Jr+7xLBO0gPqCbFTISHDD2tNKbnf8blZMOga9mNg8jQvcS"
    "ZbPH+mcWFG/VPBWkNmXMIZjm6Lp3ypB55AjwcwUT8EurN0drqp3jungei/Dx+hb1zDrjF6Ospp0Mz1yt3A3m4BIKssVhU+BL8NE2almkdyjjkD"
    "Lua0cyyDZKRks0q2egsNHYI7aWYfR2UsLWzMAlDTg+9Nk3V4o+k3TCtnzU3dRrESgVPZinODh4NIuPlSIR6Eyo/ZdGibdkwIxPJMVrLAcQfY0N"
    "HUGEz+ySwDl7IVT1Ah+aJKbSwxOez9JLkKgB8MYtldVurCDdzyGvIhxrv7LKqfIhLAkCueU9Ka8QIaAg7XHFNyU8zneamtyiN4deV5U3nvZmBt"
    "baVV1uPygBDkRkookoiaaf8onU+VMTLIz4tfmDuIlSSTi+9IgfUv6NHyKtsyjxGRIoitpaPf9Pr5Wj6mRjUSTcLDXC0zra3zUN+x/9yzIhqvMf"
    "B/NvowoiTlCt1AXV5JZzhZeEUizm3uKPPmwnmoupDm8YbHqTVKrr1o3uAKWeL0vULgqkY764Ty0DLS0bIekevxInz4VyLEOMOw24sRmjRE25Dx"
    "SmVR287nG8ztWqY9qBrIZ6XKfLpS2MleXKbkJPDoW7bjoZrZ64lHziSUh1hmZ6T16ABphMS7xZZWXmLT1Yo+pfuYBWLV1+B3/19HdpEiScjgv/"
    "VDamvmzZoCeO+Itnv1ueg0FhsL1Mam8o4bb0B3YxrQMgOl8LsKJroQE6Wgx8YMovE4lYQC8t0o2vLhkR926DgJU2+jqBRuYN2IXFNrRprHEzHF"
    "9Hi5Sbk1uAjZCkJqEbyS/khqtPHP7N4FW6rLECCuEEXZHVYmdEL+SIb2bey6wcpBBBVMaaeEfeGPoPv6XEVIH0tiwQClAQ0oxiiWSbOttc0jaH"
    "uDO+zvpjpq4yRIQ7qWvtPr/Cb/2iDK2o6Dk4Em8mwzhwE4DQmajAAAAB6b6OZk3G23AAGKBo4NAACYRGD2scRn+wIAAAAABFla"
)
with tempfile.TemporaryDirectory() as folder:
    path = pathlib.Path(folder, "scripted.pt")
    path.write_bytes(lzma.decompress(base64.b64decode(BLOB)))
    assert pangrad.load(path)["weight"].numpy().tolist() == [[3, 4]]
