import pytest

from gems_lang.experiments.loading.load import experiment

TASK = """
responses = ["yes", "no"]
{top}
[stimuli]
cue = {{ onset = 0, duration = 200 }}
probe = {{ after = "cue", gap = 300 }}
[items]
letters = ["A", "B", "C", "D"]
{rest}
"""
SAME = """
[[trials]]
draw = { x = "letters" }
show = { cue = "$x", probe = "$x" }
correct = "yes"
"""


@pytest.fixture
def write(tmp_path):
    """Write a file in a fresh folder."""

    def write(text, name="task.toml"):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def task(write):
    """Load a small task, with more keys at its top and more tables at its end."""

    def task(rest="", top="", trials=SAME, **options):
        return experiment(write(TASK.format(top=top, rest=trials + rest)), **options)

    return task
