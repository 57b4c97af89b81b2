import json
from pathlib import Path

import pytest

from gems_lang.experiments.loading.load import experiment
from gems_lang.language.files import read
from gems_lang.language.reading.parsing import parse
from gems_lang.machine.backends.backend import PLAIN, compiled
from gems_lang.scoring.scores import evaluate, score_each

DATA = Path(__file__).parents[1] / "data"
CASES = [json.loads(line) for line in (DATA / "scores.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("backend", [lambda: PLAIN, compiled], ids=["plain", "compiled"])
@pytest.mark.parametrize("name, setting", sorted({(c["experiment"], c["setting"]) for c in CASES}))
def test_scores_match_an_independent_interpreter(name, setting, backend):
    cases = [c for c in CASES if (c["experiment"], c["setting"]) == (name, setting)]
    scores = score_each([parse(c["program"]) for c in cases], experiment(name, setting), backend())
    for case, score in zip(cases, scores, strict=True):
        for key in ("size", "accuracy", "response_time", "fitness"):
            assert getattr(score, key) == pytest.approx(case[key], abs=1e-9), case


def test_the_published_models_get_their_published_fitness():
    first, second = read(DATA / "figure-5.gems")
    assert round(evaluate(first, experiment("dmts-published")).fitness, 3) == 0.040
    assert round(evaluate(second, experiment("dmts-published", "timings-1")).fitness, 3) == 0.037
