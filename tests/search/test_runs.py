from dataclasses import replace

import pytest
from readable_models import FIRST

import gems_lang as gems
from gems_lang.search.options import SearchOptions
from gems_lang.search.run import SearchRun

DMTS = gems.experiment()
SEARCHES = pytest.mark.parametrize("search", ["phased", "archive"])
BOUNDS = tuple((name, ms * 7 // 10, ms * 13 // 10) for name, ms in DMTS.timings.items())


def finished(run):
    while not run.done:
        run.step()
    return run


def search_for(task=DMTS, seed=1, **options):
    return finished(SearchRun(task, SearchOptions(**options), seed)).result()


@SEARCHES
@pytest.mark.parametrize("name", ["dmts", "posner", "dmts-delays"])
def test_every_kept_score_is_the_programs_own(search, name):
    task = gems.experiment(name, overrides=["fitness.objective=papers"])
    population = finished(SearchRun(task, SearchOptions(search, 500, 40), 2)).population
    scores = gems.evaluate(map(population.program, range(len(population.models))))
    for figure in ("fitness", "accuracy", "response_time", "size"):
        assert population.models[figure] == pytest.approx(
            getattr(scores, figure), abs=1e-12, nan_ok=True
        )


@pytest.mark.parametrize(
    "options",
    [
        SearchOptions("phased", 2500, 30),
        SearchOptions("archive", 2500, 30),
        SearchOptions("archive", 2500, 30, time_bounds=BOUNDS),
    ],
)
def test_a_restored_run_goes_on_exactly(options):
    first = SearchRun(DMTS, options, 5)
    for _ in range(15):
        first.step()
    second = finished(SearchRun(DMTS, options, 5, state=first.state()))
    assert replace(finished(first).result(), seconds=0) == replace(second.result(), seconds=0)


@SEARCHES
@pytest.mark.parametrize("count", [1, 99, 100, 1234])
def test_a_budget_of_evaluations_is_exact(search, count):
    assert search_for(search=search, population=100, evaluations=count).evaluations == count


def test_the_papers_budget():
    assert SearchOptions().budget == 1_255_000


def test_runs_of_one_seed_differ():
    bests = {
        finished(SearchRun(DMTS, SearchOptions(population=200, generations=3), 1, run))
        .result()
        .best
        for run in range(3)
    }
    assert len(bests) == 3


def test_phases_follow_the_leader():
    history = search_for(search="phased", population=300, generations=20, start=(FIRST,)).history
    assert [record.phase for record in history[:4]] == [1, 2, 3, 3]
    assert history[-1].best_fitness <= gems.evaluate(FIRST).fitness
    stuck = search_for(
        gems.experiment("dmts", "no-stm"), search="phased", population=300, generations=20
    )
    assert {record.phase for record in stuck.history} == {1}
    assert stuck.models == ()


def test_the_default_search_finds_varied_good_models_best_first():
    result = search_for(generations=60)
    fitness = gems.evaluate(result.models).fitness.tolist()
    assert fitness == sorted(fitness)
    assert fitness[0] == pytest.approx(result.history[-1].best_fitness)
    assert fitness[0] < 0.036 < fitness[-1] <= 0.1
    assert len(set(result.models)) == len(result.models)
    assert len(gems.strategies(result.models)) >= 4


@pytest.mark.parametrize(
    "name, generations",
    [("posner", 100), ("sternberg", 12), ("choice", 100), ("dmts-delays", 20), ("dmts-lapses", 20)],
)
def test_good_models_show_the_human_effects(name, generations):
    task = gems.experiment(name)
    best = gems.evaluate(search_for(task, generations=generations).models[0])
    times = [condition.response_time for condition in best.conditions]
    accuracies = [condition.accuracy for condition in best.conditions]
    if name in ("posner", "sternberg"):
        assert times[-1] > times[0] + 80
    if name == "choice":
        assert times[0] > times[-1] + 300
        assert accuracies[0] < accuracies[-1]
    if name == "dmts-delays":
        assert accuracies[0] > accuracies[1] > accuracies[2]
    if name == "dmts-lapses":
        assert best.accuracy == pytest.approx(0.957, abs=0.005)


@SEARCHES
def test_a_search_can_start_from_simplified_models(search):
    start = gems.parse("""(PROGN (INPUT-TARGET) (PUT-STM) (WAIT-1757) (INPUT-LEFT) (PUT-STM)
        (IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT)))""")
    assert search_for(search=search, population=50, generations=2, start=(start,)).best == start
    with pytest.raises(gems.GemsError, match="has no COMPARE-1-2"):
        search_for(gems.experiment("dmts", "no-cmp-1-2"), search=search, start=(start,))


def test_evolved_times_stay_in_bounds_and_survive_a_file(tmp_path):
    result = search_for(generations=40, time_bounds=BOUNDS)
    gems.write(result.models, tmp_path / "models.gems")
    again = gems.read(tmp_path / "models.gems")
    assert gems.evaluate(again[0]).fitness == pytest.approx(result.history[-1].best_fitness)
    assert gems.evaluate(again).good.all()
    assert len({model.times for model in again}) > 10
    for model in again:
        assert all(low <= dict(model.times)[name] <= high for name, low, high in BOUNDS)


@pytest.mark.parametrize(
    "options",
    [
        {"search": "phase"},
        {"population": 1},
        {"generations": -1},
        {"seconds": float("nan")},
        {"population": 2.5},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(gems.GemsError):
        SearchOptions(**options)
