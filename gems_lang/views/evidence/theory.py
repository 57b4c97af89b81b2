"""One fitted model in words: its explanation, estimates, effects, misses and assumptions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

from gems_lang.analysis.explanation.causes import (
    FAILURE_NAMES,
    NOISE,
    Cause,
    harm_of,
    share_of_trials,
)
from gems_lang.analysis.explanation.explain import Explanation, Misfit, TracedEffect
from gems_lang.experiments import effects
from gems_lang.experiments.definition import Measure
from gems_lang.experiments.experiment import MECHANISM_TIMES, Experiment
from gems_lang.experiments.people.observed import observations
from gems_lang.plumbing.formatting import counted, listed, sentence
from gems_lang.scoring.evidence import likelihood
from gems_lang.scoring.evidence.likelihood import FEWEST_PEOPLE
from gems_lang.scoring.evidence.spread import PEOPLE_SHARE, SPREAD
from gems_lang.scoring.evidence.ticks import ticks_of
from gems_lang.scoring.fitting.estimates import Estimate
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.scoring.fitting.parameters import BASE_TIME, PACE
from gems_lang.search.theories.ladder import MARGIN
from gems_lang.views.document.blocks import Notice
from gems_lang.views.document.tables import Table
from gems_lang.views.report.assumptions import own_times, rates, times_text

NATS = f"Nats measure evidence: {MARGIN:g} nats are odds of {math.exp(MARGIN):.0f} to 1."
TOTAL = "A total is the misfit plus a charge for size and parameters, in nats; lower is better."

_MEASURES: dict[Measure, str] = {"response_time": "time", "accuracy": "accuracy"}
_BACKGROUND = (*SPREAD, PEOPLE_SHARE, PACE)
_LEAST_CAUSE = 0.05
# A failure that does less harm than a guess has a rate that reads as worse than it is.
_MOSTLY_HARMLESS = 0.4
_LEAST_AGAINST, _MOSTLY_CANCELLED = -0.15, 2.0


def theory_name(mechanisms: Sequence[str]) -> str:
    """A model's mechanisms as one phrase."""
    if not mechanisms:
        return "the plain steps of the task"
    return f"{mechanisms[0]}, with {listed(mechanisms[1:])}" if mechanisms[1:] else mechanisms[0]


def headline(mechanisms: Sequence[str]) -> str:
    """The same, without the sources of errors if there is more to the model."""
    sources = {*FAILURE_NAMES.values(), NOISE}
    return theory_name([one for one in mechanisms if one not in sources] or mechanisms)


def numbers(*values: float) -> list[str]:
    """Figures that belong together, to as many places as give the largest three digits."""
    largest = max(map(abs, values))
    places = min(6, max(0, 2 - math.floor(math.log10(largest)))) if 0 < largest < math.inf else 0
    return [f"{one:z,.{places}f}".replace("-", "−") for one in values]


def signed(nats: float) -> str:
    return f"{nats:z,.1f}".replace("-", "−")


def _with_interval(three: Iterable[float], unit: str) -> str:
    middle, *ends = numbers(*three)
    return f"{middle}{unit} [{', '.join(ends)}]"


def _estimate(model: Fitted, one: Estimate) -> tuple[str, str]:
    """What an estimate is of, and its value with its interval. Odds become shares of trials."""
    three = one.value, one.low, one.high
    if one.unit == "odds":
        shares = (100 * share_of_trials(model.behaviour, one.name, odds) for odds in three)
        value, harm = _with_interval(shares, "% of trials"), harm_of(model.behaviour, one.name)
        if harm < _MOSTLY_HARMLESS:
            value += f", of which {f'{harm:.0%}' if harm > 0.005 else 'none'} become errors"
        return FAILURE_NAMES[one.name], value
    if one.unit == "chance":
        return one.meaning, _with_interval((100 * value for value in three), "%")
    return one.meaning, _with_interval(three, f" {one.unit}".rstrip())


