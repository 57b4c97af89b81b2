"""Lay an experiment out as the tables that kernels read."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from gems_lang.experiments import effects
from gems_lang.experiments.experiment import MECHANISM_TIMES, Experiment, Operator, Trial
from gems_lang.experiments.items import EMPTY, TRUE
from gems_lang.machine.backends.backend import Backend
from gems_lang.machine.kernels import layout
from gems_lang.machine.kernels.layout import Constants, Op, Pair, Run, Show, Tables, Target

_ROUTES = {
    **dict.fromkeys((effects.RESPOND, effects.STORE), layout.PASSING),
    **dict.fromkeys((effects.RECALL, effects.COMPARE, effects.CLEAR), layout.FROM_MEMORY),
    effects.LOOK: layout.LOOKING,
}
_CONTROL_ROUTES = {
    **dict.fromkeys((effects.WAIT, effects.SEQUENCE), layout.PASSING),
    **dict.fromkeys((effects.BRANCH, effects.LOOP), layout.NESTING),
}


def user_operators(experiment: Experiment) -> list[Operator]:
    """The operators that are Python functions, in the order of the kernel's callback."""
    return [op for op in experiment.operators.values() if op.effect == effects.CUSTOM]


def mappings(experiment: Experiment) -> tuple[list[Pair], dict[str, tuple[int, int]]]:
    """All operators' mapping entries, and each operator's range of them."""
    pairs: list[Pair] = []
    ranges = {}
    for op in experiment.operators.values():
        entries = [Pair(experiment.code(item), value) for item, value in op.mapping]
        entries += [Pair(stimulus, value) for stimulus, value in op.places]
        if entries:
            ranges[op.name] = (len(pairs), len(pairs) + len(entries))
            pairs += entries
    for index, op in enumerate(user_operators(experiment)):
        ranges[op.name] = (len(pairs), len(pairs) + len(op.slots))
        pairs += [*(Pair(place) for place in op.slots), Pair(value=index)]
    return pairs, ranges


def _route(experiment: Experiment, effect: int) -> int:
    """The tight loop knows nothing of failures, or of where attention rests."""
    if effect in _CONTROL_ROUTES:
        return _CONTROL_ROUTES[effect]
    if experiment.objective == "evidence" or experiment.has_effect(effects.RESPOND_HERE):
        return layout.DISPATCHED
    return _ROUTES.get(effect, layout.DISPATCHED)


def _lingers(experiment: Experiment, effect: effects.Effect) -> bool:
    times = experiment.timings
    if experiment.objective != "evidence" or effect.has_children:
        return False
    if effect.writes == effects.WRITES_RESPONSE:
        return bool(times["switch"] or times["priming"] or experiment.parameters.get("early-stop"))
    return effect.fails == effects.MISSED_LOOK and times["shift"] > 0


def op_row(experiment: Experiment, op: Operator, ranges: dict[str, tuple[int, int]]) -> Op:
    """An operator's row. `ranges` is from `mappings`."""
    effect = effects.EFFECTS[op.effect]
    if op.name in ranges:
        first, second = ranges[op.name]
    elif op.effect == effects.BRANCH:
        first, second = layout.IN_TEST, 0
    elif op.responses:
        first, second = op.responses[0], op.responses[-1]
    elif op.slots:
        first, second = op.slots[0] - 1, op.slots[-1] - 1
    else:
        first, second = op.response or op.count or op.stimulus, 0
    places = {*(range(1, experiment.stm_slots + 1) if "stm" in effect.reads else op.slots)}
    has_criterion = "criterion" in effect.takes
    return Op(
        effect=op.effect,
        route=_route(experiment, op.effect),
        time=experiment.milliseconds(op.time),
        first=first,
        second=second,
        item_time=experiment.milliseconds(op.item_time),
        arity=op.arity,
        reads=sum(1 << place for place in places) | ("attended" in effect.reads),
        writes=effect.writes,
        responds=-(op.effect == effects.RESPOND),
        stores=-(op.effect == effects.STORE),
        recalls=-(op.effect == effects.RECALL),
        compares=-(op.effect == effects.COMPARE),
        consults=layout.PLACE * ("place" in effect.reads)
        | layout.THRESHOLD * ("threshold" in effect.reads),
        lingers=int(_lingers(experiment, effect)),
        fails=effect.fails,
        fitted=int(experiment.is_fitted(op.time)),
        literal=int(op.name == f"WAIT-{op.time}"),
        criterion=float(experiment.parameters.get("criterion", op.criterion) * has_criterion),
    )


