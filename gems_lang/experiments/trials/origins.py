"""Response time counts from the last onset by default, so that must be plausible."""

from __future__ import annotations

import re
from collections.abc import Hashable

from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.items import Item
from gems_lang.experiments.keys import Mistake
from gems_lang.experiments.trials.possibilities import Possibility, possibilities

_AFTERMATH = re.compile(r"(?i)feedback|reward|outcome|mask|blank|\b(iti|fb)\b")


def refuse_doubtful_origin(experiment: Experiment) -> None:
    """Refuse to time responses from a last stimulus that people do not seem to answer: feedback, a
    mask or a stop signal. Such a one is named as such, or is not needed for the answer."""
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
    if len({one.correct for one in trials}) < 2 or len({_part(t, earlier) for t in trials}) < 2:
        return False
    seen, items = ({x for one in trials for x in _items(one, own)} for own in (earlier, last))
    late = {_part(one, last) for one in trials}
    is_constant = len(late) == 1 and len(items) <= len(last) and not items & seen
    is_absent = any(one.correct and not any(one.shown[at] for at in last) for one in trials)
    return is_constant or is_absent or _is_settled_before(trials, last, earlier)


def _is_settled_before(trials: list[Possibility], last: list[int], earlier: list[int]) -> bool:
    """Whether the earlier stimuli give the answer, and not just because they never recur."""
    if not _gives_answer(trials, earlier):
        return False
    displays = len({_part(one, earlier) for one in trials})
    if 2 * displays <= len(trials):
        return True
    matches = {
        tuple(bool(_items(one, [at]) & _items(one, earlier)) for at in last) for one in trials
    }
    if len(matches) > 1:
        return False
    return displays <= len({one.correct for one in trials}) or not _gives_answer(trials, last)


def _gives_answer(trials: list[Possibility], stimuli: list[int]) -> bool:
    answers = {(_part(one, stimuli), one.correct) for one in trials}
    return len(answers) == len({shown for shown, _ in answers})


def _part(trial: Possibility, stimuli: list[int]) -> Hashable:
    return tuple(trial.shown[at] for at in stimuli)


def _items(trial: Possibility, stimuli: list[int]) -> set[Item]:
    return {item for at in stimuli for kind in trial.shown[at] for item in kind}
