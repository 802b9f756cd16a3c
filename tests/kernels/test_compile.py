"""Kernels in fresh processes, in a small copy of their package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skclustval import _kernels

PROBE = """
from skclustval._kernels import simd
from skclustval._kernels.compile import kernel

@kernel
def fill(out):
    simd.store(out, 0, simd.add(simd.full(out, 5.0), 2.0))
"""
#: Prints the value and the width of the compiled code, Python's width, and the hits.
RUN = """
import numpy as np
from skclustval import _kernels

out = np.zeros(64)
_kernels.probe.fill(out)
hits = len(_kernels.probe.fill.stats.cache_hits)
print(int(out[0]), np.count_nonzero(out), _kernels.simd.lanes(float), hits)
"""
ON_HOST = """
from llvmlite import binding

features = binding.get_host_cpu_features()
features["avx512f"] = {}
binding.get_host_cpu_features = lambda: features
"""
CTRL_C_AT = """
import numpy, signal, sys
from skclustval import _kernels

class Interrupter:
    def find_spec(self, name, *_):
        if name == {!r}:
            sys.meta_path.remove(self)
            signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupter())
try:
    _kernels.probe.fill(numpy.zeros(64))
    sys.exit("Ctrl-C was lost")
except KeyboardInterrupt:
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert "skclustval._kernels.probe" in sys.modules
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "skclustval" / "_kernels"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    for name in ("__init__.py", "compile.py", "simd.py"):
        shutil.copy(Path(_kernels.__file__).with_name(name), folder)
    (folder / "probe.py").write_text(PROBE)
    return folder


def run(package, prelude="", **variables):
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", prelude + RUN],
        cwd=package.parents[1],
        env=os.environ | variables,
    )
    return [int(word) for word in printed.split()]


def test_an_edit_to_another_file_compiles_again(package):
    assert run(package)[0] == 5 + 2
    simd = package / "simd.py"
    simd.write_text(simd.read_text().replace("builder.fadd(", "builder.fsub("))
    assert run(package)[0] == 5 - 2


def test_a_generic_cache_moves_between_processors(package):
    written = run(package, ON_HOST.format(True), NUMBA_CPU_NAME="generic")
    moved = run(package, ON_HOST.format(False), NUMBA_CPU_NAME="generic")
    assert written == [7, 8, 8, 0]
    assert moved == [7, 8, 8, 1]


# numba imports the second module when it first compiles.
@pytest.mark.parametrize("module", ["numba.core.dispatcher", "numba.np.linalg"])
def test_ctrl_c_waits_for_numba(package, module):
    prelude = CTRL_C_AT.format(module) + "print(len(_kernels.probe.fill.signatures))"
    compiled, value, *_ = run(package, prelude)
    assert (compiled, value) == (module == "numba.np.linalg", 7)


def test_compiling_is_announced_once_and_loading_never(package):
    code = (
        "import gc, skclustval._kernels.compile as c; c.PATIENCE = 0\n"
        + RUN
        + "_kernels.probe.fill(out.astype('f4')); assert gc.isenabled()"
    )
    command = [sys.executable, "-B", "-W", "error", "-c", code]
    runs = [
        subprocess.run(command, cwd=package.parents[1], capture_output=True, check=True)
        for _ in range(2)
    ]
    assert [one.stderr.count(b"is compiling") for one in runs] == [1, 0]
