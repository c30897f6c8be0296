"""A dataset of rendered scenes, at the paper's sizes unless told otherwise."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from talk2move.data.pictures import save_picture
from talk2move.data.records import Record, Split, write_records
from talk2move.instruction.steps import TASKS, Task
from talk2move.instruction.templates import write
from talk2move.progress import track
from talk2move.tabletop.colours import LARGEST, SMALL
from talk2move.tabletop.examples import examples
from talk2move.tabletop.rendering import render_pixels

Count = Annotated[int, Field(ge=0, le=100_000)]
Counts = Annotated[  # of translation, rotation and resizing; one number stands for all three
    tuple[Count, Count, Count],
    BeforeValidator(lambda given: tuple(given) if isinstance(given, list | tuple) else (given,) * len(TASKS)),
]
Size = Annotated[int, Field(ge=SMALL, le=LARGEST)]


class TabletopConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    seed: Annotated[int, Field(ge=0)] = 0
    size: Size = SMALL
    pairs: Counts = (800, 43, 110)  # with targets
    prompts: Counts = (3200, 3200, 3200)  # without targets, for GRPO
    tests: Counts = (200, 200, 200)  # their targets are kept


def write_dataset(folder: Path, config: TabletopConfig) -> None:
    """A smaller count gives the first records of a larger one."""
    train = _by_task("pair", config.pairs) + _by_task("prompt", config.prompts)
    parts: dict[Split, list[tuple[str, Task, int]]] = {"train": train, "test": _by_task("test", config.tests)}
    for split, wanted in parts.items():
        records = (record for part in wanted for record in _records(folder, config, split, *part))
        total = sum(count for *_, count in wanted)
        write_records(folder, split, track(records, f"Rendering {split} scenes", total))


def _by_task(use: str, counts: Counts) -> list[tuple[str, Task, int]]:
    return [(use, task, count) for task, count in zip(TASKS, counts, strict=True)]


def _records(folder: Path, config: TabletopConfig, split: Split, use: str, task: Task, count: int) -> Iterator[Record]:
    for number, example in enumerate(islice(examples(task, split, f"{use} {config.seed}"), count)):
        name = f"{task}-{use}-{number:05}"
        image = folder / "images" / f"{name}.png"
        target = None if use == "prompt" else folder / "targets" / f"{name}.png"
        scenes = {image: example.before} | ({target: example.after} if target else {})
        for path, pixels in zip(scenes, render_pixels(list(scenes.values()), config.size), strict=True):
            save_picture(pixels, path)
        yield Record(id=name, image=image, prompt=write(example.step), step=example.step, target=target)
