"""Simulated participants: a known model's trials, with the noise that real people add."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gems_lang.analysis.machines import trace_of
from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import human_trials
from gems_lang.experiments.loading.load import experiment_for
from gems_lang.experiments.model import Experiment
from gems_lang.language.reading.parsing import ProgramLike, as_program
from gems_lang.scoring.scores import Given

if TYPE_CHECKING:
    import pandas as pd

_MOST_TRIALS = 5_000_000
_WIDEST_SPREAD = 2


@dataclass(frozen=True)
class Sample:
    """How many people are simulated, and how much they vary.

    `trials` is for each person in each condition. The spreads are standard deviations as shares
    of the mean: of time between trials, between people, and between one person's conditions; and
    of the rate of the experiment's noise between people. `cells` holds a real design, as
    (participant, condition, trials), which then stands in for the two counts.
    """

    participants: int = 30
    trials: int = 20
    trial_spread: float = 0.3
    participant_spread: float = 0.2
    condition_spread: float = 0.05
    error_spread: float = 0.8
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
    trials = human_trials(experiment)
    if trials is None:
        return Sample(**chosen)
    counts = trials.groupby(["participant", "condition"]).size()
    resized = chosen.keys() & {"participants", "trials"}
    cells = () if resized else tuple((who, name, int(n)) for (who, name), n in counts.items())
    measured = {name: value for name, value in _spreads(trials).items() if math.isfinite(value)}
    spreads = {name: min(math.sqrt(max(0, v)), _WIDEST_SPREAD) for name, v in measured.items()}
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


def simulate(
    model: ProgramLike,
    experiment: Given = None,
    sample: Sample | None = None,
    seed: int | np.random.Generator | None = None,
) -> pd.DataFrame:
    """Trials of people who all follow a model, as a table like that of `human_trials`.

    Times are the model's, multiplied by log-normal factors that leave the experiment's statistic
    (the mean or the median) where it was.
    """
    import pandas as pd

    program, random = as_program(model), np.random.default_rng(seed)
    own = experiment_for(program, experiment)
    sample = sample or sample_of(own)
    frame = pd.DataFrame(sample.design(own), columns=["participant", "condition", "count"])
    cell = np.repeat(np.arange(len(frame)), frame.pop("count"))
    frame = frame.iloc[cell].reset_index(drop=True)
    person = pd.factorize(frame.participant)[0]

    def factors(spread: float, owner: np.ndarray) -> np.ndarray:
        variance = math.log1p(spread**2)
        centre = -variance / 2 if own.statistic == "mean" else 0
        return random.lognormal(centre, math.sqrt(variance), owner.max() + 1)[owner]

    traces = list(trace_of(program, own))
    drawn = _drawn_classes(own, frame.condition.to_numpy(), person, sample.error_spread, random)
    times = np.array(
        [one.response_time if one.response or one.trial.correct else math.nan for one in traces]
    )[drawn]
    times = times * factors(sample.participant_spread, person)
    times *= factors(sample.condition_spread, cell)
    times *= factors(sample.trial_spread, np.arange(len(frame)))
    correct = np.array([one.response == one.trial.correct for one in traces])[drawn]
    return frame.assign(correct=correct, response_time=times)


def _drawn_classes(
    experiment: Experiment,
    conditions: np.ndarray,
    person: np.ndarray,
    spread: float,
    random: np.random.Generator,
) -> np.ndarray:
    """Each trial's class. Some people meet the experiment's noise more often than others."""
    from scipy.special import betaincinv

    ranks, drawn = random.random(person.max() + 1), np.zeros(len(person), int)
    home = np.array([trial.condition for trial in experiment.trials])
    noisy = np.array([bool(trial.noise) for trial in experiment.trials])
    for index, condition in enumerate(experiment.conditions):
        rows = np.flatnonzero(conditions == condition.name)
        weights = np.array([trial.weight for trial in experiment.trials]) * (home == index)
        rate = weights[noisy].sum() / weights.sum()
        rates = np.full(len(ranks), rate)
        if spread and 0 < rate < 1:
            # A beta distribution keeps the mean rate, however wide the spread.
            weight = max((1 - rate) / (rate * spread**2) - 1, 0.1)
            rates = betaincinv(rate * weight, (1 - rate) * weight, ranks)
        hit = random.random(len(rows)) < rates[person[rows]]
        for some, odds in ((rows[hit], weights * noisy), (rows[~hit], weights * ~noisy)):
            if len(some):
                drawn[some] = random.choice(len(odds), len(some), p=odds / odds.sum())
    return drawn


def shuffled(trials: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """The trials with their condition labels dealt out afresh: within each person, or between
    people where each did one condition."""
    people = trials.groupby("participant").condition
    if people.nunique().max() > 1:
        return trials.assign(condition=people.transform(lambda own: random.permutation(own)))
    groups = people.first()
    dealt = dict(zip(groups.index, random.permutation(groups), strict=True))
    return trials.assign(condition=trials.participant.map(dealt))
