"""A stage's checkpoint: one safetensors file, replaced whole, that holds no code."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from talk2move.errors import RecipeError
from talk2move.files import atomic
from talk2move.training.optimiser import Optimiser

FORMAT_VERSION = "1"

Memory = Mapping[str, Tensor]  # what else a stage carries from step to step, changed and restored in place
NO_MEMORY: Memory = {}


@dataclass(frozen=True)
class Position:
    """How many steps are done, and the time that they took."""

    step: int = 0
    seconds: float = 0.0


def save_checkpoint(path: Path, optimiser: Optimiser, position: Position, memory: Memory = NO_MEMORY) -> None:
    header = {"format_version": FORMAT_VERSION, "step": str(position.step), "seconds": repr(position.seconds)}
    with atomic(path) as partial:
        save_file({**optimiser.state(), **memory}, partial, header)


def load_checkpoint(path: Path, optimiser: Optimiser, memory: Memory = NO_MEMORY) -> Position:
    """Restore the optimiser, its weights and `memory`. Without a checkpoint, the position is the start."""
    if not path.exists():
        return Position()
    try:
        with safe_open(path, "pt") as file:
            header = file.metadata() or {}
            if header.get("format_version") != FORMAT_VERSION:
                raise RecipeError(
                    f"{path} has format version {header.get('format_version')}, and this Talk2Move reads "
                    f"{FORMAT_VERSION}. Resume with the release that wrote it."
                )
            saved = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            optimiser.restore(saved)
            for name, tensor in memory.items():
                tensor.copy_(saved[name])
    except (SafetensorError, KeyError) as error:
        raise RecipeError(
            f"{path} is damaged or belongs to another model ({error}). Delete it to start this stage again."
        ) from None
    return Position(int(header["step"]), float(header["seconds"]))
