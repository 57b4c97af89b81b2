"""Simulated studies: a known model's trials, from people who differ as real ones do."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import human_trials, with_overrides
from gems_lang.experiments.experiment import Experiment
from gems_lang.experiments.items import WITHHOLD
from gems_lang.experiments.people.observed import observations
from gems_lang.language.program import Program
from gems_lang.scoring.evidence.paths import FAILURES
from gems_lang.scoring.evidence.simulation import draw_trials
from gems_lang.scoring.evidence.spread import PEOPLE_SHARE, SPREAD
from gems_lang.scoring.evidence.totals import Behaviour, behaviour_of

if TYPE_CHECKING:
    import pandas as pd

_MOST_TRIALS = 5_000_000
_WIDEST_SPREAD = 2
_KINDS_OF_PEOPLE = 10
_HIGHEST_RATE = 0.95


@dataclass(frozen=True)
class Sample:
    """How many people are simulated, and how much they vary.

    `trials` is for each person in each condition. The spreads are standard deviations as shares
    of the mean: of time between trials, between people, and between one person's conditions; and
    of the rates of failure between people. A model with a fitted spread of times keeps it, if
    `own_spread`. `cells` holds a real design, as (participant, condition, trials), which then
    stands in for the two counts.
    """

    participants: int = 30
    trials: int = 20
    trial_spread: float = 0.3
    participant_spread: float = 0.2
    condition_spread: float = 0.05
    error_spread: float = 0.8
    own_spread: bool = True
    cells: tuple[tuple[str, str, int], ...] = ()

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            words = name.replace("_", " ")
            if name.endswith("spread") and not 0 <= value <= _WIDEST_SPREAD:
                raise GemsError(f"the {words} is a share of the mean, such as 0.3, not {value}.")
            if name in ("participants", "trials") and not (value >= 1 and value % 1 == 0):
                raise GemsError(f"{words} must be a whole number from 1 up, not {value}.")

    def design(self, experiment: Experiment) -> list[tuple[str, str, int]]:
        """Each participant's number of trials in each condition."""
        if self.cells:
            return list(self.cells)
        if self.participants * self.trials * len(experiment.conditions) > _MOST_TRIALS:
            raise GemsError(f"a simulated study has at most {_MOST_TRIALS:,} trials in all.")
        return [
            (str(person + 1), condition.name, int(self.trials))
            for person in range(int(self.participants))
            for condition in experiment.conditions
        ]


def sample_of(experiment: Experiment, **given: float | None) -> Sample:
    """The size and spreads of the experiment's trial-level data, or else the defaults; with any
    that are `given` in their place."""
    chosen: dict = {name: value for name, value in given.items() if value is not None}
    chosen["own_spread"] = chosen.keys().isdisjoint({"trial_spread", "participant_spread"})
    trials = human_trials(experiment)
    if trials is None:
        return Sample(**chosen)
    counts = trials.groupby(["participant", "condition"], sort=False).size()
    resized = chosen.keys() & {"participants", "trials"}
    cells = () if resized else tuple((who, name, int(n)) for (who, name), n in counts.items())
    measured = {name: value for name, value in _spreads(trials).items() if math.isfinite(value)}
    spreads: dict = {
        name: min(math.sqrt(max(0, v)), _WIDEST_SPREAD) for name, v in measured.items()
    }
    real = Sample(trials.participant.nunique(), round(counts.mean()), **spreads, cells=cells)
    return replace(real, **chosen)


def _spreads(trials: pd.DataFrame) -> dict[str, float]:
    """Variance components as shares of the squared mean. Those that cannot be estimated are NaN."""
    times = trials.response_time / trials.groupby("condition").response_time.transform("mean")
    cells = times.groupby([trials.participant, trials.condition])
    means = cells.mean().dropna()
    people = means.groupby("participant")
    within = (cells.var() / means**2).mean()
    between_cells = (people.var() / people.mean() ** 2).mean()
    sampling = within * (1 / cells.count()[means.index]).mean()
    unsure = sampling if math.isnan(between_cells) else between_cells / people.size().mean()
    wrong = (1 - trials.correct.astype(float)).groupby(trials.participant)
    rate = wrong.mean().mean()
    binomial = rate * (1 - rate) * (1 / wrong.size()).mean()
    return {
        "trial_spread": within,
        "participant_spread": people.mean().var() - unsure,
        "condition_spread": between_cells - sampling,
        "error_spread": (wrong.mean().var() - binomial) / rate**2 if rate else math.nan,
    }


