"""Random DEAP primitive sets and trees, with operators that raise, give NaN or mix types."""

import math
import operator
import random
from functools import partial

from deap import gp


def if_then_else(test, yes, no):
    return yes if test else no


def safeDiv(a, b):
    return a / b if abs(b) > 1e-6 else 1.0


def nan_below_zero(a):
    return math.nan if a < 0 else a


def IF(a, b, c, d):
    return c if a < b else d


def pair(a, b):
    return [a, b]


def grown(a):
    if isinstance(a, list):
        a.append(0)
    return a


def size(a):
    return len(a) if isinstance(a, str | list) else a


ARITHMETIC = [(operator.add, 2), (operator.sub, 2), (operator.mul, 2), (safeDiv, 2), (max, 2)]
ARITHMETIC += [(operator.neg, 1), (abs, 1), (IF, 4)]
LOGIC = [(operator.and_, 2), (operator.or_, 2), (operator.xor, 2), (operator.not_, 1)]
LOGIC += [(if_then_else, 3), (operator.eq, 2), (operator.lt, 2)]
AWKWARD = [(operator.truediv, 2), (math.sqrt, 1), (math.exp, 1), (nan_below_zero, 1), (str, 1)]
AWKWARD += [(pair, 2), (grown, 1), (size, 1), (operator.invert, 1), (operator.mod, 2)]
VALUES = {
    "bits": [0, 1],
    "truths": [False, True],
    "whole": [-2, -1, 0, 1, 2, 3],
    "real": [-1.7, -0.3, 0.0, 0.6, 1.1, 2.9, 1e-9],
    "mixed": [0, True, -1.5, 2, math.nan, math.inf, "a", None],
}


def random_problem(seed):
    """A primitive set, a tree of it, and cases."""
    random.seed(seed)
    kind = random.choice(list(VALUES))
    usual = LOGIC if kind in ("bits", "truths") else ARITHMETIC
    chosen = random.sample(usual, 4) + random.sample(AWKWARD + LOGIC, random.choice([0, 0, 2, 4]))
    pset = gp.PrimitiveSet("main", 3)
    pset.renameArguments(ARG0="m", ARG1="M", ARG2="α_1")
    for function, arity in dict(chosen).items():
        pset.addPrimitive(function, arity)
    if random.random() < 0.6:
        pset.addTerminal(random.choice([0, 1, True]))
    if random.random() < 0.2:
        pset.addTerminal(math.pi, "pi")
    if random.random() < 0.5:
        pset.addEphemeralConstant("drawn", partial(random.choice, VALUES[kind][:3]))
    cases = [tuple(random.choices(VALUES[kind], k=3)) for _ in range(random.choice([1, 8, 70]))]
    return pset, gp.PrimitiveTree(gp.genHalfAndHalf(pset, 2, 4)), cases


class Angle(float):
    pass


def typed_set():
    """One name has two types, and two ephemerals and a terminal can all have the value 1.0."""
    pset = gp.PrimitiveSetTyped("main", [float, float, bool], float)
    for function in (operator.add, operator.sub, operator.mul):
        pset.addPrimitive(function, [float, float], float)
    pset.addPrimitive(math.sin, [Angle], float)
    pset.addPrimitive(math.radians, [float], Angle)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(operator.lt, [bool, bool], bool)
    pset.addPrimitive(if_then_else, [bool, float, float], float)
    pset.addPrimitive(if_then_else, [bool, bool, bool], bool)
    pset.addTerminal(True, bool)
    pset.addTerminal(1.0, float)
    pset.addEphemeralConstant("number", partial(random.choice, [0.0, 1.0, 2.5]), float)
    pset.addEphemeralConstant("angle", partial(random.choice, [0.0, 1.0]), Angle)
    return pset


def results(tree, pset, cases):
    """What DEAP itself gives on each case: a value, or the type of an exception."""
    function, found = gp.compile(tree, pset), []
    for case in cases:
        try:
            found.append(function(*case))
        except Exception as error:
            found.append(type(error))
    return found


def agree(one, other):
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(agree, one, other))
    if isinstance(one, float) and isinstance(other, int | float):
        both_nan = one != one and other != other
        return both_nan or math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
    return one == other
