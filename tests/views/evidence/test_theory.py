"""One fitted model in words."""

from textbook import task_of, textbook

from gems_lang.scoring.fitting.estimates import Estimate
from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.views.evidence.theory import main_estimates


def test_a_frequent_failure_says_how_seldom_it_becomes_an_error():
    model = textbook("sternberg", missed_store=0.2, slip=0.02)
    estimates = tuple(Estimate(name, x, 0, 2 * x, "odds", "") for name, x in model.parameters)
    words = sorted(main_estimates(Fitted(model, 0, 0, estimates, 0, task_of("sternberg"))))
    assert words[0].startswith("Failures to store: ") and words[0].endswith("% become errors.")
    assert words[1].startswith("Motor slips: ") and words[1].endswith("].")
