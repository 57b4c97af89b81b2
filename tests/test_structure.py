"""Rules about the source as a whole."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = sorted((ROOT / "gems_lang").rglob("*.py"))


def test_the_wheel_takes_every_package():
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    folders = {".".join(path.parent.relative_to(ROOT).parts) for path in SOURCES}
    assert set(setup["packages"]) == folders | setup["package-dir"].keys()
