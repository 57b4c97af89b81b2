"""An experiment in words: which task is fitted, to which human figures, and how it unfolds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from gems_lang.experiments.definition import RowCounts
from gems_lang.experiments.effects import RACES
from gems_lang.experiments.experiment import (
    Condition,
    Contrast,
    Experiment,
    Measure,
    Operator,
    Time,
)
from gems_lang.experiments.keys import Table, listing
from gems_lang.plumbing.formatting import (
    aligned,
    counted,
    indented_table,
    percent,
    printable,
)

if TYPE_CHECKING:
    from gems_lang.experiments.people.overview import TrialCounts

_TRIALS_SHOWN = 6
_PEOPLE_SHOWN = 12


def describe(experiment: Experiment) -> str:
    """The task and the human figures that its models are fitted to."""
    origin = experiment.origin
    changes = "".join(f", {text}" for text in origin.overrides)
    title = f"Experiment {experiment.name} (setting {origin.setting}{changes})"
    lines = [f"{title}. {experiment.description}" if experiment.description else title]
    if not has_targets(experiment):
        return f"{lines[0]}\nIt has no human figures: models can be run on it, but not fitted."
    return "\n".join(
        [*lines, *_targets(experiment), *_provenance(experiment), *_declared_effects(experiment)]
    )


def has_targets(experiment: Experiment) -> bool:
    """Whether any condition has a human figure."""
    return any(
        one.human.accuracy is not None or one.human.response_time is not None
        for one in experiment.conditions
    )


def _figure(measure: Measure, value: float | None, error: float | None = None) -> str:
    if value is None:
        return "not measured"
    scale, unit = (100, "%") if measure == "accuracy" else (1, " ms")
    spread = "" if error is None else f" ± {error * scale:.1f}"
    return f"{value * scale:.1f}{spread}{unit}"


def _targets(experiment: Experiment) -> list[str]:
    trials = "correct" if experiment.correct_only else "all"
    rows = [("condition", "human accuracy", f"{experiment.statistic} time of {trials} trials")]
    for one in experiment.conditions:
        human = one.human
        accuracy = _figure("accuracy", human.accuracy, human.accuracy_error)
        time = _figure("response_time", human.response_time, human.response_time_error)
        rows.append((one.name, accuracy, time))
    return aligned(rows if len(rows) > 2 else [row[1:] for row in rows])


def _provenance(experiment: Experiment) -> list[str]:
    human = experiment.definition.get("human", {})
    lines = []
    if "trials" in human:
        used, people = len(human["trials"]), len(human["trials"].labels)
        rows = human.get("rows") or RowCounts(read=used, dropped={})
        lines.append(
            f"Used {used:,} of {rows['read']:,} rows, from {counted(people, 'participant')}; "
            f"dropped {rows['read'] - used:,}. ± is one standard error."
        )
        lines += [f"  {count:,} {reason}" for reason, count in rows["dropped"].items()]
    if credit := human.get("credit"):
        lines.append(f"Source: {credit}")
    if human.get("illustrative"):
        lines.append("These figures are illustrative.")
    return lines


def describe_people(experiment: Experiment, everybody: bool = False) -> str:
    """People's trials by condition and by participant, or "" for typed figures. This names
    participants, so it is for the scientist's own screen."""
    if "trials" not in experiment.definition.get("human", {}):
        return ""
    from gems_lang.experiments.people.overview import tallies

    conditions, people = tallies(experiment)
    counts = sorted(one.trials for one in people)
    each = f"{counts[0]:,}" + (f" to {counts[-1]:,}" if counts[0] < counts[-1] else "")
    lines = ["People's trials (mean times in ms)", *_tally_table("condition", conditions)]
    if late := sum(one.late for one in conditions):
        lines.append(f"{counted(late, 'response')} came after the experiment's deadline.")
    if untimed := sum(one.untimed for one in conditions):
        lines.append(f"{counted(untimed, 'response')} without a time: used for accuracy only.")
    lines.append(f"\n{counted(len(people), 'participant')}, with {each} trials each")
    if everybody or len(people) <= _PEOPLE_SHOWN:
        return "\n".join([*lines, *_tally_table("participant", people)])
    extremes = {
        one.name
        for measure in ("trials", "accuracy", "timeouts", "correct_time")
        for ranked in [sorted(people, key=lambda one: getattr(one, measure) or 0)]
        for one in (ranked[0], ranked[-1])
    }
    lines += _tally_table("participant", [one for one in people if one.name in extremes])
    return "\n".join([*lines, "These are the extremes; --all-trials lists everybody."])


def _tally_table(title: str, tallies: Sequence[TrialCounts]) -> list[str]:
    def whole(time: float | None) -> str:
        return "–" if time is None else f"{time:.0f}"

    columns = {
        title: [printable(one.name, 30) for one in tallies],
        "people": [f"{one.people:,}" for one in tallies] * (title == "condition"),
        "trials": [f"{one.trials:,}" for one in tallies],
        "accuracy": [percent(one.accuracy) for one in tallies],
        "timeouts": [f"{one.timeouts:,}" for one in tallies],
        "withheld": [f"{one.withheld:,}" for one in tallies] * any(t.withheld for t in tallies),
        "correct": [whole(one.correct_time) for one in tallies],
        "errors": [whole(one.error_time) for one in tallies],
        "fastest": [whole(one.fastest) for one in tallies],
        "slowest": [whole(one.slowest) for one in tallies],
    }
    filled = ([name, *cells] for name, cells in columns.items() if cells)
    return indented_table(list(zip(*filled, strict=True)))


