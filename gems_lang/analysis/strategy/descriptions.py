"""Strategies in words.

A description is made from the strategy alone, so it is true of every model that has it. It says
which tests are made and when each response is given, but never that one causes the other: a
decisive test may have identical branches.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from gems_lang.analysis.strategy.decisions import Decision, Sources, Strategy, Timed
from gems_lang.analysis.strategy.trial_sets import TrialSets
from gems_lang.analysis.strategy.varying_steps import VaryingSteps
from gems_lang.experiments.effects import CUSTOM, LOOK_THERE, RACES
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.operators.names import operator_named
from gems_lang.plumbing.formatting import counted, listed, sentence

_MOST_STEPS = 3
_MOST_ENDINGS = 4
_COMPUTED = -1
_MECHANISMS = {
    "switch": "change a prepared response",
    "priming": "confirm a prepared response, which is quicker",
    "shift": "move attention to another place",
}


class _Ending(NamedTuple):
    """A response, or _COMPUTED for any that is computed from data."""

    response: int
    early: bool


def describe_all(strategies: Sequence[Strategy], experiment: Experiment) -> list[str]:
    """Descriptions that differ. Where two summaries agree, each adds a trial that parts them."""
    trial_sets = TrialSets(experiment)
    summaries = {strategy: _summary(strategy, trial_sets) for strategy in strategies}
    alike = defaultdict(list)
    for strategy, summary in summaries.items():
        alike[summary].append(strategy)
    return [
        " ".join([summaries[own], *_particulars(own, alike[summaries[own]], experiment)])
        for own in strategies
    ]


def gist(strategy: Strategy, varying: VaryingSteps, slowing: Sources, trial_sets: TrialSets) -> str:
    """One model in brief. It opens with what its time varies with: some steps, or else the
    `slowing` stimuli. Strategies that differ in detail may read the same."""
    experiment, decisions = trial_sets.experiment, strategy.decisions
    tested = {stimulus for one in decisions for test in one.tests for stimulus in test}
    tests = _tests(decisions, experiment)
    if tested and (most := max(len(one.tests) for one in decisions)) > 1:
        tests = f"makes up to {most:,} tests, of {experiment.stimuli_named(sorted(tested))}"
    parts = [tests, _answers(strategy, trial_sets)]
    if varying:
        steps = listed(f"“{_step(name, experiment)}”" for name in varying)
        lead = f"response time varies with the step{'s' * (len(varying) > 1)} {steps}"
        used = {i for one in strategy.timed if one.operator in varying for i in one.sources}
        if unused := sorted(tested - used):
            lead += f", regardless of {experiment.stimuli_named(unused)}"
        parts.insert(0, lead)
    elif slowing:
        parts.insert(0, f"response time varies with {experiment.stimuli_named(slowing)}")
    return " ".join(map(sentence, parts))


def _summary(strategy: Strategy, trial_sets: TrialSets) -> str:
    experiment = trial_sets.experiment
    parts = [_tests(strategy.decisions, experiment), _answers(strategy, trial_sets)]
    if strategy.timed:
        phrases = (_timed_step(timed, experiment) for timed in strategy.timed)
        parts.append(f"steps of varying length: {'; '.join(phrases)}")
    return " ".join(map(sentence, parts))


def _timed_step(timed: Timed, experiment: Experiment) -> str:
    """A mechanism's words do not name its stimuli, as an operator's mostly do."""
    words = _step(timed.operator, experiment)
    if timed.operator in _MECHANISMS and timed.sources:
        words += f", depending on {experiment.stimuli_named(timed.sources)}"
    return words


def _step(name: str, experiment: Experiment) -> str:
    return _MECHANISMS.get(name) or operator_named(experiment, name).description or name


def _answers(strategy: Strategy, trial_sets: TrialSets) -> str:
    experiment = trial_sets.experiment
    responses = _responses(strategy, trial_sets)
    if len(strategy.decisions) < len(experiment.trials):
        responses = f"unless a stimulus is {_mishaps(experiment)}, {responses}"
    return _without_repeating(responses, strategy, experiment)


def _mishaps(experiment: Experiment) -> str:
    """What the experiment's noise can do to a stimulus."""
    words = {"missed": "missed", "confused": "mistaken", "forgotten": "forgotten"}
    tables = experiment.definition["noise"].values()
    return listed((word for kind, word in words.items() if any(kind in t for t in tables)), "or")


