"""The walk from the root down that puts smaller parts in place of larger ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

from gems_lang.language.nodes import Node, bare_program, make
from gems_lang.rewriting.steps import Progress, Step
from gems_lang.shrinking.language import Language

Path = list[tuple[Node, int]]
"""The way to a node from the root: each ancestor, and which of its children comes next."""

Propose = Callable[[Node, Any], Iterable[Node]]
"""Gives what might stand for a node, knowing the cases on which its value matters."""

_REASONS = {
    "masked": "What is cut out has no effect on the output.",
    "dead": "What is cut out never runs.",
    "constant": "A constant does as well.",
    "smaller": "A smaller part does as well.",
}


class Guide(Protocol):
    """What knows the cases. `care` stands for those on which a node's value matters."""

    all_cases: Any

    def narrowed(self, care: Any, parent: Node, index: int) -> Any:
        """The care of a child, from its parent's."""

    def accepts(self, old: list[Node], new: list[Node]) -> bool:
        """Whether a change keeps the outputs. Each list runs from the changed node to the root."""


@dataclass
class Descent:
    """A program on its way down in size, and the steps so far."""

    language: Language
    root: Node
    cost: Callable[[Node], float] | None = None
    changes: list[tuple[int, Node, Node]] = field(default_factory=list)

    def sweep(self, guide: Guide, propose: Propose) -> bool:
        """Offer each parent its proposals, until none is taken. Says whether any was.

        Each node's care is worked out after its elder siblings have changed.
        """
        before = len(self.changes)
        path: Path = []
        cares: list[Any] = []
        node, care, position = self.root, guide.all_cases, 0
        while True:
            while node.children:
                for new in propose(node, care):
                    if self._takes(guide, path, position, node, new):
                        node = new
                        break
                else:
                    path.append((node, -1))
                    cares.append(care)
                    break
            while path and path[-1][1] == len(path[-1][0].children) - 1:
                del path[-1], cares[-1]
            if not path:
                return len(self.changes) > before
            parent, index = path[-1] = path[-1][0], path[-1][1] + 1
            node, position = parent.children[index], position + 1
            if node.children:
                care = guide.narrowed(cares[-1], parent, index)

    def offer(self, guide: Guide, root: Node) -> bool:
        """Propose a whole program. Says whether it was taken."""
        return self._takes(guide, [], 0, self.root, root)

    def _takes(self, guide: Guide, path: Path, position: int, old: Node, new: Node) -> bool:
        """Whether a proposal is accepted. If so, the path and the root now hold it."""
        if new.size >= old.size:
            return False
        if self.language.typed and not self.language.fits(new, self._slot(path)):
            return False
        chain = replaced(path, new)
        if self.cost and self.cost(chain[-1]) > self.cost(self.root):
            return False
        if not guide.accepts([old, *(parent for parent, _ in path[::-1])], chain):
            return False
        self.root = chain[-1]
        path[:] = [(parent, at) for parent, (_, at) in zip(chain[:0:-1], path, strict=True)]
        self.changes.append(_narrowest(position, old, new))
        return True

    def _slot(self, path: Path) -> type:
        if not path:
            return self.language.gives
        return self.language.operators[path[-1][0].name].takes[path[-1][1]]

    def progress(self, ran: Callable[[Node], bool]) -> Progress:
        """The program, and the changes as steps. `ran` says whether a part ever runs."""
        kinds = [self._kind(old, new, ran) for _, old, new in self.changes]
        named = zip(kinds, self.changes, strict=True)
        steps = tuple(Step(kind, _REASONS[kind], *change) for kind, change in named)
        return Progress(bare_program(self.root), steps)

    def _kind(self, old: Node, new: Node, ran: Callable[[Node], bool]) -> str:
        if any(new is child for child in old.children):
            cut = [child for child in old.children if child is not new]
            return "dead" if cut and not any(map(ran, cut)) else "masked"
        is_constant = (
            new.name not in self.language.inputs and new.name not in self.language.operators
        )
        return "constant" if is_constant else "smaller"


def replaced(path: Path, new: Node) -> list[Node]:
    """A node at the end of a path, and then each of its new ancestors up to the root."""
    chain = [new]
    for parent, index in path[::-1]:
        children = parent.children
        chain.append(make(parent.name, (*children[:index], chain[-1], *children[index + 1 :])))
    return chain


def _narrowest(position: int, old: Node, new: Node) -> tuple[int, Node, Node]:
    """The same change, at the lowest node that holds all of it."""
    while old.name == new.name and not any(new is child for child in old.children):
        pairs = zip(old.children, new.children, strict=True)
        changed = [at for at, (one, other) in enumerate(pairs) if one is not other]
        if len(changed) != 1:
            break
        position += 1 + sum(child.size for child in old.children[: changed[0]])
        old, new = old.children[changed[0]], new.children[changed[0]]
    return position, old, new


def children_first(node: Node, care: Any = None) -> list[Node]:
    """A node's children, as proposals: the smallest first."""
    return sorted(node.children, key=lambda child: child.size)
