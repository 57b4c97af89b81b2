"""The example's three ways to scan memory, and small studies simulated from them."""

from pathlib import Path

from gems_lang.analysis.validation.simulation import Sample, plain_behaviour, simulate_study
from gems_lang.experiments.deriving import with_humans
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.files import read

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = [EXAMPLES / f"{name}.gems" for name in ("exhaustive", "self-terminating", "constant-time")]
EXHAUSTIVE, SELF_TERMINATING, CONSTANT = (read(file)[0] for file in FILES)
EVIDENCE, PAPERS = ({"fitness.objective": name} for name in ("evidence", "papers"))
PROBES = experiment(EXAMPLES / "sternberg-probes.toml", overrides=EVIDENCE)
STERNBERG = experiment("sternberg", overrides=EVIDENCE)


def simulate(model, task, sample, seed):
    return simulate_study(plain_behaviour(model, task), sample, seed)


def trials(participants=6, each=12, seed=0):
    return simulate(EXHAUSTIVE, STERNBERG, Sample(participants, each), seed)


def study(data=None):
    return with_humans(STERNBERG, trials() if data is None else data)


def saved_study(folder, data, options=""):
    """An experiment file that reads these trials from a CSV file."""
    data.assign(size=data.condition.str[-1]).to_csv(folder / "trials.csv", index=False)
    path = folder / "scan.toml"
    path.write_text(
        'extends = "sternberg"\nfitness.objective = "evidence"\neffects.set-size = false\n'
        '[human.data]\nfile = "trials.csv"\n'
        'participant = "participant"\ncorrect = "correct"\nresponse_time = "response_time"\n'
        + options
    )
    return path
