"""The library inside other programs, and on machines where it can write nothing."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from readable_models import DECIDES_LAST

ROOT = Path(__file__).parents[1]
WITHOUT_WRITING = f"""
import os, gems_lang as gems
assert gems.__file__.startswith(os.getcwd())
assert not os.access(os.path.dirname(gems.__file__), os.W_OK)
assert not os.access(os.path.expanduser("~"), os.W_OK)
model = gems.simplify("{DECIDES_LAST}")
assert "<svg" in model._repr_svg_()
print(gems.evaluate_flat(model.names, range(model.size), [model.size], gems.experiment()).accuracy)
"""


def output(arguments, prefix=(), **options):
    done = subprocess.run(
        [*prefix, sys.executable, *arguments],
        text=True,
        capture_output=True,
        timeout=600,
        **options,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_threads_that_compile_together_and_workers_agree_with_one_caller(tmp_path):
    uncompiled = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    methods = {"fork", "spawn"} & set(multiprocessing.get_all_start_methods())
    agreeing = output([ROOT / "tests" / "helpers" / "concurrent_calls.py"], env=uncompiled).split()
    assert set(agreeing) == {"threads", *methods}


@pytest.fixture
def read_only_install(tmp_path):
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "gems_lang", tmp_path / "gems_lang", ignore=skipped)
    for data in ("grammar", "rules"):
        shutil.copytree(ROOT / data, tmp_path / "gems_lang" / data, ignore=skipped)
    paths = [tmp_path, *tmp_path.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    yield tmp_path.resolve()
    for path in paths:
        path.chmod(0o755)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_package_and_home_work(read_only_install):
    # Permissions hold for root only once it has given up its capabilities.
    prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere")
    variables = {"HOME": str(read_only_install), "PATH": os.environ["PATH"]}
    where = {"prefix": prefix, "cwd": read_only_install, "env": variables}
    assert output(["-c", WITHOUT_WRITING], **where) == "[1.]"
    assert "accuracy 100.0%" in output(["-m", "gems_lang", "run", "-"], input=DECIDES_LAST, **where)
