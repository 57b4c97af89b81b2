"""The former names of the typed tree, which only scene.py uses."""

from typing import Any, TypeAlias

from gems_lang.language.nodes import NEW, _Fields, nodes_of

__all__ = ["NEW", "Term", "terms_of"]

Term: TypeAlias = Any
terms_of: Any = nodes_of
_Fields.at = _Fields.position  # type: ignore[attr-defined, misc]
