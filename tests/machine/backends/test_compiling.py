"""What is compiled and cached is never stale, damaged, or slowed by reference counts."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core.errors import NumbaError

from gems_lang.machine.backends.cache import digest
from gems_lang.machine.backends.jit import Compiled

KERNELS = """
from gems_lang.machine.backends.backend import kernel
from gems_lang.experiments import limits

from typing import NamedTuple

STEP = 1

class Span(NamedTuple):
    low: int; high: int

@kernel
def inner(number: "int | Span", extra=0):
    return number + STEP + extra + limits.MOST_READS

@kernel
def unreached(number):
    return number - 7

@kernel
def outer(number):
    return 2 * inner(number)
"""
RUN = """
import kernels
from gems_lang.machine.backends.backend import compiled
result = compiled().call(kernels.outer, 10)
assert result == kernels.outer(10), result
print("loaded" if compiled().entry(kernels.outer).dispatcher.stats.cache_hits else "compiled")
"""


def digest_of(source, options=None):
    names = {"__name__": "builtins"}
    exec(source.replace("@kernel", ""), names)
    kernels = {names[name]: "inline" for name in ("inner", "unreached", "outer")}
    return digest(names["outer"], kernels, options)


@pytest.mark.parametrize(
    "edit",
    [
        ("2 *", "3 *"),
        ("number +", "number -"),
        ("STEP = 1", "STEP = 2"),
        ("=0", "=1"),
        ("Span", "Range"),
        ("low: int; high", "high: int; low"),
    ],
)
def test_the_digest_changes_with_all_that_a_kernel_reaches(edit):
    assert digest_of(KERNELS.replace(*edit)) != digest_of(KERNELS)


def test_the_digest_covers_options_and_other_modules_and_nothing_unreached(monkeypatch):
    before = digest_of(KERNELS)
    assert digest_of(KERNELS.replace("- 7", "- 8")) == before
    assert digest_of(KERNELS, "bounds checked") != before
    monkeypatch.setattr("gems_lang.experiments.limits.MOST_READS", 99)
    assert digest_of(KERNELS) != before


@pytest.fixture
def run(tmp_path):
    def run():
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", RUN]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


def test_a_kernel_whose_module_has_moved_is_compiled_again(tmp_path, run):
    parts, outer = KERNELS.replace("int | Span", "int").rsplit("@kernel", 1)
    (tmp_path / "home.py").write_text("from old import inner, kernel")
    (tmp_path / "kernels.py").write_text(f"from home import *\n@kernel{outer}")
    (tmp_path / "old.py").write_text(parts)
    assert run() == "compiled"
    (tmp_path / "old.py").rename(tmp_path / "new.py")
    (tmp_path / "home.py").write_text("from new import inner, kernel")
    assert run() == "compiled"


def test_a_stale_or_damaged_cache_is_compiled_again(tmp_path, run):
    (tmp_path / "kernels.py").write_text(KERNELS)
    assert [run(), run()] == ["compiled", "loaded"]
    [code], [index] = (tmp_path.rglob(pattern) for pattern in ("*.nbc", "*.nbi"))
    data = code.read_bytes()
    code.write_bytes(data[:200] + bytes(2000) + data[2200:])
    assert run() == "compiled"
    index.write_bytes(b"")
    assert [run(), run()] == ["compiled", "loaded"]
    (tmp_path / "kernels.py").write_text(KERNELS.replace("STEP = 1", "STEP = 2"))
    assert run() == "compiled"


def test_kernels_are_compiled_without_reference_counts():
    def allocating(count):
        return np.zeros(count).sum()

    # Numba refuses to allocate only if it honours the private option that turns them off.
    with pytest.raises((NumbaError, RuntimeError), match=r"NRT|Only accept returning of array"):
        Compiled({allocating: "inline"}).call(allocating, 3)


def test_a_wait_for_the_compiler_is_announced_once_and_a_cached_kernel_is_not(tmp_path):
    script = """
from gems_lang.machine.backends.backend import BEFORE_COMPILING, compiled
from gems_lang.machine.kernels.cells import span
from gems_lang.search.chance import scramble
BEFORE_COMPILING.append(lambda: print("compiling"))
compiled().call(span, compiled().cells([0]), 0), compiled().call(scramble, 1)
"""
    where = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    said = [subprocess.check_output([sys.executable, "-c", script], env=where) for _ in range(2)]
    assert [one.split() for one in said] == [[b"compiling"], []]
