"""What a layer of a pretrained network makes of a picture. This needs the extra `vision`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from gems_lang.experiments.keys import Mistake

_MODEL, _LAYER = ("likeness", "model"), ("likeness", "layer")


def network_features(model: str, layer: str | None) -> Callable[[Image.Image], np.ndarray]:
    """A function from a picture to a layer's activity: averaged over places, and of length 1."""
    try:
        import torch
        import transformers
    except ImportError:
        raise Mistake(
            "a network needs PyTorch and Transformers. In your copy of gems-lang, run: "
            'pip install ".[vision]". Or give model = "pixels", or a table of likenesses.',
            _MODEL,
        ) from None
    network, prepare = _loaded(transformers, model)
    outputs: list[Any] = []
    _layer(network, model, layer).register_forward_hook(lambda _, __, out: outputs.append(out))

    def features(picture: Image.Image) -> np.ndarray:
        outputs.clear()
        try:
            with torch.inference_mode():
                network(**prepare(images=picture, return_tensors="pt"))
        except (TypeError, ValueError, RuntimeError) as error:
            raise Mistake(
                f"the model {model} cannot see a picture alone: {error}", _MODEL
            ) from None
        if not outputs:
            raise Mistake(
                f"the layer {layer} never runs. Name one inside it, such as {layer}.0.", _LAYER
            )
        output = outputs[-1] if torch.is_tensor(outputs[-1]) else outputs[-1][0]
        activity = output[0].float().numpy()
        # A convolution gives channels by rows by columns, and a transformer patches by channels.
        places = {3: (1, 2), 2: (0,)}.get(activity.ndim, ())
        vector = activity.mean(axis=places).ravel()
        return vector / (np.linalg.norm(vector) or 1)

    return features


def _loaded(transformers: Any, model: str) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    if not (sys.stderr and sys.stderr.isatty()):
        transformers.logging.disable_progress_bar()
    try:
        network = transformers.AutoModel.from_pretrained(model, trust_remote_code=False)
        prepare = transformers.AutoImageProcessor.from_pretrained(model, trust_remote_code=False)
    # The hub, the files and each kind of model fail in ways of their own.
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise Mistake(
            f"cannot get the picture model {model}. Give its name on the Hugging Face hub, which "
            f"needs a connection the first time, or its folder. ({reason})",
            _MODEL,
        ) from None
    return getattr(network, "vision_model", network).eval(), prepare


def _layer(network: Any, model: str, layer: str | None) -> Any:
    modules = dict(network.named_modules())
    if layer is not None and layer not in modules:
        # The blocks are the outermost numbered parts.
        numbered = [name for name in modules if name.rpartition(".")[2].isdecimal()]
        blocks = [a for a in numbered if not any(a.startswith(f"{b}.") for b in numbered)]
        known = ", ".join(blocks or [name for name, _ in network.named_children()])
        raise Mistake(f"{model} has no layer {layer}. Its main layers are: {known}.", _LAYER)
    return modules[layer or ""]