def _without_repeating(responses: str, strategy: Strategy, experiment: Experiment) -> str:
    """Says "they" for the one pair of stimuli that the sentence before has just named."""
    tested = {sources for decision in strategy.decisions for sources in decision.tests}
    if len(tested) != 1 or len(pair := tested.pop()) != 2:
        return responses
    one, other = (experiment.stimuli[index].label for index in pair)
    responses = responses.replace(f"when {one} matches {other}", "when they match")
    return responses.replace(f"when {one} does not match {other}", "when they differ")


def _tests(decisions: Sequence[Decision], experiment: Experiment) -> str:
    """The decisive tests, step by step."""
    longest = max(len(decision.tests) for decision in decisions)
    if not longest:
        return "uses no test to choose between responses"
    steps = [
        {d.trial: d.tests[step] for d in decisions if step < len(d.tests)}
        for step in range(longest)
    ]
    runs = [(step, len(list(same))) for step, same in groupby(steps)]
    tested = {sources for step in steps for sources in step.values()}
    if len(runs) > _MOST_STEPS and len(tested) == 1:
        return f"{_test(tested, experiment)} up to {longest:,} times"
    phrases, reached, told, previous = [], len(decisions), 0, ""
    for step, times in runs[:_MOST_STEPS]:
        test = _test(set(step.values()), experiment)
        phrase = "does so again" if test == previous else test
        phrase += _times(times)
        phrases.append(phrase if len(step) == reached else f"on some trials {phrase}")
        reached, told, previous = len(step), told + times, test
    if longest > told:
        phrases.append(f"makes up to {counted(longest - told, 'more test')}")
    return ", then ".join(phrases)


def _times(count: int) -> str:
    return {1: "", 2: " twice"}.get(count, f" {count:,} times")


def _test(ways: Collection[Sources], experiment: Experiment) -> str:
    """A test whose sources are one of these on each trial."""
    known = sorted(sources for sources in ways if sources)
    if not known:
        return "tests a value that comes from no stimulus"
    anywhere = sorted({stimulus for sources in known for stimulus in sources})
    always = [stimulus for stimulus in anywhere if all(stimulus in own for own in known)]
    others = [stimulus for stimulus in anywhere if stimulus not in always]
    if not always:
        return f"tests what it has seen of {experiment.stimuli_named(others, 'or')}"
    first = experiment.stimuli_named(always[:1])
    if len(anywhere) == 1:
        return f"checks {first}"
    if all(len(own) == 2 for own in known) and _only_comparable(anywhere, experiment):
        return f"compares {first} with {experiment.stimuli_named(always[1:] + others, 'or')}"
    phrase = f"makes a test that draws on {experiment.stimuli_named(always)}"
    if not others:
        return phrase
    sometimes = "at times " * (tuple(always) in known)
    return f"{phrase} and {sometimes}on {experiment.stimuli_named(others, 'or')}"


def _only_comparable(stimuli: Sequence[int], experiment: Experiment) -> bool:
    """Whether only a comparison can join these. A pointer or a user's operator can join too."""
    operators = experiment.operators.values()
    pointers = {item for op in operators if op.effect == LOOK_THERE for item, _ in op.mapping}
    shown = {item for trial in experiment.trials for i in stimuli for item in trial.shown[i]}
    return not pointers & shown and all(operator.effect != CUSTOM for operator in operators)


