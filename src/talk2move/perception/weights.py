"""Loading pretrained models, and turning pixels into their input."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from huggingface_hub import try_to_load_from_cache

from talk2move.devices import fast_dtype
from talk2move.errors import ModelError
from talk2move.hub import quiet
from talk2move.imaging.masks import resized
from talk2move.imaging.regions import Pixels
from talk2move.progress import say

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def folder_of(model_id: str) -> Path | None:
    """Where a model's files are, if it is a folder or its download has at least begun."""
    if Path(model_id).is_dir():
        return Path(model_id)
    config = try_to_load_from_cache(model_id, "config.json")
    return Path(config).parent if isinstance(config, str) else None


def from_pretrained(cls: Any, model_id: str, **options: Any) -> Any:
    """`cls.from_pretrained` without its load report, and without the network once the files are on disk."""
    if folder_of(model_id):
        try:
            with quiet(without_bars=["transformers"]):
                return cls.from_pretrained(model_id, local_files_only=True, **options)
        except OSError as error:  # In the cache, this is a download that was cut short: go on to finish it.
            if Path(model_id).is_dir():
                raise ModelError(f"{model_id} does not hold a whole model: {error}") from error
    say(f"Fetching {model_id} (once).")
    try:
        with quiet(without_bars=[]):
            return cls.from_pretrained(model_id, **options)
    except OSError as error:
        raise ModelError(
            f"Could not download {model_id} from huggingface.co. Check the name and the connection."
        ) from error


def load_pretrained(cls: Any, model_id: str, device: torch.device, **options: Any) -> Any:
    """A frozen transformers model on `device`, in that device's fast precision unless `dtype` is given."""
    model = from_pretrained(cls, model_id, **{"dtype": fast_dtype(device), **options})
    return model.to(device).eval().requires_grad_(False)


def model_input(pixels: Pixels, size: tuple[int, int], model: Any) -> torch.Tensor:
    """(1, 3, height, width) at `size` = (width, height), normalised as for ImageNet, where `model` is."""
    if size[0] * size[1] < pixels.shape[0] * pixels.shape[1]:
        sized = resized(pixels, size)
    else:
        sized = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
    values = (torch.tensor(sized[..., :3]) / 255 - torch.tensor(IMAGENET_MEAN)) / torch.tensor(IMAGENET_STD)
    return values[None].permute(0, 3, 1, 2).to(model.device, model.dtype)


def blank_input(size: tuple[int, int], model: Any) -> torch.Tensor:
    return model_input(np.zeros((1, 1, 3), np.uint8), size, model)
