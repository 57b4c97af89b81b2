"""Any DEAP primitive set as a language, and programs as its nodes."""

from __future__ import annotations

from itertools import chain
from typing import Any

from deap import gp

from gems_lang.errors import GemsError
from gems_lang.language.foreign import Constant, deap_leaf, literal, loosely_named
from gems_lang.language.names import CallName, from_call_name, to_call_name
from gems_lang.language.program import Program
from gems_lang.shrinking.language import Language, Primitive


class NodesByType(dict[Any, list[Any]]):
    """The nodes of a set of our own operators, by the type that they return.

    `mutNodeReplacement` fails on a node that no primitive of its type can replace. So a node such
    as PROG7 has its arity as its type, and that type has all the usual nodes and PROG7 too.
    """

    def __init__(self, usual: list[Any], sequences: bool) -> None:
        super().__init__({object: usual})
        self.sequences = sequences

    def __missing__(self, arity: int) -> list[Any]:
        own = [gp.Primitive(CallName(f"PROG{arity}"), [object] * arity, arity)]
        return self[object] + own * self.sequences


class SetLanguage(Language):
    """A primitive set's language. A name that has several types is marked on all but the first."""

    def __init__(self, primitives: gp.PrimitiveSetTyped) -> None:
        context, arguments = _checked(primitives).context, primitives.arguments
        operators, constants, folds = {}, {}, []
        self.nodes: dict[str, Any] = {}
        for node in _offered(primitives):
            name = _name(node)
            if isinstance(node, type) or isinstance(getattr(name, "value", None), int | float):
                folds.append(node.ret)
            if isinstance(node, gp.Primitive):
                if not callable(context.get(name)):
                    raise GemsError(f"the primitive {name} has no function that could be run")
                while name in operators:
                    name += "'"
                function, takes = context[node.name], tuple(node.args)
                operators[name] = Primitive(function, takes=takes, gives=node.ret)
                self.nodes[name] = node
            elif not isinstance(node, type) and name not in arguments:
                is_literal = isinstance(name, Constant)
                constants[name] = name if is_literal else Constant(context[name], node.ret)
        inputs = dict(zip(arguments, primitives.ins, strict=True))
        kinds, gives = dict.fromkeys(folds), primitives.ret
        super().__init__(operators, inputs, constants, folds=kinds, gives=gives, deferred=True)

    def stored_name(self, written: str, arity: int | None = None) -> str:
        if arity and (origin := getattr(written, "origin", None)):
            written = next((name for name, node in self.nodes.items() if node == origin), written)
        return super().stored_name(written, arity)


def nodes_for(program: Program, primitives: gp.PrimitiveSetTyped) -> list[Any]:
    """A program's nodes: those that it came from, or the set's own, or else new ones."""
    offered: dict[str, list[Any]] = {}
    for node in _offered(_checked(primitives)):
        offered.setdefault(_name(node), []).append(node)
    ephemerals = offered.pop("", [])
    nodes, slots = [], [primitives.ret]
    for name, arity in zip(program.names, program.arities, strict=True):
        slot, origin = slots.pop(), getattr(name, "origin", None)
        constant = None if arity or name in offered else literal(name)
        spelt = constant or loosely_named(name, offered) or name.rstrip("'")
        options = [node for node in offered.get(spelt, ()) if node.arity == arity]
        if arity and name.endswith("'"):
            options = options[len(name) - len(spelt) :]
        if origin is not None and (not arity or origin in options):
            nodes.append(origin)
        elif node := _fitting(options, slot):
            nodes.append(node)
        elif constant := constant or (None if arity else literal(name)):
            nodes.append(_constant(constant, slot, ephemerals))
        else:
            nodes.append(options[0] if options else _new_node(name, arity, slot, primitives))
        slots += reversed(getattr(nodes[-1], "args", ()))
    return nodes


def _checked(primitives: Any) -> Any:
    if not isinstance(primitives, gp.PrimitiveSetTyped):
        raise GemsError(f"expected a DEAP primitive set, not a {type(primitives).__name__}")
    return primitives


def _offered(primitives: gp.PrimitiveSetTyped) -> list[Any]:
    """Each node once. The set's `mapping` has only the last of those that share a name."""
    listed = chain(*primitives.terminals.values(), *primitives.primitives.values())
    return list({id(node): node for node in listed}.values())


def _name(node: Any) -> str:
    """The name in a program. An ephemeral constant's class has none."""
    name = "" if isinstance(node, type) else node.name if node.arity else deap_leaf(node)
    return from_call_name(name) if isinstance(name, CallName) else name


def _fitting(nodes: list[Any], slot: type) -> Any:
    exact = (node for node in nodes if node.ret is slot)
    wider = (node for node in nodes if isinstance(node.ret, type) and issubclass(node.ret, slot))
    return next(chain(exact, wider), None)


def _constant(constant: Constant, slot: type, ephemerals: list[Any]) -> Any:
    """A constant that mutation can draw afresh, if the set has an ephemeral of its type."""
    value, kind = constant.value, constant.kind or type(constant.value)
    kind = kind if issubclass(kind, slot) else slot
    ephemeral = _fitting(ephemerals, kind) or _fitting(ephemerals, slot)
    if ephemeral is None or not isinstance(value, int | float):
        return gp.Terminal(value, False, slot)
    # Calling the class would draw a value, and so disturb the caller's random numbers.
    node = object.__new__(ephemeral)
    node.value = value
    return node


def _new_node(name: str, arity: int, slot: type, primitives: gp.PrimitiveSetTyped) -> Any:
    own = primitives.primitives
    is_ours = isinstance(own, NodesByType)
    spelt = (
        CallName(to_call_name(name)) if is_ours else to_call_name(name) if name.isupper() else name
    )
    if not arity:
        return gp.Terminal(spelt, True, slot)
    alone = is_ours and all(node.arity != arity for node in own[object])
    return gp.Primitive(spelt, [slot] * arity, arity if alone else slot)
