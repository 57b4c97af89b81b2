"""A hypothesis strategy for small random experiments that use every feature and effect.

@given(experiments())
def test_something(drawn):
    folded, unfolded = drawn.load(), drawn.load(fold=False)
"""

import math
from dataclasses import dataclass

from hypothesis import strategies as st

from gems_lang.experiments.loading.saving import from_dict
from gems_lang.experiments.operators.custom import operator

STIMULI = ("first", "second", "third")
RESPONSES = ("first", "second", "other")
SYMBOLS = ("A", "B", "C", "first", "second")
NUMBERS = (0, 1, 2, 2.5, -3)


@operator(reads=("current", "stm-1"), tells_items_apart=False)
def same_as_stored(attended, stored):
    """Test whether the attended item is the newest in STM."""
    return attended == stored


@operator(reads=("stm-1",), time=15)
def count_up(stored):
    """Add one to a stored number, slowly if it is large."""
    if math.isnan(stored) or stored > 100:
        return math.nan, 0.0
    return stored + 1, 10.0 * abs(stored)


@dataclass(frozen=True)
class RandomExperiment:
    """A definition, as a TOML file would hold it, and the Python operators that go with it."""

    definition: dict
    operators: tuple = ()

    def load(self, fold=True):
        """The experiment. It belongs to no file, so pass it, or its `context`, explicitly."""
        saved = {"format": 1, "experiment": "random", "setting": "base", "overrides": []}
        saved |= {"settings": ["base"], "definition": self.definition | {"fold": fold}}
        return from_dict(saved, operators=self.operators)


