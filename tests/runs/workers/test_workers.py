"""Real processes: workers, signals, and a Dask cluster on loopback."""

import json
import math
import os
import re
import signal
import socket
import threading
from functools import partial

import psutil
import pytest
from command import gems
from searches import LENIENT, SMALL, compare, outputs, started, wait_for

from gems_lang.errors import GemsError
from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.operators.custom import operator
from gems_lang.language.files import read
from gems_lang.runs.request import Request
from gems_lang.runs.results import load_results
from gems_lang.runs.session import open_session, open_workers
from gems_lang.runs.workers import dask as dask_workers
from gems_lang.runs.workers import searching, slices
from gems_lang.workflows.evolve import evolve

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")
STUDY = {"population": 200, "generations": 20, "runs": 3, "seed": 5}
LOOPBACK = {
    "host": "127.0.0.1",
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}
MAIN = "import sys; from gems_lang.cli.app import main; main(sys.argv[1:])"


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    out = tmp_path_factory.mktemp("one-process")
    compare(out=out, jobs=1, **STUDY)
    return outputs(out)


@pytest.fixture
def short_slices(monkeypatch):
    monkeypatch.setattr(slices, "LONGEST", 0.01)
    monkeypatch.setattr(slices, "SHORTEST", 0.01)


@pytest.fixture(scope="module")
def dask():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local:
        yield local


def awaken(session):
    """Wait for a worker, since the caller would otherwise finish a small job by itself."""
    session.workers.hire(2, int)
    wait_for(session.workers.lanes)


def test_workers_give_the_same_bytes_and_every_record(expected, short_slices, tmp_path):
    seen = []
    request = Request.of({"out": tmp_path, "jobs": 2, "callback": seen.append, **STUDY})
    arms = [request.arm(n, experiment("dmts", n, LENIENT)) for n in ("base", "timings-1")]
    with open_session("compare", request, arms) as session:
        awaken(session)
        found = session.search()
    assert outputs(tmp_path) == expected
    for arm in found:
        for number in (1, 2, 3):
            own = [g.generation for g in seen if (g.arm, g.run) == (arm.name, number)]
            assert own == list(range(21))
        assert {model.context.loaded for model in arm.models} == {arm.experiment}


def test_map_keeps_order_uses_workers_and_raises_their_errors():
    with open_workers(2) as workers:
        workers.hire(2, int)
        wait_for(workers.lanes)
        assert workers.map(partial(pow, 2), range(50)) == [2**n for n in range(50)]
        assert set(workers.map(lambda _: os.getpid(), range(9))) - {os.getpid()}
        assert workers.map(abs, []) == []
        with pytest.raises(ValueError, match="domain"):
            workers.map(math.sqrt, [-1, 1])


@posix
def test_a_killed_worker_is_a_clear_error():
    caller = os.getpid()
    with open_workers(2) as workers, pytest.raises(GemsError, match="worker process was killed"):
        workers.hire(2, int)
        wait_for(workers.lanes)
        workers.map(lambda _: os.getpid() == caller or os._exit(1), range(4))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_workers_end_with_a_killed_command_whose_id_they_still_report(tmp_path):
    """On Windows, a process keeps its parent's id after the parent has gone."""
    code = """
import os, sys, time, searches
from gems_lang.runs.session import open_workers
def as_on_windows(parent=os.getpid()):
    os.getppid = lambda: parent
with open_workers(2) as workers:
    workers.hire(2, as_on_windows)
    searches.wait_for(workers.lanes)
    open(sys.argv[1], "w").close()
    time.sleep(600)
"""
    with started(code, tmp_path / "ready", prelude="") as process:
        wait_for((tmp_path / "ready").exists)
        helpers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        assert helpers
        wait_for(lambda: not any(map(is_alive, helpers)), 30)


@posix
def test_a_study_killed_at_several_moments_resumes_to_the_same_bytes(expected, tmp_path):
    code = f"""
import sys, time, searches
slowly = lambda _: time.sleep(0.02)
searches.compare(out=sys.argv[1], jobs=2, resume=True, callback=slowly, **{STUDY})
"""
    for moment in ("manifest.json", "arms/1-*/runs/*.npz", "arms/2-*/runs/1.json"):
        with started(code, tmp_path) as process:
            wait_for(lambda: process.poll() is not None or any(tmp_path.glob(moment)))  # noqa: B023
            assert process.poll() is None, process.stderr.read()
            helpers = psutil.Process(process.pid).children(recursive=True)
            process.kill()
        wait_for(lambda: not any(map(is_alive, helpers)))  # noqa: B023
        assert not all(one.finished for one in load_results(tmp_path).evolutions)
    assert helpers
    compare(out=tmp_path, resume=True, jobs=1)
    assert outputs(tmp_path) == expected