def strongest_drive(experiment: Experiment) -> float:
    """About the most that a race can be driven by, which sets the scale of its numbers."""
    races = [op for op in experiment.operators.values() if op.effect in effects.RACES]
    shown = (items[0] for trial in experiment.trials for items in trial.shown if len(items) == 1)
    numbers = {item for item in shown if not isinstance(item, str)} if races else set()
    if not numbers or all(op.effect in effects.LIKENESS_RACES for op in races):
        return 0.5
    whole = any(op.effect == effects.RACE_TWO for op in races)
    return (max(numbers) - min(numbers)) / (1 if whole else 2) or 1.0


def _race_times(experiment: Experiment) -> list[int]:
    if not experiment.has_effect(*effects.RACES):
        return []
    from gems_lang.machine.races import mean_times

    return mean_times(experiment.parameters, strongest_drive(experiment))


def _likeness(experiment: Experiment) -> list[float]:
    table, symbols = experiment.likeness, experiment.symbols
    return [table.between(one, other) for one in symbols for other in symbols] if table else []


def build_tables(experiment: Experiment, backend: Backend) -> Tables:
    """Everything about an experiment but its operators' rows."""
    items: list[int] = []
    shows = [_shows(experiment, trial, items) for trial in experiment.trials]
    runs = _runs(experiment, shows)
    for group in _side_by_side(runs, shows):
        _give_lanes(group, runs, shows)
    routes = {_route(experiment, op.effect) for op in experiment.operators.values()}
    dispatches = layout.DISPATCHED in routes
    return Tables(
        constants=backend.records(Constants, [_constants(experiment)]),
        runs=backend.records(Run, runs),
        shows=backend.records(Show, [show for trial in shows for show in trial]),
        items=backend.integers(items),
        pairs=backend.records(Pair, mappings(experiment)[0]) if dispatches else None,
        likeness=backend.floats(_likeness(experiment)),
        race_times=backend.integers(_race_times(experiment)),
        targets=backend.records(Target, _targets(experiment)),
    )


def _shows(experiment: Experiment, trial: Trial, items: list[int]) -> list[Show]:
    """A trial's stimuli, whose values are added to `items`."""
    shows = []
    windows = experiment.conditions[trial.condition].windows
    for index, (shown, (onset, offset)) in enumerate(zip(trial.shown, windows, strict=True)):
        values = [experiment.code(item) | 1 << (layout.SOURCE_SHIFT + index) for item in shown]
        forgotten = trial.forgotten[index]
        shows.append(
            Show(
                onset=onset,
                offset=offset if values else -1,
                value=values[0] if values else 0,
                start=len(items),
                count=len(values),
                forgotten=layout.NEVER if forgotten is None else forgotten,
            )
        )
        items += values
    return shows


def _runs(experiment: Experiment, shows: list[list[Show]]) -> list[Run]:
    runs = []
    remembering: dict[object, int] = {}
    for index, trial in enumerate(experiment.trials):
        condition = experiment.conditions[trial.condition]
        forgotten = min((show.forgotten for show in shows[index]), default=layout.NEVER)
        runs.append(
            Run(
                shows=index * len(experiment.stimuli),
                opens=condition.response_opens,
                origin=condition.origin,
                limit=condition.limit,
                horizon=min(condition.limit, forgotten - 1),
                twin=remembering.get((trial.condition, trial.shown), -1),
                correct=trial.correct,
                weight=float(trial.weight),
            )
        )
        if forgotten == layout.NEVER:
            remembering[trial.condition, trial.shown] = index
    return runs