def _times(most):
    # Round times make clocks land exactly on the edges of windows.
    return st.integers(0, most // 50).map(lambda steps: 50 * steps)


def _some(values, least=0, most=None):
    return st.lists(st.sampled_from(values), min_size=least, max_size=most, unique=True)


@st.composite
def _stimuli(draw, has_factor):
    stimuli = {}
    for name in STIMULI[: draw(st.integers(1, 3))]:
        earlier = [one for one, table in stimuli.items() if "duration" in table]
        if earlier and draw(st.booleans()):
            gap = draw(st.just("$gap") | _times(200) if has_factor else _times(200))
            stimuli[name] = {"after": draw(st.sampled_from(earlier)), "gap": gap}
        else:
            stimuli[name] = {"onset": draw(_times(300))}
        if draw(st.integers(0, 3)):
            stimuli[name]["duration"] = 100 + draw(_times(800))
    if len(stimuli) > 1 and draw(st.booleans()):
        stimuli[draw(st.sampled_from(list(stimuli)))]["list"] = True
    return stimuli


@st.composite
def _block(draw, stimuli, responses, pool):
    draws = {"x": "pool", "y": draw(st.sampled_from(["pool", {"from": "pool", "repeats": True}]))}
    block = {"draw": draws, "show": {}, "weight": draw(st.sampled_from([1, 1, 2, 0.5]))}
    items = st.sampled_from(["$x", "$x", "$y", "$y", pool[0], ""])
    for name, table in stimuli.items():
        if not table.get("list"):
            block["show"][name] = draw(items)
        elif draw(st.booleans()):
            draws["some"] = {"from": "pool", "count": draw(st.integers(1, 2)), "repeats": True}
            del draws["y"]
            draws["y"] = "$some"
            block["show"][name] = "$some"
        else:
            block["show"][name] = draw(st.lists(items.filter(lambda item: item != ""), max_size=3))
            block["shuffle"] = draw(_some([name]))
    return block | {"correct": draw(st.sampled_from([*responses, "none"]))}


@st.composite
def _operators(draw, stimuli, responses, pool, slots):
    singles = [name for name, table in stimuli.items() if not table.get("list")]
    # Items that no operator names stay interchangeable, so that trials fold.
    pool = pool[: draw(st.sampled_from([1, 1, 3]))]
    item, slot = st.sampled_from(pool), st.integers(1, slots)

    def mapping(goals):
        table = draw(st.dictionaries(item.map(str), st.sampled_from(goals), max_size=2))
        return {"mapping": table} if table else {}

    offered = {
        "IS-IT": {"effect": "is-item", "items": draw(_some(pool, 1, 2))},
        "GREATER": {"effect": "greater", "slots": [draw(slot), draw(slot)]},
        "LOOK-THERE": {"effect": "look-there", **mapping(singles)},
        "RESPOND-WITH": {"effect": "respond-with", **mapping(responses)},
        "WAIT-FOR-IT": {"effect": "wait-for", "stimulus": draw(st.sampled_from(list(stimuli)))},
        "EACH": {"effect": "for-each", "stimulus": draw(st.sampled_from(list(stimuli)))},
        "REPEAT-UNTIL": {"effect": "repeat-until"},
        "SCAN-ALL": {"effect": "scan-all", "item_time": draw(st.sampled_from([0, 28, "stm"]))},
        "SCAN-TO-MATCH": {"effect": "scan-to-match", "item_time": 28},
        "GLANCE": {"effect": "look", "stimulus": singles[0], "time": 50},
        "PAUSE": {"effect": "wait", "time": "output"},
    }
    return {name: table for name, table in offered.items() if draw(st.booleans())}


@st.composite
def _noise(draw, stimuli, pool):
    names, chance = st.sampled_from(list(stimuli)), st.sampled_from([0.1, 0.25, 0.5])
    offered = {
        "lapse": {
            "missed": draw(_some(list(stimuli), 1, 2)),
            "together": draw(st.booleans()),
            "probability": draw(chance),
        },
        "blur": {"confused": draw(names), "matrix": {str(pool[0]): {str(pool[1]): draw(chance)}}},
        "decay": {"forgotten": draw(names), "rate": draw(chance), "step": 150, "until": 300},
    }
    return {name: offered[name] for name in draw(_some(list(offered), 0, 2))}


@st.composite
def _human(draw, names):
    figures = st.fixed_dictionaries(
        {
            "accuracy": st.sampled_from([0.5, 0.8, 0.95, 1.0]),
            "response_time": st.integers(200, 900),
        }
    )
    conditions = {name: draw(figures) for name in names}
    if len(names) > 1 and not draw(st.integers(0, 3)):
        del conditions[names[-1]][draw(st.sampled_from(["accuracy", "response_time"]))]
    return {
        "conditions": conditions,
        "statistic": draw(st.sampled_from(["mean", "median"])),
        "correct_only": draw(st.booleans()),
    }


@st.composite
def experiments(draw, python_operators=False):
    """Small experiments. With `python_operators`, some have one, which is slow to compile."""
    gaps = draw(st.sampled_from([[], [0, 200], [50, 100, 400]]))
    names = [f"gap-{gap}" for gap in gaps] or ["all"]
    stimuli = draw(_stimuli(bool(gaps)))
    responses = list(RESPONSES[: draw(st.integers(1, 3))])
    pool = draw(_some(draw(st.sampled_from([SYMBOLS, NUMBERS, SYMBOLS + NUMBERS])), 3, 3))
    slots = draw(st.integers(1, 4))
    blocks = draw(st.lists(_block(stimuli, responses, pool), min_size=1, max_size=2))
    definition = {
        "name": "random",
        "stimuli": stimuli,
        "responses": responses,
        "items": {"pool": pool},
        "trials": blocks,
        "stm_slots": slots,
        "origin": draw(st.sampled_from(list(stimuli))),
        "response_opens": draw(_times(400)),
        "deadline": 450 + draw(_times(2000)),
        "timings": {
            "input": draw(st.sampled_from([100, 50, 10])),
            "cognitive": draw(st.sampled_from([70, 50, 10])),
            "syntax": draw(st.sampled_from([0, 0, 10, 50])),
        },
        "operators": draw(_operators(stimuli, responses, pool, slots)),
        "noise": draw(_noise(stimuli, pool)),
        "human": draw(_human(names)),
    }
    if gaps:
        definition["factors"] = {"gap": gaps}
        definition["conditions"] = {names[0]: {"weight": draw(st.sampled_from([1, 3]))}}
        row = {name: draw(st.sampled_from(pool)) for name in stimuli}
        definition["table"] = [row | {"gap": gaps[-1], "correct": responses[0]}]
        if draw(st.booleans()):
            measure = draw(st.sampled_from(["accuracy", "response_time"]))
            form = draw(st.sampled_from([{"slope": "gap"}, {"difference": names[:2]}]))
            definition["effects"] = {"gap": {"measure": measure, **form}}
    if not draw(st.integers(0, 4)):
        definition["true_item"] = pool[-1]
    own = draw(_some([same_as_stored, count_up], 0, 1)) if python_operators else []
    definition["operators"] |= {one.name: {"given": True} for one in own}
    return RandomExperiment(definition, tuple(own))