def main_estimates(model: Fitted) -> list[str]:
    """The estimates that bear on the theory, in sentences: all but those of the spread."""
    own = [one for one in model.estimates if one.name not in _BACKGROUND]
    own.sort(key=lambda one: one.name == BASE_TIME)
    return [
        sentence(f"{meaning}: {value}" if one.unit else f"{one.name} {value}: {meaning}")
        for one in own
        for meaning, value in [_estimate(model, one)]
    ]


def estimates_table(model: Fitted) -> Table:
    rows = []
    for one in model.estimates:
        meaning, value = _estimate(model, one)
        rows.append((one.name, meaning + f" (the sum {one.sum_of})" * bool(one.sum_of), value))
    note = "With 95% intervals. Where the data determine only a sum, the sum is given."
    return Table("Estimates", ("parameter", "meaning", "estimate"), rows, note, left=2)


def _sizes(effect: TracedEffect) -> tuple[str, str]:
    """People's effect with its interval, and the model's."""
    scale, unit = (100, " points") if effect.measure == "accuracy" else (1, " ms")
    sizes = (effect.people, effect.low, effect.high, effect.model)
    people, low, high, model = numbers(*(scale * one for one in sizes))
    return f"{people}{unit} [{low}, {high}]", f"{model}{unit}"


def _causes_text(causes: Sequence[Cause]) -> str:
    """Such as "scanning memory 80%, an unexplained delay 20%"."""
    main = [one for one in causes if not _LEAST_AGAINST < one.share < _LEAST_CAUSE]
    if len(main) == 1:
        return main[0].name
    if main[1:] and main[0].share > _MOSTLY_CANCELLED:
        return f"{main[0].name}, mostly cancelled by {main[-1].name}"
    return ", ".join(f"{one.name} {one.share:.0%}".replace("-", "−") for one in main)


def effects_table(explanation: Explanation) -> Table | None:
    """Each effect in people and in the model, with its causes. None if there is no effect."""
    rows = [
        (
            one.name + " (not reliable in people)" * (not one.reliable),
            *_sizes(one),
            one.verdict,
            _causes_text(one.causes) or "–",
        )
        for one in explanation.effects
    ]
    header = ("effect", "people", "model", "verdict", "cause in the model")
    return Table("Effects", header, rows, left=len(header)) if rows else None


def _errors_sentence(explanation: Explanation) -> str:
    if not explanation.errors:
        return "It makes no errors."
    main = [one for one in explanation.errors if one.share >= _LEAST_CAUSE]
    parts = [f"{one.name} ({one.share:.0%})" if main[1:] else one.name for one in main]
    return f"Its errors come from {listed(parts)}."


def warning(
    explanation: Explanation, subject: str = "The best model that was found"
) -> Notice | None:
    """What must be said first if a model misses an effect."""
    missed = [
        f"{one.name} is {people} in people but {model} in the model"
        for one in explanation.missed
        for people, model in [_sizes(one)]
    ]
    count = "an effect" if len(missed) == 1 else f"{len(missed)} effects"
    lead = f"{subject} departs from people in {count}."
    return Notice(" ".join([lead, *map(sentence, missed)])) if missed else None


def explained_text(explanation: Explanation) -> str:
    """The share of the reliable differences that a model explains, and of the effects."""
    shares = explanation.explained
    parts = [f"{shares[one]:.0%} in {name}" for one, name in _MEASURES.items() if one in shares]
    text = "The data have no reliable variance between conditions to explain."
    if parts:
        text = f"Of the reliable variance between kinds of trial, it explains {listed(parts)}."
    if count := len(explanation.effects):
        matched = count - len(explanation.missed)
        text += f" It matches people in {matched} of {counted(count, 'effect')}."
    return text