def _responses(strategy: Strategy, trial_sets: TrialSets) -> str:
    """Which response is given when, and whether it was ready before the last test."""
    experiment, decisions = trial_sets.experiment, strategy.decisions
    timed = [experiment.operators.get(one.operator) for one in strategy.timed]
    raced = any(operator and operator.effect in RACES for operator in timed)
    computed = "by the evidence from" if raced else "whatever it read from"
    endings: dict[_Ending, list[Decision]] = defaultdict(list)
    for one in decisions:
        endings[_Ending(_COMPUTED if one.response_sources else one.response, one.early)].append(one)
    names = {ending: _response(own, experiment, computed) for ending, own in endings.items()}
    if len(endings) == 1:
        [ending] = endings
        return f"always {_acts(ending, names)}" if ending.response else "never responds"
    tested = {sources for decision in decisions for sources in decision.tests}
    whens = {
        ending: trial_sets.ranked(frozenset(one.trial for one in own), tested)
        for ending, own in endings.items()
    }
    order = sorted(endings, key=lambda ending: (ending.early, whens[ending][0], ending))
    first, last = order[0], order[-1]
    one_test = all(len(decision.tests) == 1 for decision in decisions)
    if len(order) == 2 and last.early and one_test and first.response > 0 and not first.early:
        verb = "confirms" if first.response == last.response else "switches to"
        return f"prepares {names[last]} in advance and {verb} {names[first]} {whens[first][1]}"
    clauses = [f"{_acts(ending, names)} {whens[ending][1]}" for ending in order[:-1]]
    if len(order) > _MOST_ENDINGS:
        clauses[_MOST_ENDINGS - 1 :] = [
            f"ends in one of {len(order) - _MOST_ENDINGS + 1} other ways"
        ]
    else:
        clauses.append(_acts(last, names))
    opening = "decides last: " * (all(d.tests for d in decisions) and not last.early)
    return f"{opening}{'; '.join(clauses[:-1])}, and otherwise {clauses[-1]}"


def _acts(ending: _Ending, names: dict[_Ending, str]) -> str:
    if not ending.response:
        return "does not respond"
    return f"answers {names[ending]}" + " (prepared in advance)" * ending.early


def _response(decisions: Sequence[Decision], experiment: Experiment, computed: str) -> str:
    """The response of trials that end alike."""
    ways = {decision.response_sources for decision in decisions}
    if sources := sorted({stimulus for own in ways for stimulus in own}):
        places = experiment.stimuli_named(sources, "and" if len(ways) == 1 else "or")
        return f"{computed} {places}"
    return f"“{experiment.responses[decisions[0].response - 1]}”" if decisions[0].response else ""


def _particulars(own: Strategy, alike: Sequence[Strategy], experiment: Experiment) -> list[str]:
    """Sentences that each rule out as many of the other strategies as one trial can."""
    rivals, sentences = [other for other in alike if other != own], []
    for timed in own.timed:
        if any(timed not in other.timed for other in rivals):
            rivals = [other for other in rivals if timed in other.timed]
            data = experiment.stimuli_named(timed.sources) if timed.sources else "no stimulus"
            sentences.append(sentence(f"the time of {timed.operator} depends on {data}"))
    rivals = [other for other in rivals if other.decisions != own.decisions]
    while rivals:
        left = [
            [other for other in rivals if other.decisions[index] == decision]
            for index, decision in enumerate(own.decisions)
        ]
        index = min(range(len(left)), key=lambda index: len(left[index]))
        sentences.append(_example(own.decisions[index], experiment))
        rivals = left[index]
    return sentences


def _example(decision: Decision, experiment: Experiment) -> str:
    trial = experiment.trials[decision.trial]
    where = trial.label + f", {trial.noise}" * bool(trial.noise)
    if len(experiment.conditions) > 1:
        where = f"{experiment.conditions[trial.condition].name}: {where}"
    tests = [
        _test([sources], experiment) + _times(times)
        for sources, times in ((key, len(list(same))) for key, same in groupby(decision.tests))
    ]
    end = "does not respond"
    if decision.response:
        end = f"{'keeps' if decision.early else 'answers'} "
        end += f"“{experiment.responses[decision.response - 1]}”"
    if decision.response_sources:
        end += f", read from {experiment.stimuli_named(decision.response_sources)}"
    return sentence(f"on the trial “{where}” it {listed([*tests, end])}")
