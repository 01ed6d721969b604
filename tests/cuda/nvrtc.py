"""NVIDIA's run-time compiler, which needs no GPU."""

import ctypes
from ctypes import byref, c_char_p, c_size_t, c_void_p
from importlib import metadata


def library():
    """None unless the package is installed."""
    try:
        files = metadata.files("nvidia-cuda-nvrtc")
    except metadata.PackageNotFoundError:
        return None
    builtins, compiler = (next(x for x in files if x.name.startswith(name)) for name in ("libnvrtc-builtins.so", "libnvrtc.so"))
    ctypes.CDLL(builtins.locate())  # which the compiler looks for by name
    return ctypes.CDLL(compiler.locate())


def _text(nvrtc, program, what):
    size = c_size_t()
    getattr(nvrtc, f"nvrtcGet{what}Size")(program, byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{what}")(program, text)
    return text.value.decode()


def compiled(nvrtc, source, options):
    """The PTX, once machine code has been made of it too. A failure raises with the compiler's log."""
    program, listed = c_void_p(), (c_char_p * len(options))(*map(str.encode, options))
    assert not nvrtc.nvrtcCreateProgram(byref(program), source.encode(), b"kernels.cu", 0, None, None)
    try:
        assert not nvrtc.nvrtcCompileProgram(program, len(options), listed), _text(nvrtc, program, "ProgramLog")[:4000]
        return _text(nvrtc, program, "PTX")
    finally:
        nvrtc.nvrtcDestroyProgram(byref(program))
