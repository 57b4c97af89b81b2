"""From a well-formed, self-contained definition to an Experiment."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from statistics import fmean
from typing import Any

from gems_lang.errors import GemsError, did_you_mean
from gems_lang.experiments import effects
from gems_lang.experiments.contrasts import build_contrasts
from gems_lang.experiments.definition import Definition, OperatorTable, SearchTable
from gems_lang.experiments.experiment import (
    MECHANISM_TIMES,
    Condition,
    Experiment,
    Fitness,
    Likeness,
    Objective,
    Operator,
    SearchSpace,
    Stimulus,
    Trial,
)
from gems_lang.experiments.items import FIRST_NUMBER, LARGEST_NUMBER, WITHHOLD, Item, plain
from gems_lang.experiments.keys import Mistake, choose, refuse_repeats, suggestion
from gems_lang.experiments.likeness.items import likeness_of, refuse_strangers
from gems_lang.experiments.operators.names import FAMILY_EXAMPLES, operator_named, spelled
from gems_lang.experiments.operators.offers import TaskOutline
from gems_lang.experiments.operators.repertoire import Repertoire
from gems_lang.experiments.people.figures import human_targets, restricted
from gems_lang.experiments.trials.conditions import build_conditions, design
from gems_lang.experiments.trials.folding import build_trials
from gems_lang.experiments.trials.noise import rate_key, rate_of
from gems_lang.experiments.trials.possibilities import possibilities
from gems_lang.language.program import Context

STANDARD_TIMINGS = {"input": 100, "output": 140, "cognitive": 70, "stm": 50, "syntax": 0}

_DEFAULT_SLOTS = 3
# Under the papers' scale, the whole human time, a model twice as slow as people can be good.
_TIME_SCALE = 0.25
_NOT_FLOATS = ("size_target", "time_omissions")


def build(
    definition: Definition,
    origin: Context,
    settings: tuple[str, ...],
    given: Mapping[str, Operator],
) -> Experiment:
    """The experiment that a definition describes. `given` holds its Python operators."""
    repertoire = _repertoire(definition)
    objective = definition.get("fitness", {}).get("objective") or default_objective(definition)
    offered: dict[str, OperatorTable] = {}
    timelines, likeness = build_conditions(definition), likeness_of(definition)
    if objective == "evidence":
        repertoire, offered = _for_evidence(repertoire, definition, timelines, likeness)
    operators = repertoire.operators(definition.get("operators", {}), given, offered)
    names = [one.name for one in timelines]
    if "trials" in definition.get("human", {}):
        definition = definition | {"human": restricted(definition["human"], set(names))}
    trials, display_trials = build_trials(definition, timelines, operators, likeness)
    if likeness:
        refuse_strangers(likeness, repertoire.stimuli, trials)
    rates = {rate_key(name, one): rate_of(one) for name, one in definition.get("noise", {}).items()}
    withheld = set(names) - {names[trial.condition] for trial in trials if trial.correct}
    humans = human_targets(definition, names, withheld)
    conditions = tuple(replace(c, human=h) for c, h in zip(timelines, humans, strict=True))
    human = definition.get("human", {})
    experiment = Experiment(
        name=definition["name"],
        description=definition.get("description", ""),
        origin=origin,
        stimuli=repertoire.stimuli,
        responses=repertoire.responses,
        symbols=_symbols(definition, trials, operators),
        stm_slots=repertoire.stm_slots,
        timings=repertoire.timings,
        operators=operators,
        conditions=conditions,
        trials=trials,
        fitness=_fitness(definition, conditions),
        search=_search(definition.get("search", {})),
        statistic=human.get("statistic", "mean"),
        correct_only=human.get("correct_only", False),
        true_item=plain(definition["true_item"]) if "true_item" in definition else None,
        objective=objective,
        rates=rates,
        fixed=_fixed(definition, repertoire.timings, rates),
        likeness=likeness,
        display_trials=display_trials,
        settings=settings,
        definition=definition,
    )
    _check_search(experiment)
    _check_timings(experiment)
    _check_named_items(experiment)
    return experiment


def _repertoire(definition: Definition) -> Repertoire:
    stimuli = tuple(
        Stimulus(name, table.get("label", f"the {name}"), table.get("list", False))
        for name, table in definition["stimuli"].items()
    )
    responses = tuple(map(str, definition["responses"]))
    if WITHHOLD in map(str.casefold, responses):
        raise Mistake(
            f'leave {WITHHOLD} out: correct = "{WITHHOLD}" already means withholding a response',
            ("responses",),
        )
    timings = STANDARD_TIMINGS | definition.get("timings", {})
    refuse_repeats(map(spelled, timings), ("timings",))
    return Repertoire(stimuli, responses, definition.get("stm_slots", _DEFAULT_SLOTS), timings)


def default_objective(definition: Definition) -> Objective:
    """The objective of a definition that names none."""
    has_weights = definition.get("fitness", {}).keys() & {"accuracy", "time", "size"}
    # A factor counts even at one level, so that narrowing a design keeps its objective.
    has_conditions = bool(definition.get("factors")) or len(design(definition)) > 1
    has_more = has_conditions or "trials" in definition.get("human", {})
    return "evidence" if has_more and not has_weights else "papers"


def _fixed(
    definition: Definition, timings: Iterable[str], rates: Mapping[str, float]
) -> frozenset[str]:
    """The timings and rates that the definition gives, and does not offer for fitting."""
    known, key = [*timings, *rates], ("fitted",)
    fitted = {choose(name, known, "timing or rate", key) for name in definition.get("fitted", ())}
    # No trial would have this noise, so no fit could find it.
    if nil := [name for name, rate in rates.items() if name in fitted and not rate]:
        raise Mistake(f"a fit cannot move {nil[0]} from 0. Start it higher, such as at 0.05.", key)
    given = (
        rate_key(name, table)
        for name, table in definition.get("noise", {}).items()
        if table.keys() & {"probability", "rate", "matrix"}
    )
    return frozenset({*definition.get("timings", {}), *given} - fitted)


def _for_evidence(
    repertoire: Repertoire,
    definition: Definition,
    timelines: tuple[Condition, ...],
    likeness: Likeness | None,
) -> tuple[Repertoire, dict[str, OperatorTable]]:
    """The repertoire with what the mechanisms need, and the operators that the task calls for."""
    task = TaskOutline(
        repertoire.stimuli,
        repertoire.responses,
        timelines,
        possibilities(definition),
        definition.get("items", {}),
        likeness,
    )
    timings = dict(repertoire.timings)
    for name, ms in task.timings().items():
        timings.setdefault(name, ms)
    slots = definition.get("stm_slots", max(repertoire.stm_slots, task.slots_needed()))
    return replace(repertoire, timings=timings, stm_slots=slots), task.offers()


def _symbols(
    definition: Definition, trials: tuple[Trial, ...], operators: Mapping[str, Operator]
) -> tuple[str, ...]:
    items: dict[Item, None] = dict.fromkeys(
        [
            *(item for pool in definition.get("items", {}).values() for item in pool),
            *definition.get("likeness", {}).get("items", ()),
            *(item for trial in trials for shown in trial.shown for item in shown),
            *(item for one in operators.values() for item, _ in one.mapping),
        ]
    )
    for number in (item for item in items if not isinstance(item, str)):
        if abs(number) > LARGEST_NUMBER:
            raise Mistake(
                f"the item {number} is out of range: a number may reach ±{LARGEST_NUMBER:,}. "
                "Change its unit.",
                ("trials" if "trials" in definition else "table",),
            )
    if len(items) >= FIRST_NUMBER // 2:
        raise Mistake(f"an experiment shows fewer than {FIRST_NUMBER // 2:,} items", ("items",))
    return tuple(item for item in items if isinstance(item, str))


def _fitness(definition: Definition, conditions: tuple[Condition, ...]) -> Fitness:
    table: dict[str, Any] = dict(definition.get("fitness", {}))
    times = [one.human.response_time for one in conditions if one.human.response_time is not None]
    table.pop("objective", None)
    if times:
        table.setdefault("time_scale", max(1.0, _TIME_SCALE * fmean(times)))
    table |= {name: float(value) for name, value in table.items() if name not in _NOT_FLOATS}
    return Fitness(**table, contrasts=build_contrasts(definition, conditions))


def _search(table: SearchTable) -> SearchSpace:
    return SearchSpace(
        include=tuple(map(spelled, table.get("include", []))),
        exclude=tuple(map(spelled, table.get("exclude", []))),
        grammar=table.get("grammar_text"),
        grammar_name=table.get("grammar", SearchSpace.grammar_name),
        max_size=table.get("max_size", SearchSpace.max_size),
    )


def _check_search(experiment: Experiment) -> None:
    known = [*experiment.operators, *FAMILY_EXAMPLES]
    for field in ("include", "exclude"):
        for index, name in enumerate(getattr(experiment.search, field)):
            try:
                if field == "include" or not set(name) & set("*?["):
                    operator_named(experiment, name)
                elif not name.startswith(("WAIT", "PROG", "DOTIMES", "COMPARE")) and not any(
                    fnmatchcase(one, name) for one in known
                ):
                    raise GemsError(f"{name} matches no operator.{suggestion(name, known)}")
            except GemsError as error:
                raise Mistake(error.cause, ("search", field, index)) from error


def _check_timings(experiment: Experiment) -> None:
    """A misspelt timing would otherwise be a new one that changes nothing."""
    used = {time for one in experiment.operators.values() for time in (one.time, one.item_time)}
    general = {*STANDARD_TIMINGS, *MECHANISM_TIMES}
    known = [name for name in experiment.timings if name in used or name in general]
    mentioned = " ".join([*experiment.search.include, spelled(experiment.search.grammar)])
    for name in experiment.timings:
        if name not in known and f"WAIT-{spelled(name)}" not in mentioned:
            hint = did_you_mean(name, known) or (
                f' Name it as an operator\'s time, add "WAIT-{spelled(name)}" to search.include, '
                "or remove it."
            )
            raise Mistake(f"no operator uses the timing {name}.{hint}", ("timings", name))


def _check_named_items(experiment: Experiment) -> None:
    """An operator that names a misspelt item would silently never act."""
    definition = experiment.definition
    if "keep" in definition:
        return
    known = {item for trial in experiment.trials for shown in trial.shown for item in shown}
    known.update(*definition.get("items", {}).values())
    spellings = {str(item).casefold(): item for item in sorted(known, key=str)}
    for word in definition.get("operators", {}):
        one = experiment.operators[spelled(word)]
        for item in (item for item, _ in one.mapping if item not in known):
            alike = spellings.get(str(item).casefold())
            hint = "" if alike is None else f" The trials spell it {alike!r}; use one spelling."
            if not hint and one.effect == effects.IS_ITEM and isinstance(item, str):
                hint = did_you_mean(item, map(str, spellings.values()))
            if hint:
                raise Mistake(f"no trial shows the item {item!r}.{hint}", ("operators", word))
