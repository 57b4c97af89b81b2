from readable_models import BLOATED, DECIDES_LAST, FIRST

from gems_lang.analysis.roles import roles
from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse
from gems_lang.views.text.pseudocode import pseudocode
from gems_lang.views.text.timeline import marked_lines, timeline_lines, timelines


def test_pseudocode_reads_in_the_order_run():
    model = "(DOTIMES-2 (IF (PROG2 (PUT-STM) (COMPARE-1-2)) (RESPOND-LEFT) (WAIT-25)))"
    assert pseudocode(model).splitlines() == [
        "repeat 2 times:",
        "    put the attended item in STM",
        "    compare STM slots 1 and 2",
        "    if they are the same:",
        "        prepare the response left",
        "    otherwise:",
        "        wait 25 ms",
    ]


def test_pseudocode_of_other_loops_and_foreign_operators():
    assert pseudocode("(REPEAT-UNTIL (IS-3))", "choice").endswith("is 3\nuntil it is")
    assert "in turn, and each time:\n    put" in pseudocode("(FOR-EACH-DIGIT PUT-STM)", "sternberg")
    assert pseudocode("(ADD X Y)") == "ADD:\n    X\n    Y"


def test_deep_pseudocode_grows_linearly():
    lines = pseudocode("(DOTIMES-2 " * 4999 + "(NIL)" + ")" * 4999).splitlines()
    assert lines[-1].strip() == "[level 4999] clear attention"
    assert max(map(len, lines)) < 100


def test_a_timeline_follows_the_clock():
    matched, other = timelines(DECIDES_LAST)
    assert [step.cells[:6] for step in other.steps if not step.routine][2:] == [
        ("1550", "left B, right A", "WAIT-1400", "A", "A – –", "–"),
        ("1650", "left B, right A", "INPUT-LEFT", "B", "A – –", "–"),
        ("1700", "left B, right A", "PUT-STM", "B", "B A –", "–"),
        ("1770", "left B, right A", "COMPARE-1-2", "no", "B A –", "–"),
        ("1770", "left B, right A", "IF", "no", "B A –", "–"),
        ("1910", "left B, right A", "RESPOND-RIGHT", "no", "B A –", "right"),
    ]
    assert timeline_lines(matched)[-1] == "Responds “left” (correct). Response time 410 ms."


def test_a_timeline_says_why_nothing_happened():
    assert {"too early", "sees nothing"} <= {step.note for step in timelines(FIRST)[0].steps}
    late = timelines("(WAIT-20000)")[0]
    assert (late.timed_out, late.steps[-1].note) == (True, "out of time")
    assert late.outcome.startswith("Times out with no response (wrong: “left” is correct)")


def test_a_timeline_shows_forgetting_and_numbers():
    delays = experiment("dmts-delays")
    noisy = next(index for index, trial in enumerate(delays.trials) if trial.noise)
    [forgetful] = timelines("(PROG3 (INPUT-TARGET) (PUT-STM) (WAIT-9000))", delays, [noisy])
    [step] = (step for step in forgetful.steps if step.note == "forgets the target")
    assert step.stm == ("–", "–", "–")
    longest = timelines("(FOR-EACH-DIGIT (PUT-STM))", "sternberg")[-1]
    assert longest.steps[-1].stm == (*reversed(longest.stimuli[0].items), "–")


def test_the_marked_program_reads_back():
    model = parse(BLOATED)
    lines = marked_lines(model, roles(model))
    assert parse("\n".join(lines)) == model
    assert [line.split() for line in lines if "dead" in line] == [["(PUT-STM)", ";", "dead"]]
