"""The rates and times that were set by hand, and on which a fit therefore rests."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.keys import as_list
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.operators.names import operator_named
from gems_lang.experiments.trials.noise import rate_key, rate_of
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import listed


def rates(experiment: Experiment, only_fixed: bool = False) -> list[str]:
    """Each source of noise in words: "a 16% chance of not seeing the probe"."""
    labels = {one.name.casefold(): one.label for one in experiment.stimuli}
    phrases = []
    for source, table in experiment.definition.get("noise", {}).items():
        if only_fixed and rate_key(source, table) not in experiment.fixed:
            continue
        chance = f"a {100 * rate_of(table):.3g}% chance"
        kind = next(one for one in ("missed", "confused", "forgotten") if one in table)
        what = listed(labels[name.casefold()] for name in as_list(table[kind]))
        when = table.get("when", {}).items()
        where = " and ".join(
            f"{name} is {' or '.join(map(str, as_list(one)))}" for name, one in when
        )
        if kind == "missed":
            phrase = f"{chance} of not seeing {what}"
        elif kind == "forgotten":
            phrase = f"{chance} each second of forgetting {what}"
        elif "neighbours" in table:
            phrase = f"{chance} of taking {what} for each neighbour"
        else:
            phrase = f"a matrix of chances of taking {what} for another item"
            phrase += f", scaled by {table['probability']:g}" if "probability" in table else ""
        phrases.append(f"{phrase} where {where}" if when else phrase)
    return phrases


def times_text(times: Iterable[tuple[str, int]]) -> str:
    """Named times: "input 100 ms, stm 50 ms"."""
    return ", ".join(f"{name} {ms} ms" for name, ms in times)


def own_times(experiment: Experiment, names: Iterable[str]) -> Iterator[tuple[str, int]]:
    """The times that the named operators give in ms, and not by class."""
    for one in (experiment.operators[name] for name in names if name in experiment.operators):
        for label, time in ((one.name, one.time), (f"each item of {one.name}", one.item_time)):
            if isinstance(time, int) and time and one.effect not in effects.RACES:
                yield label, time


def rests_on(program: Program) -> str:
    """The rates and the times that a model uses, and then the times that are its own."""
    experiment, names = experiment_for(program), dict.fromkeys(program.names)
    operators = [operator_named(experiment, name) for name in names]
    used = {time for one in operators for time in (one.time, one.item_time)}
    used -= dict(program.times).keys()
    times = [(name, ms) for name, ms in experiment.timings.items() if name in used and ms]
    times += own_times(experiment, names)
    parts = rates(experiment) + [times_text(times)] * bool(times)
    given = f"Set by hand: {'; '.join(parts)}." if parts else ""
    own = f"Its own operator times: {times_text(program.times)}." * bool(program.times)
    return " ".join(filter(None, [given, own]))