@posix
def test_gems_study_resumes_after_a_kill_with_only_its_folder(tmp_path):
    options = ("--settings", "base,timings-1", "--runs", 2, "--population", 100, "--seed", 1)
    assert gems("study", *options, "--jobs", 1, "--out", tmp_path / "whole").status == 0
    out = tmp_path / "killed"
    with started(MAIN, "study", *options, "--jobs", 2, "--out", out) as process:
        wait_for(lambda: process.poll() is not None or any(out.glob("arms/*/runs/*.json")))
        process.kill()
    assert not (out / "report.html").exists()
    assert gems("study", "--resume", "--out", out).status == 0
    assert outputs(out) == outputs(tmp_path / "whole")


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_models_and_says_how_to_go_on(number, tmp_path):
    options = ("--population", 200, "--seconds", 600, "--runs", 2, "--jobs", 2, "--set", *LENIENT)
    with started(MAIN, "evolve", *options, "--out", tmp_path) as process:
        wait_for(lambda: process.poll() is not None or any(tmp_path.glob("runs/*.json")))
        os.killpg(process.pid, number)
        _, err = process.communicate(timeout=60)
    assert process.returncode == 130, err
    assert f"gems evolve --resume --out {tmp_path}" in err
    assert "Traceback" not in err
    assert read(tmp_path / "models.gems") == list(load_results(tmp_path).evolutions[0].models) != []


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(dask, expected, short_slices, tmp_path):
    victims = [next(iter(dask.workers.values())).pid]

    def lose_a_worker(record):
        if victims and record.run == 2:
            psutil.Process(victims.pop()).kill()

    compare(out=tmp_path, scheduler=dask.scheduler_address, callback=lose_a_worker, **STUDY)
    assert not victims
    assert outputs(tmp_path) == expected


def test_a_users_operator_and_analysis_reach_the_cluster(dask):
    @operator(reads=("stm-1", "stm-2"), tells_items_apart=False)
    def differ(first, second):
        return first != second

    own = experiment("dmts", overrides=LENIENT, operators=[differ])
    there = evolve(own, scheduler=dask.scheduler_address, **SMALL)
    assert there.models == evolve(own, **SMALL).models
    assert any("DIFFER" in model.names for model in there.models)
    with open_workers(scheduler=dask.scheduler_address) as workers:
        assert workers.map(partial(pow, 2), range(9)) == [2**n for n in range(9)]
        assert os.getpid() not in workers.map(lambda _: os.getpid(), range(4))


def test_a_worker_of_another_version_is_refused(dask, monkeypatch):
    monkeypatch.setattr(searching, "__version__", "0.0.1")
    with pytest.raises(GemsError, match=r"install 0\.0\.1 there"):
        evolve(scheduler=dask.scheduler_address, **SMALL)


@pytest.mark.parametrize("process", ["worker", "scheduler"])
def test_a_cluster_without_the_package_is_refused(process, dask, tmp_path):
    without = "import sys; sys.modules['gems_lang'] = None; from distributed.cli import dask_"
    file = tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    own = {
        "worker": [dask.scheduler_address, "--no-nanny", "--nthreads", "1"],
        "scheduler": ["--port", "0", "--scheduler-file", file],
    }
    code = f"{without}{process} as command; command.main()"
    wait_for(lambda: len(dask.scheduler.workers) == 2)
    with started(code, *own[process], *local, prelude=""):
        wait_for(lambda: len(dask.scheduler.workers) > 2 or (file.exists() and file.read_text()))
        address = json.loads(file.read_text())["address"] if file.exists() else own["worker"][0]
        ran = gems("evolve", "--scheduler", address, "--out", tmp_path / "out")
    wait_for(lambda: len(dask.scheduler.workers) == 2)
    assert ran.status == 2
    assert re.search(f"the Dask {process} at tcp://127.0.0.1:.* cannot load gems", ran.err)
    assert not (tmp_path / "out").exists()


def test_losing_the_scheduler_is_a_clear_error(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(dask_workers, "_CONNECT_SECONDS", 2)
    empty = distributed.LocalCluster(n_workers=0, **LOOPBACK)
    closer = threading.Thread(
        target=lambda: (wait_for((tmp_path / "manifest.json").exists), empty.close())
    )
    closer.start()
    ran = gems("evolve", "--scheduler", empty.scheduler_address, "--out", tmp_path)
    closer.join()
    assert ran.status == 2
    assert "lost the Dask scheduler" in ran.err


def test_an_unreachable_scheduler_is_a_clear_error_that_changes_nothing(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(dask_workers, "_CONNECT_SECONDS", 0.3)
    compare(out=tmp_path, jobs=1, **SMALL)
    before = outputs(tmp_path)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
    ran = gems("evolve", "--scheduler", address, "--out", tmp_path, "--force")
    assert ran.status == 2
    assert f"cannot reach a Dask scheduler at {address}" in ran.err
    assert outputs(tmp_path) == before
