"""A folder of pictures as items: their likenesses, computed once, and small copies to show."""

from __future__ import annotations

import base64
import hashlib
import io
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from gems_lang.errors import GemsError, Place
from gems_lang.experiments.experiment import Likeness
from gems_lang.experiments.keys import Mistake
from gems_lang.experiments.likeness.items import KEY, SUFFIXES, folded
from gems_lang.experiments.likeness.tables import DECIMALS, read_table, table_text
from gems_lang.experiments.limits import MOST_PICTURES, MOST_PIXELS
from gems_lang.plumbing.saving import replace_whole

PIXELS = "pixels"
# Trained without labels, so its likenesses are not bent to one list of classes; and it is small.
DEFAULT_MODEL = "facebook/dinov2-small"

_SAVED = "likenesses"
_PIXELS_ACROSS = 64
_THUMBNAIL = 72
_LARGEST_SEEN = 1024


class Pictures:
    """The pictures in a folder and those below it. Each is named by its path from the folder."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise Mistake(f"there is no folder {folder}", (*KEY, "pictures"))
        self.folder = folder
        paths = (path.relative_to(folder) for path in folder.rglob("*"))
        self.names = sorted(
            path.as_posix()
            for path in paths
            if path.suffix.lower() in SUFFIXES and not any(p.startswith(".") for p in path.parts)
        )
        if not 2 <= len(self.names) <= MOST_PICTURES:
            raise Mistake(
                f"{folder} holds {len(self.names):,} pictures, and must hold from 2 to "
                f"{MOST_PICTURES:,}. Their names end in {', '.join(SUFFIXES)}.",
                (*KEY, "pictures"),
            )
        if len(set(map(folded, self.names))) < len(self.names):
            raise Mistake("two pictures' names differ only in letter case", (*KEY, "pictures"))
        self._digest = hashlib.sha256(repr([*map(self._fingerprint, self.names)]).encode())

    def likeness(self, model: str | Path, layer: str | None) -> Likeness:
        """How alike the pictures are as plain pixels, or in a layer of a network."""
        if model == PIXELS and layer is not None:
            raise Mistake("pixels have no layers. Remove it, or name a network.", (*KEY, "layer"))
        name = model.name if isinstance(model, Path) else model
        files = sorted(model.iterdir()) if isinstance(model, Path) else []
        stamps = [(one.name, one.stat().st_size, one.stat().st_mtime_ns) for one in files]
        title = re.sub(r"[^\w.-]+", "-", f"{name} {layer or ''}".strip())[-100:]
        text = self._saved(title, ".csv", stamps, lambda: self._computed(model, layer))
        try:
            found = read_table(title, text)
        except GemsError as error:
            cause = f"a saved table is damaged ({error.cause}). Delete {self.folder / _SAVED}."
            raise Mistake(cause, (*KEY, "pictures")) from None
        source = f"{name}, {f'layer {layer}' if layer else 'its last layer'}"
        return replace(found, source="plain pixels" if model == PIXELS else source)

    def thumbnails(self) -> dict[str, str]:
        """A small copy of each picture, as JPEG in base 64."""

        def drawn() -> str:
            return "\n".join(map(_thumbnail, self._opened("Reading pictures")))

        return dict(
            zip(self.names, self._saved("thumbnails", ".txt", [], drawn).split(), strict=False)
        )

    def _saved(self, title: str, suffix: str, more: object, make: Callable[[], str]) -> str:
        """A text that is kept beside the pictures, so that it travels with them."""
        digest = self._digest.copy()
        digest.update(repr((title, more)).encode())
        path = self.folder / _SAVED / f"{title}-{digest.hexdigest()[:12]}{suffix}"
        with suppress(OSError, UnicodeError):
            return path.read_text("utf-8")
        text = make()
        # A folder that cannot be written to only costs the time to compute this again.
        with suppress(OSError):
            path.parent.mkdir(exist_ok=True)
            replace_whole(path, text.encode(), path.with_suffix(f".{id(text):x}.part"))
        return text

    def _fingerprint(self, name: str) -> tuple[str, str]:
        try:
            with (self.folder / name).open("rb") as file:
                return name, hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            cause = f"cannot read this picture: {error.strerror}"
            raise GemsError(cause, Place(str(self.folder / name))) from None

    def _computed(self, model: str | Path, layer: str | None) -> str:
        see: Callable[[Image.Image], np.ndarray] = _pixels
        if model != PIXELS:
            from gems_lang.experiments.likeness.networks import network_features

            see = network_features(str(model), layer)
        features = [see(picture) for picture in self._opened(f"Seeing pictures with {model}")]
        return table_text(Likeness(tuple(self.names), _likenesses(features)))

    def _opened(self, task: str) -> Iterator[Image.Image]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import track

        is_quiet = not (sys.stderr and sys.stderr.isatty())
        console = Console(stderr=True)
        for name in track(
            self.names, escape(task), console=console, transient=True, disable=is_quiet
        ):
            yield _picture(self.folder / name)


def _picture(path: Path) -> Image.Image:
    """A picture as it looks on a white screen, at a modest size."""
    huge = GemsError(
        f"this picture has over {MOST_PIXELS:,} pixels. Save it at the size at which it was shown.",
        Place(str(path)),
    )
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as file:
            if file.width * file.height > MOST_PIXELS:
                raise huge
            picture = ImageOps.exif_transpose(file)
            if picture.mode.startswith("I"):
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            picture = picture.convert("RGBA")
    except Image.DecompressionBombError:
        raise huge from None
    except (OSError, ValueError, SyntaxError):
        cause = "this picture cannot be read. Save it again as PNG or JPEG."
        raise GemsError(cause, Place(str(path))) from None
    picture.thumbnail((_LARGEST_SEEN, _LARGEST_SEEN))
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def _thumbnail(picture: Image.Image) -> str:
    picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
    picture.save(data := io.BytesIO(), "JPEG", quality=80, optimize=True)
    return base64.b64encode(data.getvalue()).decode()


def _pixels(picture: Image.Image) -> np.ndarray:
    return np.asarray(picture.resize((_PIXELS_ACROSS, _PIXELS_ACROSS)), float).ravel()


def _likenesses(features: Sequence[np.ndarray]) -> tuple[tuple[float, ...], ...]:
    """One less each distance, as a share of the greatest. So the least alike pair gets 0."""
    from scipy.spatial.distance import pdist, squareform

    distances = squareform(pdist(np.array(features, dtype=float)))
    values = 1 - distances / (distances.max() or 1)
    return tuple(map(tuple, values.round(DECIMALS).tolist()))
