"""The sections of a recipe. Defaults are the paper's wherever it or its code states one."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from talk2move.flow.plans import Exploration
from talk2move.flow.steps import Kind
from talk2move.instruction.steps import Task

Count = Annotated[int, Field(ge=1, le=10_000_000)]
CountOrZero = Annotated[int, Field(ge=0, le=10_000_000)]
GroupSize = Annotated[int, Field(ge=2, le=4096)]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Gradients = Literal["stream", "hold", "replay"]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class LoraSettings(Section):
    rank: Annotated[int, Field(ge=1, le=4096)] = 64
    alpha: Positive | None = None  # None: the rank


class SamplingSettings(Section):
    """The schedule of rollouts, calibration, validation and evaluation alike."""

    steps: Annotated[int, Field(ge=2, le=1000)] = 10
    guidance: Annotated[float, Field(ge=1)] | None = None  # None: the backbone's own
    kind: Kind = "sde"
    noise: Positive = 1.0
    shortcut: Count = 2  # deterministic steps after an early exit

    @property
    def exploration(self) -> Exploration:
        return Exploration(self.kind, self.noise)

    @model_validator(mode="after")
    def _noise_fits_the_step(self) -> Self:
        if self.kind == "cps" and self.noise > 1:
            raise ValueError('noise must be at most 1 when kind is "cps"; 0.8 is usual')
        return self


class OptimiserSettings(Section):
    learning_rate: Positive = 1e-4
    warmup: CountOrZero = 0  # steps
    decay: Literal["none", "linear", "cosine"] = "none"
    betas: tuple[Share, Share] = (0.9, 0.999)
    epsilon: Positive = 1e-8  # GRPO's gradients are tiny; those below this barely move their weights
    weight_decay: NotNegative = 1e-4
    max_norm: Positive = 1.0


class SftSettings(OptimiserSettings):
    steps: CountOrZero = 3000  # 0: GRPO starts from a blank adapter
    batch: Count = 8  # pairs a step, over all processes
    micro_batch: Count = 1  # rows a model call
    shift: Positive = 3.0  # bends the noise levels that are trained towards noise
    error: Literal["velocity", "image"] = "velocity"  # that of the image is sigma times the velocity's


class CalibrationSettings(Section):
    images: Count = 4
    rollouts: GroupSize = 16
    micro_batch: Count = 4
    always: bool = False  # `train` draws the curves for its report even where the recipe fixes the exit step


class GrpoSettings(OptimiserSettings):
    learning_rate: Positive = 2e-4
    optimiser: Literal["adamw", "muon"] = "adamw"  # Muon's momentum is the first of `betas`
    rounds: Count = 200
    groups: Count = 16  # records a round, over all processes
    rollouts: GroupSize = 16  # a group
    revisits: Share = 0.0  # the share of a round's groups that go to records whose rewards varied before
    updates: Count = 1  # a round; all but the first are off-policy
    prompts: Count | None = None  # train on only this many records of a task
    strategy: Literal["early-exit", "window", "full"] = "early-exit"
    exit_step: Count | None = None  # None: the calibration's
    window: Count = 4
    clip: Positive = 2e-4
    advantage_clip: Positive = 5.0
    kl: NotNegative = 0.0
    reward: str = "spatial"
    reward_model: str | None = None  # the vision-language model of the "vlm" reward
    reward_server: str | None = None
    gradients: Gradients = "stream"
    micro_batch: Count = 1  # rows a model call; streaming always takes one
    validation_records: CountOrZero = 16  # of each task, held out of the training split
    validate_every: Count = 10

    @property
    def mode(self) -> Gradients:
        """Only a replay can evaluate weights other than those that sampled."""
        return "replay" if self.updates > 1 or self.kl else self.gradients


class GrpoSection(GrpoSettings):
    """GRPO's settings, and for each task a table of those that differ."""

    mix: bool = False  # one adapter for all tasks, in place of one for each
    translation: GrpoSettings | None = None
    rotation: GrpoSettings | None = None
    resize: GrpoSettings | None = None

    @property
    def shared(self) -> GrpoSettings:
        return GrpoSettings(**{name: getattr(self, name) for name in GrpoSettings.model_fields})

    def of(self, task: Task) -> GrpoSettings:
        own: GrpoSettings | None = getattr(self, task)
        return self.shared.model_copy(update=own.model_dump(exclude_unset=True) if own else {})


class EvaluationSettings(Section):
    records: CountOrZero | None = None  # test records of each task; None: all; 0: no evaluation
    base: bool = True  # also evaluate the model without an adapter
    batch: Count = 4
    seed: CountOrZero = 0  # of the start noise; apart from the run's, so that runs differ only by training


class LogSettings(Section):
    checkpoint_seconds: NotNegative = 300
    pictures_every: Count = 10  # rounds between sheets of rollouts
    tensorboard: bool = False
    wandb: str | None = None  # the project's name
