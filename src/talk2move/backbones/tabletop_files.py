"""A tabletop model's folder: its shape in `tabletop.json`, and the weights of its two parts."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from talk2move.backbones.tabletop_autoencoder import TabletopAutoencoder
from talk2move.errors import ModelError
from talk2move.files import atomic, write_json
from talk2move.hub import quiet

if TYPE_CHECKING:
    from talk2move.backbones.tabletop_network import TabletopNetwork

FORMAT_VERSION = 1
SHAPE, WEIGHTS = "tabletop.json", "tabletop.safetensors"
SHIPPED = Path(__file__).with_name("tabletop_model")


def model_folder(model: str) -> Path:
    return SHIPPED if model == "tabletop" else Path(model).expanduser()


def save_model(autoencoder: TabletopAutoencoder, network: "TabletopNetwork", folder: Path) -> None:
    """The shape is written last, so a folder that has one is whole."""
    weights = _joined(autoencoder, network).state_dict()
    with atomic(folder / WEIGHTS) as partial:
        save_file({name: weight.half().cpu().contiguous() for name, weight in weights.items()}, partial)
    write_json(folder / SHAPE, {"format_version": FORMAT_VERSION} | asdict(network.shape))


def load_model(folder: Path) -> tuple[TabletopAutoencoder, "TabletopNetwork"]:
    with quiet():
        from talk2move.backbones.tabletop_network import Shape, TabletopNetwork

    try:
        stored = json.loads((folder / SHAPE).read_bytes())
        if (version := stored.pop("format_version")) != FORMAT_VERSION:
            raise ModelError(f"{folder} has model format {version}; this reads 1. Upgrade Talk2Move.")
        network = TabletopNetwork(Shape(**stored | {"words": tuple(stored["words"])}))
        autoencoder = TabletopAutoencoder(network.shape.size)
        _joined(autoencoder, network).load_state_dict(load_file(folder / WEIGHTS))
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        raise ModelError(
            f"{folder} is not a whole tabletop model. Copy it again, or make one: talk2move train tabletop"
        ) from error
    return autoencoder, network


def _joined(autoencoder: nn.Module, network: nn.Module) -> nn.Module:
    return nn.ModuleDict({"autoencoder": autoencoder, "network": network})
