"""Tasks, simulated studies and searches for the tests of the evidence objective."""

import runpy
from pathlib import Path

import gems_lang as gems
from gems_lang.search.options import SearchOptions
from gems_lang.search.theories.ladder import ladder_of
from gems_lang.search.theories.run import TheoryRun

STUDIES = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/theories/studies.py"))
THEORIES = STUDIES["THEORIES"]

CONFLICT = "(PROG4 (INPUT-FLANKER) (RESPOND-WITH) (INPUT-TARGET) (RESPOND-WITH))"


def scanning(scan="SCAN-ALL", first="(FOR-EACH-DIGIT (PUT-STM))", after=""):
    return gems.parse(f"""(PROGN {first} (WAIT-FOR-PROBE) (INPUT-PROBE)
        (IF ({scan}) (RESPOND-PRESENT) (RESPOND-ABSENT)) {after})""")


def by_evidence(source, **overrides):
    return gems.experiment(source, overrides={"fitness.objective": "evidence"} | overrides)


def written(folder, text):
    (folder / "task.toml").write_text(text)
    return by_evidence(folder / "task.toml")


def study(name, folder, seed=1):
    return by_evidence(THEORIES[name].write(folder, seed))


def searched(experiment, seed=1, **options):
    search = TheoryRun(experiment, SearchOptions(**options), seed)
    while not search.done:
        search.step()
    return search


def ladder(experiment, **options):
    return ladder_of(searched(experiment, **options).models)
