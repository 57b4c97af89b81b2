import json
import math
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
import pytest

from gems_lang.language.reading.parsing import parse
from gems_lang.results import as_json
from gems_lang.scoring.scores import evaluate


class Pair(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Nested:
    things: object
    hidden: int = field(default=0, repr=False)


def test_any_plain_value_becomes_json():
    things = [parse("(nil)"), PurePosixPath("a/b"), Pair(np.float32(0.5), math.inf), np.arange(2)]
    data = as_json(Nested({"all": (*things, np.bool_(True))}))
    expected = ["(NIL)", "a/b", {"low": 0.5, "high": None}, [0, 1], True]
    assert json.loads(json.dumps(data, allow_nan=False)) == {"things": {"all": expected}}


def test_a_result_has_the_same_keys_inside_another():
    score = evaluate("(NIL)")
    assert as_json(Nested(score)) == {"things": score.to_json()}
    assert score.to_json().keys() >= {"program", "size", "accuracy", "response_time", "fitness"}


def test_a_value_with_no_form_is_refused():
    with pytest.raises(TypeError, match="no form"):
        as_json([object()])
