"""A textbook model of each task that has mechanisms, and random variations on them."""

from random_programs import random_program

from gems_lang.experiments.loading.load import experiment
from gems_lang.language.nodes import Sequence, transform
from gems_lang.language.reading.parsing import parse

_HOLD = "(WAIT-FOR-TARGET) (INPUT-TARGET) (PUT-STM) (WAIT-FOR-LEFT)"
_ANSWER = "(RESPOND-PRESENT) (RESPOND-ABSENT)"
TEXTBOOK = {
    "simon": "(WAIT-FOR-LETTER) (INPUT-PLACE) (RESPOND-WITH) (INPUT-LETTER) (RESPOND-WITH)",
    "go": "(WAIT-FOR-LETTER) (RESPOND-LEFT) (INPUT-LETTER) (IF (IS-LEFT) (WAIT-0) (WITHHOLD))",
    "dots": "(WAIT-FOR-MOTION) (INPUT-MOTION) (RACE-LEFT-RIGHT)",
    "posner": "(WAIT-FOR-CUE) (INPUT-CUE) (LOOK-THERE) (WAIT-FOR-LEFT) (LOOK-AT-ONSET)"
    " (RESPOND-HERE)",
    "sternberg": "(WAIT-FOR-DIGIT) (FOR-EACH-DIGIT (PUT-STM)) (WAIT-FOR-PROBE) (INPUT-PROBE)"
    f" (IF (SCAN-FROM-FIRST) {_ANSWER})",
    "visual-search": f"(WAIT-FOR-DISPLAY) (IF (SEARCH-DISPLAY (IS-TWO)) {_ANSWER})",
    "choice": "(WAIT-FOR-LEFT) (INPUT-LEFT) (PUT-STM) (INPUT-RIGHT) (RACE-TWO-LEFT-RIGHT)",
    "dmts-similar": f"{_HOLD} (ACCESS-STM-1) (RACE-TO-LIKEST)",
    "dmts-distractor": f"{_HOLD} (INPUT-LEFT) (PUT-STM)"
    " (IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT))",
}
RATES = ("slip", "early-stop", "guess", "give-up", "fade-time", "fade-load", "interference")
RATES += ("forgetting",)
RATES += ("wrong-test", "missed-look", "missed-store")


def task_of(name):
    if name == "go":
        return experiment("simon", overrides=['operators.WITHHOLD.effect="withhold"'])
    return experiment(name, overrides=["fitness.objective=evidence"])


def textbook(name, times=None, **parameters):
    model = parse(f"(PROGN {TEXTBOOK[name]})").with_context(task_of(name).context)
    return model.with_values(times, {key.replace("_", "-"): x for key, x in parameters.items()})


def variation(name, draws, rates=0):
    """The textbook model with random parts put in, random times, and this many failure rates."""
    task = task_of(name)

    def grown(node):
        if node.children or draws.random() > 0.3:
            return None
        parts = [node, random_program(task, draws, draws.choice([0, 0, 1, 2])).node]
        # A repeat in which no time passes takes the naive walker seconds.
        return None if "REPEAT" in str(parts[1]) else Sequence(draws.sample(parts, 2))

    times = {time: draws.choice([0, 20, 90]) for time in ("switch", "priming", "shift")}
    times |= {time: draws.choice([10, 40, 70]) for time in ("input", "output", "cognitive", "stm")}
    values = {rate: draws.choice([0.01, 0.05]) for rate in draws.sample(RATES, rates)}
    return transform(textbook(name), grown).with_values(times, values)
