import re
from pathlib import Path

import pytest
from command import gems
from extreme_models import AT_THE_LIMITS, PAST_THE_LIMITS

from gems_lang import experiment, parse
from gems_lang.experiments import limits as experiment_limits
from gems_lang.language import limits
from gems_lang.machine import workload
from gems_lang.machine.backends.backend import PLAIN
from gems_lang.machine.machine import MAX_EVENTS, MAX_ROWS
from gems_lang.machine.workload import backend_to_run
from gems_lang.search.options import MAX_POPULATION
from gems_lang.search.population import MAX_CELLS
from gems_lang.views.trees.drawing import MOST_NODES

COMMANDS = [
    "run FILE",
    "show FILE",
    "show FILE --calls",
    "show FILE --pseudocode",
    "trace FILE",
    "simplify FILE --level dead",
    "simplify FILE --level mask",
    "simplify FILE --level full",
    "equal FILE FILE",
    "strategies FILE",
    "cluster FILE FILE",
    "draw FILE --out trees.svg",
    "timing FILE",
    "evolve --from FILE --population 10 --generations 2 --seed 1 --jobs 1",
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    def on_text(command, text):
        Path("model.gems").write_text(text)
        return gems(*command.replace("FILE", "model.gems").split())

    monkeypatch.chdir(tmp_path)
    return on_text


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", ["deep-test", "deep-loop", "long-waits", "long-loops"])
def test_every_command_takes_models_at_the_limits(run, command, name):
    done = run(command, AT_THE_LIMITS[name])
    assert done.status == 0, done.err


@pytest.mark.parametrize("name", ["wide", "varied", "deep-else", "instant-loop", "endless-tests"])
def test_models_at_the_limits_are_scored(run, name):
    [score] = run("run FILE --json", AT_THE_LIMITS[name]).json
    assert score["size"] == AT_THE_LIMITS[name].count("(")
    assert 0 <= score["response_time"] <= 10_000


@pytest.mark.parametrize("name", PAST_THE_LIMITS)
def test_models_past_a_limit_are_refused(run, name):
    done = run("run FILE", PAST_THE_LIMITS[name])
    assert done.status == 2
    assert re.match(r"model.gems:1:\d+: .* limit", done.err)
    assert len(done.err) < 500


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_refuses_a_model_past_a_limit(run, command):
    done = run(command, PAST_THE_LIMITS["deep-sequence"])
    assert (done.status, done.out) == (2, "")
    assert limits.TOO_DEEP in done.err


@pytest.mark.parametrize("command", COMMANDS)
def test_an_empty_file_fails_only_where_a_model_is_needed(run, command):
    done = run(command, AT_THE_LIMITS["empty"])
    assert done.status == (2 if command.startswith(("equal", "evolve")) else 0), done.err


@pytest.fixture
def no_work_yet(monkeypatch):
    monkeypatch.setattr(workload, "_plain_visits", 0)
    monkeypatch.setattr(workload, "_compiled_jobs", set())


def test_a_small_model_that_loops_for_long_is_not_run_in_plain_python(no_work_yet):
    task = experiment("choice")
    short, long = (parse(f"(DOTIMES-100000 (WAIT-{ms}))") for ms in (5000, 0))
    assert backend_to_run({task: [short]}) is PLAIN
    assert backend_to_run({task: [long]}) is not PLAIN
    assert backend_to_run({task: [short]}) is not PLAIN


def test_a_loop_of_small_jobs_comes_to_run_compiled(no_work_yet):
    job = {experiment(): [parse("(NIL)")]}
    plain = [backend_to_run(job) is PLAIN for _ in range(20_000)]
    assert plain == sorted(plain, reverse=True) and 1000 < sum(plain) < 20_000


def test_the_manual_states_the_limits():
    page = (Path(__file__).parents[2] / "docs" / "files.md").read_text("utf-8")
    named = {**vars(limits), **vars(experiment_limits)}
    values = {name: value for name, value in named.items() if isinstance(value, int)}
    stated = [
        f"{v >> 20} MiB" if name.endswith("BYTES") else f"{v:,}" for name, v in values.items()
    ]
    others = (MAX_EVENTS, MAX_ROWS, MAX_POPULATION, MAX_CELLS, *MOST_NODES.values())
    for figure in [*stated, *(f"{value:,}" for value in others)]:
        assert re.search(rf"\| {figure}(?: \||, )", page), figure
