"""Small discoveries and studies for tests. They start from known models, so no seed is lucky."""

import re
from html import unescape

from gems_lang.experiments.loading.layers import BUNDLED
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.workflows.simulate import simulate

_LOOKS = "(INPUT-TARGET) (PUT-STM) (WAIT-1500) (INPUT-{side}) (PUT-STM)"
_LAST = f"(PROG6 {_LOOKS} (IF (COMPARE-1-2) (RESPOND-{{side}}) (RESPOND-{{other}})))"
_EARLY = f"(PROG7 {_LOOKS} (RESPOND-{{other}}) (IF (COMPARE-1-2) (RESPOND-{{side}}) (WAIT-100)))"
SOLVERS = [
    form.format(side=side, other=other)
    for form in (_LAST, _EARLY)
    for side, other in (("LEFT", "RIGHT"), ("RIGHT", "LEFT"))
]
TAG, FORMULA, PERSON = "</script><b>", "=1+1", "Quillfeather-"


def start_file(folder):
    path = folder / "start.gems"
    path.write_text("\n".join(SOLVERS))
    return path


def awkward_experiment(folder):
    """DMTS, with markup and a formula wherever a user can put text."""
    text = (BUNDLED / "dmts.toml").read_text("utf-8").partition("[settings.")[0]
    text = text.replace("the left picture", TAG).replace("Delayed match", TAG)
    text += f'[settings."{TAG}"]\ntimings.stm = 60\n[settings."{FORMULA}"]\ntimings.stm = 40\n'
    path = folder / "my task.toml"
    path.write_text(text, "utf-8")
    return path


SIMON = "(PROG4 (INPUT-PLACE) (RESPOND-WITH) (INPUT-LETTER) (RESPOND-WITH))"
_DATA = """
[human.data]
file = "trials.csv"
participant = "participant"
condition = "condition"
correct = "correct"
response_time = "response_time"
"""


def simulated_task(folder, name, model, times, parameters, more="", trials=60, apart=False):
    """A bundled task whose people are a model with these values: its file, and that model.
    `apart` makes conditions of any factors that the task pools."""
    text = re.split(r"\n\[(?:noise|human)", (BUNDLED / f"{name}.toml").read_text("utf-8"))[0]
    text = re.sub(r"(?m)^pool = .*", "", text) if apart else text
    text = re.sub(r"(?m)^fitted = .*", "", text)
    bare, path = folder / "bare.toml", folder / "my task.toml"
    bare.write_text(text + '\n[fitness]\nobjective = "evidence"\n', "utf-8")
    program = parse(model).with_values(times, parameters)
    table = simulate(program, experiment(bare), trials=trials, participants=20, seed=1)
    table.assign(participant=PERSON + table.participant.astype(str)).to_csv(folder / "trials.csv")
    path.write_text(bare.read_text("utf-8") + _DATA + more, "utf-8")
    return path, program


def commands_in(html):
    found = re.findall(r'<pre class="command">(.*?)</pre>', html)
    return [unescape(re.sub(r"</?span>", "", text)) for text in found]


def files_of(folder):
    """The bytes of everything that analysis writes."""
    patterns = ("*.gems", "*.html", "*.svg", "*.pdf", "*.csv", "*.md", "*.tex")
    found = (path for pattern in patterns for path in folder.rglob(pattern))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}
