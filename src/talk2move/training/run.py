"""What the stages of one run share: the recipe, the folder, the records and one loaded model."""

import gc
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from talk2move.backbones import lora
from talk2move.backbones.adapters import Adapter
from talk2move.backbones.base import Backbone
from talk2move.backbones.loading import load_backbone
from talk2move.data.judging import Judges
from talk2move.data.records import Record
from talk2move.data.tabletop import write_dataset
from talk2move.devices import pick_device
from talk2move.errors import RecipeError
from talk2move.files import append_row
from talk2move.training.encodings import Encodings
from talk2move.training.layout import ADAPTER, Layout
from talk2move.training.metrics import check_trackers
from talk2move.training.pinning import claimed
from talk2move.training.pretrain import pretrain
from talk2move.training.randomness import derive
from talk2move.training.recipe import Recipe
from talk2move.training.scoring import Scorer
from talk2move.training.selection import Records, split_files
from talk2move.training.settings import GrpoSettings
from talk2move.training.team import Team, join, shard_frozen
from talk2move.workers import Workers, hired


class Run:
    def __init__(self, recipe: Recipe, folder: Path, team: Team, device: torch.device, workers: Workers) -> None:
        self.recipe, self.layout, self.team, self.device = recipe, Layout(folder), team, device
        self.records = Records(recipe.data or self.layout.data, recipe)
        self.cold_start = recipe.cold_start or self.layout.sft / ADAPTER
        self.judges, self.workers = Judges(str(device)), workers
        self._scorers: dict[tuple[str | None, ...], Scorer] = {}
        self._adapted = False

    @cached_property
    def backbone(self) -> Backbone:
        """The recipe's model, pretrained first if need be. Its large parts load when they are used."""
        model, config = self.recipe.model, self.recipe.pretrain
        if not model:
            assert config
            with self.timed("pretrain"):
                model = str(self.team.lead(lambda: pretrain(config, self.layout.base, self.device)))
        backbone = load_backbone(model, self.device, self.recipe.backbone, sharded=self.team.sharded)
        sampling = self.recipe.sampling  # an exported adapter records both, for editing with it
        backbone.steps, backbone.guidance = sampling.steps, sampling.guidance or backbone.guidance
        return backbone

    @cached_property
    def encodings(self) -> Encodings:
        return Encodings(self.backbone, self.recipe.cache or self.layout.root / "cache", self.team)

    def scorer(self, settings: GrpoSettings) -> Scorer:
        key = settings.reward, settings.reward_model, settings.reward_server
        if key not in self._scorers:
            self._scorers[key] = Scorer(*key, str(self.device))
        return self._scorers[key]

    def encode(self, records: Iterable[Record], pairs: Iterable[Record] = ()) -> None:
        encodings = self.encodings
        with self.timed("encode"):
            encodings.prepare(records, pairs)

    def model(self, adapter: Path | None = None) -> Backbone:
        """The backbone with that adapter, or with the one that it has: at first, a blank one."""
        if self.device.type != "cpu":
            gc.collect()  # reference cycles can keep an earlier stage's optimiser, gigabytes of it, on the device
        if not self._adapted:
            torch.manual_seed(derive(self.recipe.seed, "adapter"))
            lora.attach(self.backbone, self.recipe.lora.rank, self.recipe.lora.alpha)
            if self.team.sharded:
                shard_frozen(self.backbone, self.team)
            self._adapted = True
        if adapter:
            lora.load(self.backbone, adapter)
        return self.backbone

    def finished(self, *files: Path) -> bool:
        """Whether the files exist. Every process gets the same answer."""
        return self.team.lead(lambda: all(file.exists() for file in files))

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        finally:
            if self.team.leads:
                append_row(self.layout.timings, {"stage": stage, "seconds": time.monotonic() - start})


@contextmanager
def open_run(recipe: Recipe, folder: Path, stages: Collection[str], scratch: bool = False) -> Iterator[Run]:
    """Hold the folder for the stages named, check that the recipe fits it, and render the data if need be.

    With `scratch`, the run has a temporary folder inside that one.
    """
    check_trackers(recipe.log)
    _check_cold_start(recipe)
    with join(pick_device(recipe.device), recipe.parallel == "fsdp") as (team, device), ExitStack() as held:
        check_team(recipe, team)
        if scratch:
            folder.mkdir(parents=True, exist_ok=True)
            folder = Path(team.lead(lambda: held.enter_context(TemporaryDirectory(".trial", ".", folder))))
        workers = held.enter_context(hired(min(recipe.workers, torch.get_num_threads())))
        run = Run(recipe, folder, team, device, workers)
        team.lead(lambda: held.enter_context(claimed(recipe, run.layout, {"data", "base", *stages})))
        if not all(team.gather(folder.is_dir())):
            raise RecipeError(f"Not every machine can see {folder}. Choose a folder that they share, with -o.")
        team.say(f"Training in {folder}, on {device}" + f" and {team.size - 1} more" * (team.size > 1) + ".")
        scenes = None if recipe.data else recipe.tabletop
        if scenes and not run.finished(*split_files(run.layout.data)):
            with run.timed("data"):
                team.lead(lambda: write_dataset(run.layout.data, scenes))
        try:
            yield run
        except torch.OutOfMemoryError as error:
            raise RecipeError(
                f"{device} ran out of memory. These settings use less: micro_batch=1 in each section, "
                "backbone.checkpointing=full, grpo.gradients=replay, backbone.fp8=true, a smaller "
                "backbone.condition_size, and parallel=fsdp over several GPUs."
            ) from error


def check_team(recipe: Recipe, team: Team) -> None:
    shared = [] if recipe.cold_start else [("sft.batch", recipe.sft.batch, team.size)]
    shared += [("grpo.groups", job.settings.groups, team.size * job.settings.updates) for job in recipe.jobs]
    for key, count, parts in shared:
        if count % parts:
            raise RecipeError(
                f"{team.size} processes cannot share {key} = {count} evenly. Make it a multiple of {parts}."
            )


def _check_cold_start(recipe: Recipe) -> None:
    if not recipe.cold_start:
        return
    if not recipe.cold_start.is_file():
        raise RecipeError(f"cold_start: there is no file {recipe.cold_start}. Name an {ADAPTER}.")
    rank = max(len(a) for a, _ in Adapter.read(recipe.cold_start).layers.values())
    if rank != recipe.lora.rank:
        raise RecipeError(f"{recipe.cold_start} has another rank than the recipe. Add --set lora.rank={rank}")
