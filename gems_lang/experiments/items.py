"""How the machine holds an item: as one whole number below 2**31."""

import re

Item = str | int | float
WITHHOLD = "none"
"""What files call the withholding of a response."""

EMPTY = 0
TRUE = 1
FIRST_SYMBOL = 2
# Numbers are held around NUMBER_ZERO, so their codes keep their order and 0 is not EMPTY.
FIRST_NUMBER = 1 << 20
NUMBER_ZERO = 1 << 30
LARGEST_NUMBER = 1_000_000
# A number keeps 8 digits and at most 9 decimals. Each power of ten has a run of codes.
_FINEST = 1_000_000_000
_LEAST_DIGITS = 10_000_000
_CODES_IN_DECADE = 9 * _LEAST_DIGITS

_NUMBER = re.compile(r"[-+]?(\d{1,15}\.?\d{0,20}|\.\d{1,20})([eE][-+]\d\d?)?", re.ASCII)


def code_of(number: float) -> int:
    """The code of a number within ±LARGEST_NUMBER."""
    scale, skipped = _FINEST, 0
    while abs(number) * scale >= 10 * _LEAST_DIGITS:
        scale //= 10
        skipped += _CODES_IN_DECADE
    distance = skipped + round(abs(number) * scale)
    return NUMBER_ZERO + distance if number >= 0 else NUMBER_ZERO - distance


def number_of(code: int) -> float:
    """The number that a code from FIRST_NUMBER up stands for."""
    digits, scale = abs(code - NUMBER_ZERO), _FINEST
    while digits >= 10 * _LEAST_DIGITS:
        digits -= _CODES_IN_DECADE
        scale //= 10
    return digits / scale if code >= NUMBER_ZERO else -digits / scale


def held(item: Item) -> Item:
    """An item as the machine holds it, so that 0.30000000000000004 is 0.3."""
    if isinstance(item, float) and abs(item) <= LARGEST_NUMBER:
        item = number_of(code_of(item))
    return plain(item)


def plain(item: Item) -> Item:
    """An item in its one spelling: 2.0 is 2."""
    return int(item) if isinstance(item, float) and item.is_integer() else item


def written(text: str) -> Item:
    """The item that a table's cell or a TOML key stands for: a number if it looks like one."""
    return plain(float(text)) if _NUMBER.fullmatch(text) else text