def _side_by_side(runs: list[Run], shows: list[list[Show]]) -> Iterator[list[int]]:
    """Groups of nearby trials that forget nothing, and differ only in their items."""
    group: list[int] = []
    alike = None
    for index, run in enumerate(runs):
        if run.horizon < run.limit or len(_few_codes(shows[index])) > 1 << layout.LANE_BITS - 1:
            continue
        own = run.opens, run.limit, [(show.onset, show.offset) for show in shows[index]]
        if own != alike or index >= group[0] + layout.LANES:
            yield from [group] * (len(group) > 1)
            group, alike = [], own
        group.append(index)
    yield from [group] * (len(group) > 1)


def _few_codes(shows: list[Show]) -> list[int]:
    """A trial's items, by their codes in a lane. Only which are the same matters there."""
    return list(dict.fromkeys([EMPTY, TRUE, *(show.value & layout.ITEM_MASK for show in shows)]))


def _give_lanes(group: list[int], runs: list[Run], shows: list[list[Show]]) -> None:
    """Let some trials run side by side, and add the stimuli that they are then shown."""
    packed = [replace(show, value=show.value & layout.SOURCE_MASK) for show in shows[group[0]]]
    mates = 0
    for index in reversed(group):
        run, codes, place = runs[index], _few_codes(shows[index]), index - group[0]
        for show, own in zip(packed, shows[index], strict=True):
            show.value |= codes.index(own.value & layout.ITEM_MASK) << layout.LANE_BITS * place
            run.truths |= (
                own.value & layout.SOURCE_MASK if own.value & layout.ITEM_MASK == TRUE else 0
            )
        run.lane = 1 << layout.LANE_BITS * (place + 1) - 1
        run.mates = mates = mates | run.lane
        run.packed = len(shows) * len(packed)
    shows.append(packed)


def _targets(experiment: Experiment) -> list[Target]:
    targets: list[Target] = []
    total = sum(condition.weight for condition in experiment.conditions)
    for index, group in groupby(experiment.trials, lambda trial: trial.condition):
        condition, weights = experiment.conditions[index], [trial.weight for trial in group]
        start, human = targets[-1].stop if targets else 0, condition.human
        targets.append(
            Target(
                start=start,
                stop=start + len(weights),
                total=float(sum(weights)),
                share=condition.weight / total,
                accuracy=math.nan if human.accuracy is None else human.accuracy,
                response_time=math.nan if human.response_time is None else human.response_time,
            )
        )
    return targets


def _measured(figures: Sequence[float | None]) -> int:
    return max(1, sum(figure is not None for figure in figures))


def _constants(experiment: Experiment) -> Constants:
    fitness, humans = experiment.fitness, [condition.human for condition in experiment.conditions]
    by_evidence = experiment.objective == "evidence"
    return Constants(
        slots=experiment.stm_slots,
        stimuli=len(experiment.stimuli),
        symbols=len(experiment.symbols),
        **{name: experiment.timings.get(name, 0) * by_evidence for name in MECHANISM_TIMES},
        strongest=strongest_drive(experiment),
        median=int(experiment.statistic == "median"),
        correct_only=int(experiment.correct_only),
        time_omissions=int(fitness.time_omissions),
        accuracy_weight=fitness.accuracy / _measured([human.accuracy for human in humans]),
        time_weight=fitness.time / _measured([human.response_time for human in humans]),
        size_weight=fitness.size,
        time_scale=fitness.time_scale,
        size_target=fitness.size_target,
        size_scale=fitness.size_scale,
        good=fitness.good,
    )