def _misfit(one: Misfit) -> str:
    show = ("{:.1%}" if one.measure == "accuracy" else "{:,.0f} ms").format
    return (
        f"{_MEASURES[one.measure]} in {one.condition} is {show(one.model)}, against people’s "
        f"{show(one.people)} (z = {one.errors:.1f})"
    )


def _misses(explanation: Explanation) -> list[str]:
    """The largest misses by condition, or that there are none."""
    found = [_misfit(one) for one in explanation.misfits]
    if explanation.missed:
        found.insert(0, f"{counted(len(explanation.missed), 'effect')}, as said above")
    return found or ["none: no effect, and no condition’s accuracy or time, is reliably off"]


def data_text(experiment: Experiment) -> str:
    """What a model was fitted to."""
    conditions = counted(len(experiment.conditions), "condition")
    if (people := observations(experiment)) is None:
        return f"people’s {experiment.statistic}s in {conditions}, as typed in"
    persons = counted(len(set(people.person.tolist())), "participant")
    return f"{counted(len(people.person), 'trial')} from {persons}, in {conditions}"


def _set_by_hand(model: Fitted) -> list[str]:
    """The rates and times that a model uses and that the experiment fixes."""
    experiment, paths = model.experiment, model.behaviour.paths
    used = {time for op in paths.operators for time in (op.time, op.item_time)} | {*MECHANISM_TIMES}
    times = [
        pair for pair in paths.experiment.timings.items() if pair[0] in used & experiment.fixed
    ]
    times += own_times(experiment, dict.fromkeys(model.program.names))
    return [*rates(experiment, only_fixed=True), *[times_text(times)] * bool(times)]


def assumptions(model: Fitted) -> Iterator[str]:
    """What the fit takes for granted, beginning with what is particular to this experiment."""
    experiment, given = model.experiment, _set_by_hand(model)
    yield f"set by hand: {'; '.join(given)}" if given else "no rate or time was set by hand"
    operators = model.behaviour.paths.operators
    if experiment.likeness and any(op.effect in effects.LIKENESS_RACES for op in operators):
        yield f"likenesses come from {experiment.likeness.source or 'a given table'}"
    if any(one.unit == "chance" for one in model.estimates):
        yield "the kind of noise was declared, and only its rate was fitted"
    if (people := observations(experiment)) is None:
        yield _about_means(experiment)
        return
    low, high = people.kept
    if high < math.inf or low > 0:
        span = f"from {low:,.0f} to {high:,.0f} ms" if high < math.inf else f"above {low:,.0f} ms"
        yield f"only times {span} were kept, and the model is judged on the same range"
    if len(set(people.person.tolist())) < FEWEST_PEOPLE:
        yield "with so few participants, intervals are over trials and hold for them alone"
    if ticks := ticks_of(experiment):
        yield f"times were recorded in steps of {ticks.period:.1f} ms"


def _about_means(experiment: Experiment) -> str:
    humans = [one.human for one in experiment.conditions]
    lacking = any(
        getattr(one, name) is not None and not getattr(one, f"{name}_error")
        for one in humans
        for name in _MEASURES
    )
    usual = likelihood.USUAL_ERRORS
    errors = f"a missing standard error is {usual['response_time']:.0%} of the time, or "
    errors += f"{100 * usual['accuracy']:g} point of accuracy; "
    return (
        f"the means’ errors correlate {likelihood.CORRELATION} between conditions; "
        f"{errors * lacking}a condition counts as {likelihood.TRIALS_A_CONDITION} trials; and the "
        "spread of times is not fitted"
    )


def theory_facts(model: Fitted, explanation: Explanation) -> dict[str, str | Sequence[str]]:
    """The answers that a reader wants first."""
    return {
        "Explanation": " ".join([*explanation.sentences, _errors_sentence(explanation)]),
        "Estimates": main_estimates(model),
        "Fit": explained_text(explanation),
        "Misses": [sentence(one) for one in _misses(explanation)],
        "Assumed": " ".join(map(sentence, assumptions(model))),
    }
