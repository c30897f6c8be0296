"""A dataset of rendered scenes, at the paper's sizes unless told otherwise."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from talk2move.data.pictures import save_picture
from talk2move.data.records import Record, Split, write_records
from talk2move.instruction.steps import TASKS, Task
from talk2move.instruction.templates import write
from talk2move.progress import track
from talk2move.tabletop.colours import LARGEST, SMALL
from talk2move.tabletop.examples import examples
from talk2move.tabletop.rendering import render_pixels

Count = Annotated[int, Field(ge=0, le=100_000)]
Size = Annotated[int, Field(ge=SMALL, le=LARGEST)]


class TabletopConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    seed: Annotated[int, Field(ge=0)] = 0
    size: Size = SMALL
    pairs: tuple[Count, Count, Count] = (800, 43, 110)  # with targets: translation, rotation, resize
    prompts: Count = 3200  # of each task, without targets, for GRPO
    tests: Count = 200  # of each task; their targets are kept


def write_dataset(folder: Path, config: TabletopConfig) -> None:
    """A smaller count gives the first records of a larger one."""
    pairs = [("pair", task, count) for task, count in zip(TASKS, config.pairs, strict=True)]
    prompts = [("prompt", task, config.prompts) for task in TASKS]
    tests = [("test", task, config.tests) for task in TASKS]
    parts: dict[Split, list[tuple[str, Task, int]]] = {"train": pairs + prompts, "test": tests}
    for split, wanted in parts.items():
        records = (record for part in wanted for record in _records(folder, config, split, *part))
        total = sum(count for *_, count in wanted)
        write_records(folder, split, track(records, f"Rendering {split} scenes", total))


def _records(folder: Path, config: TabletopConfig, split: Split, use: str, task: Task, count: int) -> Iterator[Record]:
    for number, example in enumerate(islice(examples(task, split, f"{use} {config.seed}"), count)):
        name = f"{task}-{use}-{number:05}"
        image = folder / "images" / f"{name}.png"
        target = None if use == "prompt" else folder / "targets" / f"{name}.png"
        before, after = render_pixels([example.before, example.after], config.size)
        save_picture(before, image)
        if target:
            save_picture(after, target)
        yield Record(id=name, image=image, prompt=write(example.step), step=example.step, target=target)
