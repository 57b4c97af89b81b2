"""Symbolic regression in DEAP, with large children shrunk in the run and the best one after it."""

import operator
import random
from functools import partial

from deap import algorithms, base, gp, tools

from gems_lang.interop.deap import Tree, language_of, shrink, shrinking_offspring
from gems_lang.interop.infix import infix


def safeDiv(a, b):
    return a / b if abs(b) > 1e-6 else 1.0


pset = gp.PrimitiveSet("main", 1)
pset.renameArguments(ARG0="x")
for function in (operator.add, operator.sub, operator.mul, safeDiv):
    pset.addPrimitive(function, 2)
pset.addEphemeralConstant("constant", partial(random.randint, -2, 2))
cases = [(x / 10,) for x in range(-20, 21)]


def error(tree):
    compiled = gp.compile(tree, pset)
    return (sum(abs(compiled(x) - (x**3 - 2.5 * x + 0.5)) for (x,) in cases) / len(cases),)


toolbox = base.Toolbox()
toolbox.register("evaluate", error)
toolbox.register("select", tools.selTournament, tournsize=4)
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=pset)
toolbox.decorate("mate", shrinking_offspring(pset, cases, over=50))

random.seed(1)
population = [Tree(gp.genHalfAndHalf(pset, 2, 4)) for _ in range(100)]
algorithms.eaSimple(population, toolbox, cxpb=0.8, mutpb=0.2, ngen=20, verbose=False)

[best] = tools.selBest(population, 1)
for tree in (best, shrink(best, pset, cases)):
    print(f"{len(tree)} nodes, error {error(tree)[0]:.4f}: {infix(tree, language_of(pset))}")
