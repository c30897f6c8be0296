"""A stage that has begun keeps the settings that it began with. `run.json` records them.

Stages that have not begun may still be changed, and so may settings that affect only speed and memory.
"""

import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from talk2move.errors import RecipeError
from talk2move.files import drop_torn_row, exclusive, file_digest, write_json
from talk2move.training.layout import Layout
from talk2move.training.recipe import Recipe
from talk2move.training.selection import split_files

FORMAT_VERSION = 1
RUN = "run.json"
FREE = ("micro_batch", "gradients", "compile", "checkpointing", "evaluation.batch", "calibration.always")

Settings = dict[str, Any]


@contextmanager
def claimed(recipe: Recipe, layout: Layout, stages: Collection[str]) -> Iterator[None]:
    """Hold a run's folder and clear away what a killed run left. A refusal leaves no new folder behind."""
    root, new = layout.root, not layout.root.exists()
    if root.is_file():
        raise RecipeError(f"{root} is a file. Name a folder with -o.")
    unused = False
    try:
        with exclusive(root):
            _pin(recipe, layout, stages)
            drop_torn_row(layout.timings)
            for partial in [path for part in ("cache", *stages) for path in (root / part).rglob(".*.partial")]:
                partial.unlink()
            try:
                yield
            finally:
                unused = new and not any(path.is_dir() for path in root.iterdir())
    finally:
        if unused:
            shutil.rmtree(root)


def _pin(recipe: Recipe, layout: Layout, stages: Collection[str]) -> None:
    """Refuse the recipe if one of `stages` began under another; otherwise record it."""
    pinned = _read(layout.root / RUN)
    if not pinned and (layout.results.exists() or layout.report.exists()):
        raise RecipeError(f"{layout.root} holds results that no run made. Choose another folder with -o.")
    for folder, wanted in _decisive(recipe, layout):
        name = folder.relative_to(layout.root).as_posix()
        if name.split("/")[0] not in stages:
            continue
        if any(path.is_file() and path.stat().st_size for path in folder.rglob("*")):
            if name not in pinned:
                raise RecipeError(f"{folder} holds files that no run made. Choose another folder with -o.")
            _compare(pinned[name], wanted, folder)
        pinned[name] = wanted
    whole = recipe.model_dump(mode="json", exclude_unset=True)
    write_json(layout.root / RUN, {"format_version": FORMAT_VERSION, "recipe": whole, "stages": pinned})


def _read(path: Path) -> dict[str, Settings]:
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] == FORMAT_VERSION:
            return stored["stages"]
    except (ValueError, KeyError, TypeError):
        raise RecipeError(f"{path} is damaged, or not a run's. Choose another folder with -o.") from None
    raise RecipeError(
        f"{path} has format version {stored['format_version']}, and this Talk2Move reads {FORMAT_VERSION}. "
        "Resume with the release that wrote it."
    )


def _compare(then: Settings, now: Settings, folder: Path) -> None:
    """A key that a later release added is not a change."""
    changed = [key for key in then if then[key] != now.get(key)]
    if changed:
        changes = "; ".join(f"{key} was {then[key]!r} and is now {now.get(key)!r}" for key in changed[:5])
        raise RecipeError(
            f"The recipe has changed since {folder} was begun: {changes}. Repeat the earlier settings, "
            "choose another folder with -o, or delete that stage's folder to do it again."
        )


def _decisive(recipe: Recipe, layout: Layout) -> Iterator[tuple[Path, Settings]]:
    """Each stage's folder, with all that its result depends on."""
    whole = recipe.model_dump(mode="json")

    def part(*names: str) -> Settings:
        return _flat({name: whole[name] for name in names})

    if recipe.data:
        splits = split_files(recipe.data)
        data = {f"the digest of {path.name}": file_digest(path) for path in splits if path.is_file()}
    else:
        yield layout.data, (data := part("seed", "tabletop"))
    if not recipe.model:
        yield layout.base, part("seed", "pretrain")
    base = data | part("seed", "backbone", "model" if recipe.model else "pretrain")
    if recipe.cold_start:
        cold = base | part("lora") | {"the digest of cold_start": file_digest(recipe.cold_start)}
    else:
        yield layout.sft, (cold := base | part("lora", "sft"))

    trained = cold
    for job in recipe.jobs:
        own = job.settings.model_dump(mode="json")
        scoring = _flat({"grpo": {key: own[key] for key in ("reward", "reward_model")}})
        for task in job.tasks:
            yield layout.calibration(task), cold | part("sampling", "calibration") | scoring
        shared = part("sampling", *["calibration"] * job.needs_calibration, *["tasks"] * recipe.grpo.mix)
        yield layout.grpo(job.name), cold | shared | _flat({"grpo": own})
        trained = trained | shared | _flat({"grpo": {job.name: own}})
    for stage, settings in (("base", base), ("sft", cold), ("grpo", trained)):
        yield layout.evaluation(stage), settings | part("tasks", "sampling", "evaluation")


def _flat(table: Settings, prefix: str = "") -> Settings:
    flat: Settings = {}
    for name, value in table.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        elif not (prefix + name).endswith(FREE):
            flat[prefix + name] = value
    return flat
