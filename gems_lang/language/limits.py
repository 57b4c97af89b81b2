"""The stated limits on programs and files. Each is far above real use."""

MAX_NODES = 100_000
MAX_DEPTH = 5_000
MAX_DISTINCT_OPERATORS = 16_000
MAX_NUMBER = 10**9
MAX_NAME_LENGTH = 1_000
MAX_LINE_BYTES = 16 * 2**20
# A file expands to at most this many nodes, plus one for each of its characters.
MAX_SHARED_NODES = 1_000_000

TOO_LARGE = f"this program has more than {MAX_NODES:,} nodes, which is the limit"
TOO_DEEP = f"this program is nested more than {MAX_DEPTH:,} deep, which is the limit"
TOO_VARIED = (
    f"this program has more than {MAX_DISTINCT_OPERATORS:,} different operators, which is the limit"
)


def broken_limit(names: tuple[str, ...], arities: tuple[int, ...]) -> str | None:
    """The limit that a program in prefix order is past, in words, if there is one."""
    if len(names) <= MAX_DEPTH:
        return None
    if len(names) > MAX_NODES:
        return TOO_LARGE
    if depth(arities) > MAX_DEPTH:
        return TOO_DEEP
    return TOO_VARIED if len(set(names)) > MAX_DISTINCT_OPERATORS else None


def depth(arities: tuple[int, ...]) -> int:
    """The longest path from the root to a leaf, in steps: 0 for a lone leaf."""
    waiting, deepest = [0], 0
    for arity in arities:
        level = waiting.pop()
        deepest = max(deepest, level)
        waiting += [level + 1] * arity
    return deepest
