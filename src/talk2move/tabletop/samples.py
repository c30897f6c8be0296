"""One rendered scene to try an editor on."""

from talk2move.imaging.regions import Pixels
from talk2move.instruction.steps import TASKS, Step
from talk2move.tabletop.colours import SMALL
from talk2move.tabletop.examples import examples
from talk2move.tabletop.rendering import render_pixels


def sample_scene(seed: int = 0, size: int = SMALL) -> tuple[Pixels, Step]:
    """A test scene, and an edit that there is room for. Seed 0 asks for a turn; the tasks then take turns."""
    example = next(examples(TASKS[(seed + 1) % len(TASKS)], "test", f"sample {seed}"))
    return render_pixels([example.before], size)[0], example.step
