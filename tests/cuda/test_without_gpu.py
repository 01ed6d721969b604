"""With no GPU, its tests run on the simulator, and NVIDIA's compiler must accept every kernel that they generate."""

import ctypes
import os
import platform
import re
import shutil
import subprocess
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p
from importlib import metadata
from pathlib import Path

import pytest

from pangrad.backends.cuda.context import OPTIONS, module_text

HERE = Path(__file__).parent
SEARCH_PATH = os.pathsep.join(filter(None, [str(HERE / "simulator"), os.environ.get("PYTHONPATH")]))
KERNEL = re.compile(r"\nstruct Arguments_(\w+) .*?#undef NUMBER\n", re.DOTALL)
# The rest of the table is the same kernels on other strides and types, which takes the simulator minutes.
PARTS = {
    "engine": ["-k", "test_kernels.py or test_steps.py or test_devices.py or test_ops.py"],
    "table": ["-k", "test_table.py and (test_references or (test_values and eager))"],
    "libraries": [f"--ignore-glob=*/test_{name}.py" for name in ("kernels", "steps", "devices", "ops", "table")],
}

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("g++"),
    reason="simulated kernels need g++ on x86-64 Linux",
)


class Nvrtc:
    def __init__(self):
        files = metadata.files("nvidia-cuda-nvrtc")
        for name in ("libnvrtc-builtins.so", "libnvrtc.so"):  # the compiler looks for the first by name
            self.library = ctypes.CDLL(next(x for x in files if x.name.startswith(name)).locate())

    def text(self, program, what):
        size = c_size_t()
        getattr(self.library, f"nvrtcGet{what}Size")(program, byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(self.library, f"nvrtcGet{what}")(program, text)
        return text.value.decode()

    def ptx(self, source, *options):
        program, listed = c_void_p(), (c_char_p * len(options))(*map(str.encode, options))
        assert not self.library.nvrtcCreateProgram(byref(program), source.encode(), b"kernels.cu", 0, None, None)
        try:
            failed = self.library.nvrtcCompileProgram(program, len(options), listed)
            assert not failed, self.text(program, "ProgramLog")[:4000]
            return self.text(program, "PTX")
        finally:
            self.library.nvrtcDestroyProgram(byref(program))


@pytest.mark.parametrize("selection", PARTS.values(), ids=PARTS)
def test_the_gpus_tests_pass_on_the_simulator_and_their_kernels_compile(selection, tmp_path):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", HERE / "on_gpu", *selection]
    environment = os.environ | {"PYTHONPATH": SEARCH_PATH, "SIMULATED_GPU_SOURCES": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stdout[-4000:]

    sources = [path.read_text() for path in sorted(tmp_path.iterdir())]
    assert {KERNEL.sub("", source) for source in sources} == {module_text({})}  # so no kernel is missed
    kernels = {found[1]: found[0] for source in sources for found in KERNEL.finditer(source)}
    ptx = Nvrtc().ptx(module_text(kernels), *OPTIONS, "-ftz=true", "-arch=compute_75")  # the oldest that CUDA 13 has
    assert set(re.findall(r"\.entry (\w+)", ptx)) == set(kernels)
