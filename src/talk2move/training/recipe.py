"""A recipe: everything that decides a training run, typed and checked before any model loads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from talk2move.backbones.base import Options
from talk2move.data.tabletop import TabletopConfig
from talk2move.instruction.steps import TASKS, Task
from talk2move.training.pretrain_settings import PretrainConfig
from talk2move.training.settings import (
    CalibrationSettings,
    EvaluationSettings,
    GrpoSection,
    GrpoSettings,
    LogSettings,
    LoraSettings,
    SamplingSettings,
    Section,
    SftSettings,
)

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]  # no shell expands the ~ of --set data=~/photos


@dataclass(frozen=True)
class TrainingOptions(Options):
    size: int = 512  # the paper's


@dataclass(frozen=True)
class Job:
    """One GRPO run, which makes one adapter."""

    name: str
    tasks: tuple[Task, ...]
    settings: GrpoSettings

    @property
    def needs_calibration(self) -> bool:
        return self.settings.strategy == "early-exit" and self.settings.exit_step is None


class Recipe(Section):
    format_version: Literal[1] = 1
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    model: str | None = None  # a hub id or folder; None: the one that [pretrain] makes
    data: UserPath | None = None  # a dataset's folder; None: the one that [tabletop] renders
    cold_start: UserPath | None = None  # an adapter to use in place of training one by [sft]
    cache: UserPath | None = None  # of encoded records; None: inside the run's folder
    tasks: Annotated[tuple[Task, ...], Field(min_length=1)] = TASKS
    device: str | None = None
    parallel: Literal["ddp", "fsdp"] = "ddp"
    workers: Annotated[int, Field(ge=1, le=256)] = 1  # processes that judge; never more than torch has threads

    tabletop: TabletopConfig | None = None
    pretrain: PretrainConfig | None = None
    backbone: TrainingOptions = TrainingOptions()
    lora: LoraSettings = LoraSettings()
    sampling: SamplingSettings = SamplingSettings()
    sft: SftSettings = SftSettings()
    calibration: CalibrationSettings = CalibrationSettings()
    grpo: GrpoSection = GrpoSection()
    evaluation: EvaluationSettings = EvaluationSettings()
    log: LogSettings = LogSettings()

    @property
    def jobs(self) -> list[Job]:
        if self.grpo.mix:
            return [Job("mix", self.tasks, self.grpo.shared)]
        return [Job(task, (task,), self.grpo.of(task)) for task in self.tasks]

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not (self.model or self.pretrain):
            raise ValueError("it names no model. Add --set model=ID, with a hub id or a folder")
        if not (self.data or self.tabletop):
            raise ValueError("it names no dataset. Add --set data=FOLDER")
        if len(set(self.tasks)) < len(self.tasks):
            raise ValueError("tasks names a task twice. Name each once")
        if self.backbone.offload is not False:
            raise ValueError("backbone.offload is for editing only. To save memory, set backbone.fp8")
        for job in self.jobs:
            if job.settings.groups % job.settings.updates:
                raise ValueError("grpo.groups must be a multiple of grpo.updates, which share them")
            if (job.settings.exit_step or 0) > self.sampling.steps:
                raise ValueError(
                    f"grpo.exit_step ({job.settings.exit_step}) lies beyond sampling.steps "
                    f"({self.sampling.steps}). Lower it"
                )
        return self
