"""The typed tree: immutable nodes to build, walk, match and transform.

Nothing here recurses, so the depth of a tree does not matter.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from numbers import Integral
from typing import Any, Self, overload

from gems_lang.errors import GemsError
from gems_lang.language.families import checked_name, loop_count, sequence_length, wait_ms
from gems_lang.language.foreign import number_of
from gems_lang.language.limits import MAX_NODES, TOO_LARGE
from gems_lang.language.program import Program, unchecked

NEW = -1
"""The position of a node that was built, not taken from a program."""


class _Fields:
    """A node that is still being filled in. `make` then gives it its frozen type."""

    __slots__ = ("_origin", "children", "name", "position", "size")

    name: str
    children: tuple[Node, ...]
    size: int
    position: int
    _origin: Program | None


class _Frozen(_Fields):
    """What all nodes have. Two are equal when their subtrees are, wherever they came from."""

    __slots__ = ()

    @property
    def program(self) -> Program:
        """The subtree as a program, of the same experiment as the model that its parts are from."""
        return self._flat().within_limits()

    @property
    def value(self) -> int | float | None:
        """The number that a leaf such as (2.5) stands for. None for any other node."""
        return None if self.children else number_of(self.name)

    def with_children(self, children: Iterable[Part]) -> Node:
        """The same operator over other children. A sequence may change its length."""
        if isinstance(self, Sequence):
            return Sequence(children)
        return _checked(self.name, children, None)

    def _flat(self) -> Program:
        if self.size > MAX_NODES:
            raise GemsError(TOO_LARGE)
        nodes = list(_walk(self))
        return from_nodes(nodes, next((n._origin for n in nodes if n._origin is not None), None))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Frozen):
            return NotImplemented
        pairs: list[tuple[_Frozen, _Frozen]] = [(self, other)]
        while pairs:
            one, two = pairs.pop()
            if one is not two:
                if one.name != two.name or one.size != two.size:
                    return False
                if len(one.children) != len(two.children):
                    return False
                pairs += zip(one.children, two.children, strict=True)
        return True

    def __hash__(self) -> int:
        if not self.children:
            return hash(self.name)
        return hash((self.name, self.size, *[child.name for child in self.children]))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a node cannot be changed. Build one with another {name}")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a node cannot be changed")

    def __reduce__(self) -> tuple[object, ...]:
        return _restored, (self._flat(), self.position)

    def __str__(self) -> str:
        return str(self._flat())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {sketch(self)}>"


class Conditional(_Frozen):
    """(IF test then otherwise)"""

    __slots__ = ()
    __match_args__ = ("test", "then", "otherwise")

    def __new__(cls, test: Part, then: Part, otherwise: Part) -> Self:
        return _checked("IF", (test, then, otherwise), cls)

    @property
    def test(self) -> Node:
        """What runs first."""
        return self.children[0]

    @property
    def then(self) -> Node:
        """What runs if the test leaves anything but 0 attended."""
        return self.children[1]

    @property
    def otherwise(self) -> Node:
        """What runs if the test leaves 0 attended."""
        return self.children[2]


class Sequence(_Frozen):
    """(PROGk child ...)"""

    __slots__ = ()
    __match_args__ = ("children",)

    def __new__(cls, children: Iterable[Part]) -> Self:
        return _checked("PROGN", children, cls)


class Loop(_Frozen):
    """(DOTIMES-count body)"""

    __slots__ = ()
    __match_args__ = ("count", "body")

    def __new__(cls, count: int, body: Part) -> Self:
        if not isinstance(count, Integral):
            raise GemsError(f"a loop runs a whole number of times, not {count!r}")
        return _checked(f"DOTIMES-{int(count)}", (body,), cls)

    @property
    def count(self) -> int:
        """How many times the body runs."""
        return int(self.name.removeprefix("DOTIMES-"))

    @property
    def body(self) -> Node:
        """What is repeated."""
        return self.children[0]


class Wait(_Frozen):
    """(WAIT-200) or (WAIT-INPUT): a wait of a fixed length."""

    __slots__ = ()
    __match_args__ = ("duration",)

    def __new__(cls, duration: int | str) -> Self:
        if isinstance(duration, str):
            return _checked(f"WAIT-{duration.upper().replace('_', '-')}", (), cls)
        if not isinstance(duration, Integral):
            raise GemsError(f"a wait is a whole number of ms or a time's name, not {duration!r}")
        return _checked(f"WAIT-{int(duration)}", (), cls)

    @property
    def duration(self) -> int | str:
        """Milliseconds, or the name of an operator time, such as "input"."""
        ms = wait_ms(self.name)
        return self.name.removeprefix("WAIT-").lower() if ms is None else ms


class Action(_Frozen):
    """Any other leaf, such as (PUT-STM) or (WAIT-FOR-PROBE)."""

    __slots__ = ()
    __match_args__ = ("name",)

    def __new__(cls, name: str) -> Self:
        return _checked(name, (), cls)


class Operation(_Frozen):
    """Any other operator with children, such as (REPEAT-UNTIL a) or another system's (ADD X Y)."""

    __slots__ = ()
    __match_args__ = ("name", "children")

    def __new__(cls, name: str, children: Iterable[Part]) -> Self:
        return _checked(name, children, cls)