def plain_behaviour(model: Program, experiment: Experiment) -> Behaviour:
    """A model's paths under either objective."""
    if experiment.objective != "evidence":
        changes = {"fitness.objective": "evidence", "stm_slots": experiment.stm_slots}
        experiment = with_overrides(experiment, changes)
    return behaviour_of(model, experiment)


def simulate_study(
    behaviour: Behaviour, sample: Sample, seed: int | np.random.Generator | None = None
) -> pd.DataFrame:
    """Trials of people who all follow a model, as a table like that of `human_trials`. They are
    trimmed as the experiment's own trials were."""
    import pandas as pd

    own, random = behaviour.experiment, np.random.default_rng(seed)
    frame = pd.DataFrame(sample.design(own), columns=["participant", "condition", "count"])
    cell = np.repeat(np.arange(len(frame)), frame.pop("count"))
    frame = frame.iloc[cell].reset_index(drop=True)
    person = pd.factorize(frame.participant)[0]
    condition = frame.condition.map({c.name: at for at, c in enumerate(own.conditions)}).to_numpy()
    spreads = np.array([sample.participant_spread, sample.condition_spread]) + 1e-9
    draws = [random.standard_normal(one.max() + 1)[one] for one in (person, cell)]
    slowness = spreads @ draws / np.linalg.norm(spreads)
    kind = random.permutation(max(person.max() + 1, _KINDS_OF_PEOPLE))[person] % _KINDS_OF_PEOPLE
    trial, response, time = np.zeros(len(cell), int), np.zeros(len(cell), int), np.zeros(len(cell))
    for index, one in enumerate(_kinds_of_people(behaviour, sample)):
        if (rows := kind == index).any():
            drawn = draw_trials(one, condition[rows], slowness[rows], random)
            trial[rows], response[rows], time[rows] = drawn.trial, drawn.response, drawn.time

    time = np.rint(time)
    due = np.array([one.correct for one in own.trials])[trial]
    frame = frame.assign(correct=response == due, response_time=time)
    if (people := observations(own)) is None:
        return frame
    if own.display_trials:
        names = np.array([WITHHOLD, *own.responses])
        frame = frame.assign(response=names[response], correct_response=names[due])
        shown = [own.trials[one.presented].shown for one in own.trials]
        for at, stimulus in enumerate(own.stimuli):
            frame[stimulus.name] = np.array([" ".join(map(str, one[at])) for one in shown])[trial]
    frame.attrs["kept"] = shortest, longest = people.kept
    return frame[((shortest <= time) & (time <= longest)) | (np.isnan(time) & people.has_misses)]


def _kinds_of_people(behaviour: Behaviour, sample: Sample) -> list[Behaviour]:
    """The model with the sample's spread of times, from careful to careless."""
    from scipy.special import gammaincinv

    values = behaviour.values
    if not (sample.own_spread and "spread" in dict(behaviour.paths.program.parameters)):
        spreads = [sample.trial_spread, sample.participant_spread, sample.condition_spread]
        variances = np.log1p(np.square(spreads)) + 1e-9
        spread = {"spread": math.sqrt(variances.sum())}
        values = values | SPREAD | spread | {PEOPLE_SHARE: 1 - variances[0] / variances.sum()}
    levels = (np.arange(100 * _KINDS_OF_PEOPLE) + 0.5) / (100 * _KINDS_OF_PEOPLE)
    factors = gammaincinv(1 / max(sample.error_spread, 1e-3) ** 2, levels)
    factors = factors.reshape(_KINDS_OF_PEOPLE, -1).mean(axis=1) / factors.mean()
    experiment = replace(behaviour.experiment, fixed=frozenset())
    return [
        replace(
            behaviour,
            experiment=experiment,
            values=values
            | {name: factor * values[name] for name in FAILURES.values()}
            | {name: min(factor * values[name], _HIGHEST_RATE) for name in experiment.rates},
        )
        for factor in factors
    ]
