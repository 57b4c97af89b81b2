"""Every step earns its place: the screen turns away programs that fit for a silly reason."""

from importlib.resources import files

import pytest
from theories import by_evidence, scanning

import gems_lang as gems
from gems_lang.search.theories.moves import Moves
from gems_lang.search.theories.screen import Screen
from gems_lang.search.theories.vocabulary import Vocabulary

STORE = "(FOR-EACH-DIGIT (PUT-STM))"
ANSWER = "(RESPOND-PRESENT) (RESPOND-ABSENT)"
YES_ONLY = "(RESPOND-PRESENT) (WAIT-0)"
READY = f"{STORE} (WAIT-FOR-PROBE) (INPUT-PROBE)"


def passes(program, task):
    program = gems.parse(str(program))
    words = Vocabulary(by_evidence(task, **{"search.exclude": []}), program.names)
    screen, sketch = Screen(Moves(words), 32), words.sketch(program)
    [verdict] = screen([sketch])
    return verdict.errors == 0 and verdict.sound == 1 and not screen.is_padded(sketch)


@pytest.mark.parametrize(
    ("task", "program"),
    [
        ("sternberg", scanning()),
        ("sternberg", f"(PROGN {READY} (RESPOND-ABSENT) (IF (SCAN-ALL) {YES_ONLY}))"),
        ("sternberg", f"""(PROGN {READY}
            (IF (SCAN-ALL) (RESPOND-PRESENT) (PROG2 (WAIT-1) (RESPOND-ABSENT))))"""),
        ("simon", "(PROG4 (INPUT-PLACE) (RESPOND-WITH) (INPUT-LETTER) (RESPOND-WITH))"),
        ("posner", """(PROGN (WAIT-FOR-CUE) (INPUT-CUE) (LOOK-THERE) (WAIT-FOR-LEFT)
            (LOOK-AT-ONSET) (RESPOND-HERE))"""),
    ],
)  # fmt: skip
def test_theories_pass(task, program):
    assert passes(program, task)


SILLY = {
    "a scan after the response": ("sternberg", scanning("SCAN-AT-ONCE", after="(SCAN-ALL)")),
    "a scan before the probe": ("sternberg", scanning("SCAN-AT-ONCE", first=f"{STORE} (SCAN-ALL)")),
    "a scan whose branches agree": (
        "sternberg",
        f"""(PROGN {READY} (IF (SCAN-ALL) (RESPOND-PRESENT) (RESPOND-PRESENT)) (INPUT-PROBE)
            (IF (SCAN-AT-ONCE) {ANSWER}))""",
    ),
    "storing the last digit again": ("sternberg", scanning(first=f"{STORE} (PUT-STM)")),
    "a look repeated as a backup": (
        "simon", "(PROG3 (INPUT-LETTER) (INPUT-LETTER) (RESPOND-WITH))"
    ),
    "a response repeated as a backup": (
        "simon", "(PROG3 (INPUT-LETTER) (RESPOND-WITH) (RESPOND-WITH))"
    ),
    "a response prepared twice": (
        "sternberg", f"(PROGN {READY} (RESPOND-PRESENT) (IF (SCAN-ALL) {ANSWER}))"
    ),
    "a trip through memory": (
        "simon", "(PROG4 (INPUT-LETTER) (PUT-STM) (ACCESS-STM-1) (RESPOND-WITH))"
    ),
    "a wait that every trial takes": ("simon", "(PROG3 (WAIT-1) (INPUT-LETTER) (RESPOND-WITH))"),
    "a delay after the response": (
        "sternberg",
        f"(PROGN {READY} (IF (SCAN-ALL) (RESPOND-PRESENT) (PROG2 (RESPOND-ABSENT) (WAIT-1))))",
    ),
    "a response that some trials prepare and none makes": (
        "sternberg",
        f"""(PROGN {STORE} (WAIT-FOR-PROBE) (IF (ACCESS-STM-3) (RESPOND-ABSENT) (WAIT-0))
            (INPUT-PROBE) (IF (SCAN-ALL) {ANSWER}))""",
    ),
    "a counted loop": ("simon", "(DOTIMES-2 (PROG2 (INPUT-LETTER) (RESPOND-WITH)))"),
    "one side slower than the other": (
        "posner",
        """(PROG2 (WAIT-FOR-LEFT)
            (IF (INPUT-LEFT) (RESPOND-LEFT) (PROG2 (WAIT-1) (RESPOND-RIGHT))))""",
    ),
    "one response prepared in advance": (
        "simon", "(PROG3 (RESPOND-LEFT) (INPUT-LETTER) (RESPOND-WITH))"
    ),
}  # fmt: skip


@pytest.mark.parametrize("reason", SILLY)
def test_padding_and_one_sided_fits_do_not(reason):
    task, program = SILLY[reason]
    quick = gems.parse(str(program)).with_values({"input": 10, "stm": 5})
    quiet = {"noise": False} if task == "sternberg" else {}
    assert gems.evaluate(quick, by_evidence(task, **quiet)).accuracy == pytest.approx(1)
    assert not passes(program, task)


def test_a_few_trials_of_each_kind_keep_the_sketches_that_are_sound_on_all(tmp_path):
    bundled = files("gems_lang.experiments") / "bundled" / "visual-search.toml"
    mixed = bundled.read_text("utf-8").replace('["five"]', '["five", "eight"]')
    (tmp_path / "task.toml").write_text(mixed)
    task = gems.experiment(tmp_path / "task.toml")
    model = "(PROG2 (RESPOND-PRESENT) (IF (SEARCH-DISPLAY (IS-TWO)) (WAIT-0) (RESPOND-ABSENT)))"
    moves = Moves(Vocabulary(task))
    sketches = list(dict.fromkeys(moves.neighbours(moves.words.sketch(gems.parse(model)))))
    screen = Screen(moves, 32)
    sound = [
        one for one, verdict in zip(sketches, screen(sketches, 0), strict=True) if verdict.sound
    ]
    hopeful = screen.hopeful(sketches, 0)
    assert sound and set(sound) <= set(hopeful) and len(hopeful) < len(sketches) / 10
