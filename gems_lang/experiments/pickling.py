"""Pickle users' functions so that they arrive in a process that cannot import them."""

import inspect
import sys
import threading
from collections.abc import Callable

_REGISTRY = threading.Lock()


def dumps_by_value(value: object, function: Callable[..., object]) -> bytes:
    """Pickle a value, copying in whatever it needs from the module that defines `function`."""
    import cloudpickle

    module = sys.modules.get(getattr(inspect.unwrap(function), "__module__", ""))
    with _REGISTRY:
        if module is None or module.__name__ in cloudpickle.list_registry_pickle_by_value():
            return cloudpickle.dumps(value)
        cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(value)
        finally:
            cloudpickle.unregister_pickle_by_value(module)
