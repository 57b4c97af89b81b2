"""Response time counts from the last onset by default, so that must be plausible."""

from __future__ import annotations

import re

from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.keys import Mistake
from gems_lang.experiments.trials.possibilities import possibilities

_AFTERMATH = re.compile(r"(?i)feedback|reward|outcome|mask|blank|\b(iti|fb)\b")


def refuse_doubtful_origin(experiment: Experiment) -> None:
    """Refuse to time responses from a last stimulus that people do not seem to answer: feedback, a
    mask or a stop signal. Such a one is named as such, or tells nothing, or is often absent."""
    definition = experiment.definition
    own = definition.get("conditions", {})
    open_ = [one for one in experiment.conditions if "origin" not in own.get(one.name, {})]
    if "origin" in definition or not open_:
        return
    onsets = [onset for onset, _ in open_[0].windows]
    last = [at for at, onset in enumerate(onsets) if onset == max(onsets)]
    earlier = [at for at in range(len(onsets)) if at not in last]
    if not earlier:
        return
    names = [one.name for one in experiment.stimuli]
    is_named = all(_AFTERMATH.search(names[at].replace("_", " ")) for at in last)
    if is_named or _tells_nothing(experiment, last, earlier):
        late, before = names[last[0]], names[max(earlier, key=onsets.__getitem__)]
        raise Mistake(
            f"response time would count from {late}, the last to appear, though people may "
            f"answer an earlier stimulus. At the top of the file, say which it counts from: "
            f'origin = "{before}", or origin = "{late}".',
            ("stimuli", late),
        )


def _tells_nothing(experiment: Experiment, last: list[int], earlier: list[int]) -> bool:
    trials = possibilities(experiment.definition, most_displays=500)
    before = {tuple(one.shown[at] for at in earlier) for one in trials}
    if len({one.correct for one in trials}) < 2 or len(before) < 2:
        return False
    seen = {item for shown in before for kinds in shown for kind in kinds for item in kind}
    late = {tuple(one.shown[at] for at in last) for one in trials}
    items = {item for shown in late for kinds in shown for kind in kinds for item in kind}
    is_constant = len(late) == 1 and len(items) <= len(last) and not items & seen
    return is_constant or any(
        one.correct and not any(one.shown[at] for at in last) for one in trials
    )
