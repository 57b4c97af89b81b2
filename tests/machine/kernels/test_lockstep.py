"""Trials that run side by side end as each would alone."""

import random
from dataclasses import replace
from itertools import product

import pytest
from naive import run_naive
from random_programs import deciding_program, random_program

import gems_lang as gems
from gems_lang.machine.backends.backend import PLAIN, compiled
from gems_lang.machine.machine import Machine

LEAVES = [
    *["INPUT-TARGET", "INPUT-LEFT", "INPUT-RIGHT", "PUT-STM", "PUT-STM", "PUT-STM", "ACCESS-STM-2"],
    *["COMPARE-1-2", "COMPARE-1-3", "COMPARE-2-3"],
]


@pytest.mark.parametrize("name", ["dmts", "dmts-published"])
def test_programs_that_store_and_compare(name):
    task, draws = gems.experiment(name, overrides=["fold=false"]), random.Random(name)
    machine, parted = Machine(task, PLAIN), 0
    for _ in range(150):
        *steps, test = draws.choices(LEAVES, k=10)
        program = gems.parse(
            f"(PROGN INPUT-TARGET PUT-STM WAIT-1500 {' '.join(steps)} PUT-STM"
            f" (IF (PROG2 {test} {draws.choice(LEAVES[-3:])}) RESPOND-LEFT RESPOND-RIGHT))"
        )
        responses = [ending.response for ending in machine.endings(program)]
        assert responses == [run_naive(program, task, trial)[0] for trial in task.trials], program
        parted += len(set(responses)) > 1
    assert parted > 5


@pytest.mark.parametrize(
    ("name", "fold"),
    [
        *product(["dmts-published", "dmts-lapses", "dmts-delays"], ["true", "false"]),
        ("sternberg", "true"),
    ],
)
def test_all_that_the_search_reads_of_an_ending(name, fold):
    task = gems.experiment(name, overrides=[f"fold={fold}", "fitness.objective=papers"])
    machine, draws = Machine(task, compiled()), random.Random(name)
    assert machine.tables.runs["lane"].any()

    def comparable(endings):
        return [replace(one, held=0, events=0) for one in endings]

    for index in range(200):
        program = (random_program, deciding_program)[index % 2](task, draws)
        assert comparable(machine.endings(program)) == comparable(machine.trace(program).endings)