Node = Conditional | Sequence | Loop | Wait | Action | Operation
"""Any node. The union is closed, so a type checker can tell whether a `match` covers it."""

Part = Node | Program
"""What can be a child. A program stands for its root."""

Change = Callable[[Node], Part | Iterable[Part] | None]


def walk(tree: Node | Program) -> Iterator[Node]:
    """Every node, in prefix order."""
    return _walk(_root(tree))


@overload
def transform(tree: Program, change: Change) -> Program: ...
@overload
def transform(tree: Node, change: Change) -> Node: ...
def transform(tree: Node | Program, change: Change) -> Node | Program:
    """The tree with `change` applied to each node, children first and from left to right.

    `change` returns a node to take the place of the one it is given, or None to keep it. In a
    sequence it may return a list of any length. A program gives a program of the same experiment.
    """
    done: list[list[Node]] = [[]]
    waiting = [(_root(tree), False)]
    while waiting:
        node, entered = waiting.pop()
        if not entered:
            done.append([])
            waiting += [(node, True), *((child, False) for child in node.children[::-1])]
            continue
        children = done.pop()
        if list(map(id, children)) != list(map(id, node.children)):
            if not isinstance(node, Sequence) and len(children) != len(node.children):
                raise GemsError(f"only a sequence can gain or lose children, not {node.name}")
            node = node.with_children(children or [Wait(0)])
        new = change(node)
        done[-1] += [node] if new is None else _nodes([new] if isinstance(new, Part) else new)
    if len(done[0]) != 1:
        raise GemsError(f"the root must become one node, not {len(done[0])}")
    if not isinstance(tree, Program):
        return done[0][0]
    program = done[0][0].program
    return unchecked(program.names, program.arities, tree)


def sketch(node: _Frozen, most: int = 80) -> str:
    """A subtree on one line, or only its start if it has more than `most` nodes."""
    text = str(from_nodes(list(islice(_walk(node), most))))
    return text if node.size <= most else f"{text} ... ({node.size:,} nodes)"


def make(name: str, children: tuple[Node, ...] = ()) -> Node:
    """A node of whichever type its name calls for. The caller vouches for its form."""
    node: Any = _Fields()
    size = 1
    for child in children:
        size += child.size
    node.name, node.children, node.size = name, children, size
    node.position, node._origin = NEW, None
    node.__class__ = _type_of(name, len(children))
    return node


def nodes_of(program: Program, first: int = 0) -> list[Node]:
    """The node at each position of a program. Positions count from `first`."""
    nodes: list[Node] = []
    stack: list[Node] = []
    position = first + len(program.names)
    for name, arity in zip(program.names[::-1], program.arities[::-1], strict=True):
        node: Any = _Fields()
        position -= 1
        if arity:
            last = stack[-arity]
            node.children = tuple(stack[: -arity - 1 : -1])
            node.size = last.position + last.size - position
            del stack[-arity:]
        else:
            node.children, node.size = (), 1
        node.name, node.position, node._origin = name, position, program
        node.__class__ = _type_of(name, arity)
        stack.append(node)
        nodes.append(node)
    return nodes[::-1]


def built(program: Program) -> Node:
    """A program's root, as if each of its nodes had been built."""
    nodes: list[Any] = nodes_of(program)
    for node in nodes:
        object.__setattr__(node, "position", NEW)
    return nodes[0]


def bare_program(root: Node) -> Program:
    """A subtree as a program of no experiment, with no check of its limits."""
    return from_nodes(list(_walk(root)))


def from_nodes(nodes: list[Node], like: Program | None = None) -> Program:
    """The program whose operators, in prefix order, are these nodes', in `like`'s experiment."""
    names, arities = tuple([n.name for n in nodes]), tuple([len(n.children) for n in nodes])
    return unchecked(names, arities, like)


@lru_cache(maxsize=2**15)
def _type_of(name: str, arity: int) -> type:
    if not arity:
        return Wait if name.startswith("WAIT-") and not name.startswith("WAIT-FOR-") else Action
    if name == "IF" and arity == 3:
        return Conditional
    if arity == 1 and loop_count(name):
        return Loop
    return Sequence if sequence_length(name) == arity else Operation


def _checked(name: str, children: Iterable[Part], wanted: type | None) -> Any:
    """A node of the wanted type, unless its name or children are malformed."""
    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        raise GemsError(f"an operator's name is a line of text, not {name!r}")
    listed = _nodes(children)
    stored = checked_name(str(name), len(listed))
    node = make(name if stored == name else stored, listed)
    if wanted not in (None, type(node)):
        kind = type(node).__name__
        raise GemsError(f"{sketch(node, 8)} is a node of type {kind}. Build it with {kind}(…)")
    return node


def _nodes(given: Any) -> tuple[Node, ...]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise GemsError(f"expected a list of nodes, not {given!r}")
    return tuple(map(_root, given))


def _root(tree: object) -> Node:
    if isinstance(tree, Node):
        return tree
    if isinstance(tree, Program):
        return nodes_of(tree)[0]
    advice = " Parse the text first" * isinstance(tree, str)
    raise GemsError(f"expected a node or a program, not {tree!r}.{advice}")


def _walk(root: Any) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += node.children[::-1]


def _restored(program: Program, position: int) -> Node:
    root = nodes_of(program, max(position, 0))[0]
    return make(root.name, root.children) if position == NEW else root
