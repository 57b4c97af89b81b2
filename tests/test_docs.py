"""The manual's examples run, page by page, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gems_lang as gems

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
RUNNER = """
import pathlib, subprocess
_names = {{"__name__": "__main__"}}
for _kind, _title, _text in {blocks!r}:
    if _title:
        pathlib.Path(_title).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(_title).write_text(_text, encoding="utf-8")
    elif _kind == "python":
        exec(_text, _names)
    elif _kind == "sh":
        subprocess.run(["bash", "-e", "-o", "pipefail", "-c", _text], check=True)
"""


def blocks_of(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


WITH_EXAMPLES = [p for p in PAGES if any(kind in ("python", "sh") for kind, *_ in blocks_of(p))]


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are written for bash")
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", RUNNER.format(blocks=blocks_of(page))],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_readmes_experiment_loads(tmp_path):
    [text] = [text for kind, _, text in blocks_of(PAGES[0]) if kind == "toml"]
    (tmp_path / "task.toml").write_text(text, encoding="utf-8")
    (tmp_path / "trials.csv").write_text(
        "condition,correct,response_time\ncomp,1,400\ncomp,1,420\nincomp,1,430\nincomp,1,450\n"
    )
    conditions = gems.experiment(tmp_path / "task.toml").conditions
    assert [one.human.response_time for one in conditions] == [410, 440]
