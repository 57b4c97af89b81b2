"""What the reports of searches under the papers' fitness say."""

from dataclasses import replace

import pytest
from reports import SOLVERS
from searches import TINY

from gems_lang.analysis.validation.uncertainty import Rival
from gems_lang.language.program import Context
from gems_lang.scoring.scores import evaluate
from gems_lang.views.document.blocks import Card
from gems_lang.views.document.tables import Table
from gems_lang.views.papers.strategies import LEADING, best_fitness, leading, strategy_cards
from gems_lang.views.report.rivals import rivals_blocks
from gems_lang.views.text.scoring import score_lines
from gems_lang.workflows.discover import discover
from gems_lang.workflows.study import study

UNCHANGED = TINY | {"generations": 0, "runs": 1}


@pytest.fixture(scope="module")
def found():
    longer = [model.replace("WAIT-1500", "WAIT-1750") for model in SOLVERS]
    return discover(start=SOLVERS + longer, **UNCHANGED)


def many(found, best):
    """Ten families with the same gist, and a variant of one that has the best fitness of all."""
    first = found.strategies[0]
    heads = [replace(first, number=n, description=f"Way {n}.") for n in range(1, 11)]
    fittest = replace(first.best, fitness=0.001)
    return [*heads, replace(first, number=11, variant_of=best, best=fittest)]


def test_the_best_model_is_under_a_card_that_is_shown(found):
    strategies = many(found, best=9)
    assert "0.0010, in a variant of strategy 9" in best_fitness(strategies)
    assert [one.number for one in leading(strategies)] == [*range(1, LEADING), 9]


def test_no_two_cards_share_a_heading(found):
    cards = strategy_cards(many(found, best=1), 1, {"": Context()})
    assert len({one.heading for one in cards if isinstance(one, Card)}) == LEADING


def test_strategies_that_all_tie_make_no_long_table():
    tied = [Rival(number, "", evaluate("(NIL)"), 1, 1, 0.5) for number in range(1, 104)]
    assert not any(isinstance(block, Table) for block in rivals_blocks(tied))
    _, table = rivals_blocks([*tied, replace(tied[0], tied=0, distance=3.0)])
    assert len(table.rows) < 10


def test_the_funnel_ends_in_forms_that_ignore_the_lengths_of_waits(found):
    assert (found.funnel["full"], found.funnel["forms"]) == (8, 4)
    assert "4  distinct but for the lengths of their waits" in found.summary()


def test_the_methods_follow_the_run(found):
    other = discover(start=SOLVERS, search="phased", **UNCHANGED | {"seed": 77})
    assert "its archive search, starting from 8 given models" in found.html
    assert "phased search of the GEMS papers, starting from 4" in other.html
    assert f"proposed {other.evolution.evaluations:,} models in 1 run (seed 77)" in other.html


def test_a_study_defines_its_settings():
    compared = study(settings=["base", "timings-1"], start=SOLVERS, **UNCHANGED)
    for text in (compared.summary(), compared.html):
        assert "timings.input = 10 (was 100)" in " ".join(text.split()) and "fitted =" not in text


def test_a_slope_has_the_unit_of_its_factor():
    score = evaluate("(PROG2 (WAIT-FOR-PROBE) (RESPOND-ABSENT))", "sternberg")
    assert "ms per unit of size (human" in score_lines(score)[-1]
