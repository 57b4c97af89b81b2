"""Small discoveries and studies for tests. They start from known models, so no seed is lucky."""

import re
from html import unescape

from gems_lang.experiments.loading.layers import BUNDLED

_LOOKS = "(INPUT-TARGET) (PUT-STM) (WAIT-1500) (INPUT-{side}) (PUT-STM)"
_LAST = f"(PROG6 {_LOOKS} (IF (COMPARE-1-2) (RESPOND-{{side}}) (RESPOND-{{other}})))"
_EARLY = f"(PROG7 {_LOOKS} (RESPOND-{{other}}) (IF (COMPARE-1-2) (RESPOND-{{side}}) (WAIT-100)))"
SOLVERS = [
    form.format(side=side, other=other)
    for form in (_LAST, _EARLY)
    for side, other in (("LEFT", "RIGHT"), ("RIGHT", "LEFT"))
]
TAG, FORMULA = "</script><b>", "=1+1"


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


def commands_in(html):
    return [unescape(text) for text in re.findall(r'<pre class="command">(.*?)</pre>', html)]


def files_of(folder):
    """The bytes of everything that analysis writes."""
    patterns = ("*.gems", "*.html", "*.svg", "*.pdf", "*.csv", "*.md", "*.tex")
    found = (path for pattern in patterns for path in folder.rglob(pattern))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}