def _declared_effects(experiment: Experiment) -> list[str]:
    fitness = experiment.fitness
    lines = [_effect(one) for one in fitness.contrasts]
    for name in experiment.definition.get("effects", {}):
        if all(one.name != name for one in fitness.contrasts):
            lines.append(f"The effect {name} is left out: the human figures do not show it.")
    return lines


def _effect(contrast: Contrast) -> str:
    human, margin = (_figure(contrast.measure, v) for v in (contrast.human, contrast.tolerance))
    per = f" per {contrast.per}" if contrast.per else ""
    if not contrast.human:
        return f"People show no effect {contrast.name}: at most {margin}{per} either way."
    return f"The effect to explain, {contrast.name}: {human}{per}, give or take {margin}."


def describe_timeline(experiment: Experiment) -> str:
    """When each stimulus is on screen; conditions with the same timeline are shown together."""
    groups: dict[str, list[str]] = {}
    for one in experiment.conditions:
        groups.setdefault("\n".join(aligned(_events(experiment, one))), []).append(one.name)
    if len(groups) == 1:
        return f"Timeline (ms)\n{next(iter(groups))}"
    return "\n".join(f"Timeline of {', '.join(ns)} (ms)\n{text}" for text, ns in groups.items())


def _events(experiment: Experiment, condition: Condition) -> list[tuple[str, str]]:
    events = [
        (first, f"{first} to {last}", f"{stimulus.name} on screen")
        for stimulus, (first, last) in zip(experiment.stimuli, condition.windows, strict=True)
    ]
    moments = (
        (condition.response_opens, "responses register from here"),
        (condition.origin, "response time counts from here"),
        (condition.limit, "the trial times out"),
    )
    events += [(clock, str(clock), text) for clock, text in moments]
    return [event[1:] for event in sorted(events, key=lambda event: event[0])]


def describe_trials(experiment: Experiment, everything: bool = False) -> str:
    """The classes of trials, with their shares: a few of each condition, or all."""
    responses = ("(withhold)", *experiment.responses)
    rows = [("condition", "share", "correct", "shown", "")]
    for index, condition in enumerate(experiment.conditions):
        trials = [one for one in experiment.trials if one.condition == index]
        shown = trials if everything or len(trials) <= _TRIALS_SHOWN + 1 else trials[:_TRIALS_SHOWN]
        rows += [
            (
                condition.name,
                f"{experiment.share(one):.1%}",
                responses[one.correct],
                one.label,
                one.noise,
            )
            for one in shown
        ]
        if rest := trials[len(shown) :]:
            share = sum(map(experiment.share, rest))
            rows.append((condition.name, f"{share:.1%}", "", f"and {len(rest)} more", ""))
    title = f"Trials ({len(experiment.trials)} distinct; each stands for all that behave like it)"
    several = len(experiment.conditions) > 1
    lines = [title, *aligned(rows if several else [row[1:] for row in rows])]
    if sampled := sorted({one.condition for one in experiment.trials if one.sampled}):
        names = listing(experiment.conditions[index].name for index in sampled)
        lines.append(f"These are sampled or grouped, from too many classes, in: {names}.")
    return "\n".join(lines)


def describe_operators(experiment: Experiment) -> str:
    """The experiment's own operators, with their times, and the families that all have."""

    def ms(time: Time) -> str:
        return f"{experiment.milliseconds(time)} ms" + (
            f" ({time})" if isinstance(time, str) else ""
        )

    def row(one: Operator) -> tuple[str, str, str]:
        counts_items = one.item_time and one.effect not in RACES
        each = f"; {ms(one.item_time)} for each item" if counts_items else ""
        return one.name, ms(one.time), one.description + each

    lines = [f"Operators (STM slots: {experiment.stm_slots})"]
    lines += aligned([row(one) for one in experiment.operators.values()])
    lines.append("  and, as in every experiment: IF, PROGk, DOTIMES-n, WAIT-n, WAIT-<timing>")
    if experiment.search.exclude:
        lines.append(f"The search leaves out: {', '.join(experiment.search.exclude)}")
    return "\n".join(lines)


def outline(experiment: Experiment) -> Table:
    """What the descriptions say, but for the trials, as JSON-able data."""
    human = experiment.definition.get("human", {})
    return {
        "name": experiment.name,
        "description": experiment.description,
        "setting": experiment.origin.setting,
        "settings": list(experiment.settings),
        "stimuli": [one.name for one in experiment.stimuli],
        "responses": list(experiment.responses),
        "stm_slots": experiment.stm_slots,
        "timings": dict(experiment.timings),
        "operators": [
            {
                "name": one.name,
                "time": experiment.milliseconds(one.time),
                "description": one.description,
            }
            for one in experiment.operators.values()
        ],
        "conditions": [asdict(one) | {"levels": dict(one.levels)} for one in experiment.conditions],
        "fitness": asdict(experiment.fitness),
        "credit": human.get("credit"),
        "illustrative": human.get("illustrative", False),
        "rows": human.get("rows"),
        "participants": len(human["trials"].labels) if "trials" in human else None,
    }
