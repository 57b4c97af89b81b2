"""A kernel that chooses among others by a number, which Numba cannot do by a table of functions."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from gems_lang.machine.backends.backend import Function, kernel


class Dispatch:
    """Collects kernels by the values of `selector`. Each takes, by name, some of `arguments`."""

    def __init__(self, name: str, selector: str, arguments: str) -> None:
        self._name, self._selector, self._arguments = name, selector, arguments
        self.cases: dict[int, Callable[..., Any]] = {}

    def on(self, *values: int) -> Callable[[Function], Function]:
        """Mark a function as the kernel for these values."""

        def register(function: Function) -> Function:
            self.cases |= dict.fromkeys(sorted(values), function)
            return kernel(function)

        return register

    def kernel(self) -> Callable[..., Any]:
        """The kernel that calls the right case. For a value without one, it raises."""
        functions = {function.__name__: function for function in self.cases.values()}
        lines = [f"def {self._name}({self._arguments}):", f"    case = {self._selector}"]
        for name, function in functions.items():
            test = " or ".join(f"case == {v}" for v, one in self.cases.items() if one is function)
            arguments = ", ".join(inspect.signature(function).parameters)
            lines.append(f"    if {test}: return {name}({arguments})")
        lines.append(f"    raise NotImplementedError('{self._name} has no kernel for this case')")
        namespace: dict[str, Any] = {"__name__": __name__, **functions}
        exec("\n".join(lines), namespace)
        return kernel(namespace[self._name])
