"""Recovery studies."""

import shutil

import pytest
from command import gems
from known_scans import (
    CONSTANT,
    EXAMPLES,
    EXHAUSTIVE,
    FILES,
    PAPERS,
    PROBES,
    SELF_TERMINATING,
    STERNBERG,
    study,
)
from readable_models import FIRST
from searches import TINY

import gems_lang
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.loading.load import experiment
from gems_lang.workflows.recover import recover

ONCE, ONCE_OPTIONS = {"seed": 1, "jobs": 1}, ["--seed=1", "--jobs=1"]


def test_each_scan_comes_back_and_shuffled_labels_give_no_effect():
    result = recover(FILES, PROBES, repeats=1, participants=60, **ONCE)
    assert result.confusion() == {
        "exhaustive": {"an exhaustive scan of memory": 1},
        "self-terminating": {"a self-terminating scan of memory from the newest item": 1},
        "constant-time": {"a parallel match against memory": 1},
    }
    assert (len(result.shuffles), result.false_claims) == (1, 0)
    assert "1 of 1 for exhaustive" in result.summary()


def test_a_search_that_finds_nothing_recovers_nothing():
    result = recover({"<b>": EXHAUSTIVE}, with_overrides(study(), PAPERS), repeats=2, **TINY)
    assert result.confusion("strategy") == {"<b>": {"no good model": 2}}
    assert result.recovered() == {"<b>": 0}
    assert (result.sample.participants, result.shuffled_source) == (6, "the real trials")
    assert "&lt;b&gt;" in result.html


def test_there_is_no_control_without_an_effect():
    result = recover(CONSTANT, STERNBERG, repeats=1, **ONCE)
    assert result.to_json()["false_claims"] is None
    assert "no effect for shuffling to remove" in " ".join(result.summary().split())


def test_simulated_trials_leave_dmts_under_the_papers_objective():
    result = recover(FIRST, experiment("dmts"), repeats=1, participants=5, **TINY)
    [own] = (one.experiment for one in result.evolutions)
    assert own.objective == "papers"
    assert own.conditions[0].human.response_time == pytest.approx(750, abs=150)


def test_studies_say_what_was_shown_if_the_real_data_do(tmp_path):
    gems_lang.simulate(SELF_TERMINATING, PROBES, trials=10, participants=40, seed=1).to_csv(
        tmp_path / "trials.csv"
    )
    (tmp_path / "task.toml").write_text(
        f"extends = '{EXAMPLES / 'sternberg-probes.toml'}'\n[human.data]\nfile = 'trials.csv'\n"
        "participant = 'participant'\ncondition = 'condition'\nresponse = 'response'\n"
        "correct = 'correct'\nresponse_time = 'response_time'\n"
        "shown = { digit = 'digit', probe = 'probe' }"
    )
    result = recover(SELF_TERMINATING, tmp_path / "task.toml", repeats=1, **ONCE)
    assert all(one.experiment.display_trials for one in result.evolutions)
    assert (result.recovered(), result.false_claims) == ({"model 1": 1}, 0)
    # The probe's position tells a scan from one end from a scan from the other.
    assert not result.truths[0].found[0].equals


def test_a_recovery_resumes_without_its_files(tmp_path):
    copy, out = shutil.copytree(EXAMPLES, tmp_path / "examples"), tmp_path / "out"
    options = ["--repeats=1", "--trials=5", "--set", "fitness.objective=evidence", *ONCE_OPTIONS]
    first = gems("recover", copy / "exhaustive.gems", *options, "--out", out, "--json").json
    shutil.rmtree(copy)
    assert first["sample"]["trials"] == 5
    assert len(first["known"][0]["found"][0]["score"]["conditions"]) == 12
    assert gems("recover", "--resume", "--out", out, "--json").json == first
    assert gems("report", out, "--json").json == first
    assert "trials was 5" in gems("recover", "--resume", "--out", out, "--trials=6").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recover"], "known models to simulate"),
        (["recover", FILES[0], "--repeats=0"], "repeats must be"),
        (["recover", FILES[0], "-e", "dmts"], "unknown operator"),
        (["recover", "-"], "too soon for a person"),
    ],
)
def test_bad_requests_are_refused(tmp_path, arguments, message):
    finished = gems(*arguments, "--out", tmp_path / "out", stdin="(RESPOND-LEFT)")
    assert finished.status == 2
    assert message in finished.err
