"""The `[pretrain]` section of a recipe."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from talk2move.backbones.tabletop_autoencoder import TOKENS
from talk2move.data.tabletop import Size
from talk2move.tabletop.examples import THINGS
from talk2move.training.settings import Count, CountOrZero, OptimiserSettings, Positive, Share

Many = Annotated[int, Field(ge=1, le=1_000_000)]  # of what is kept in memory


class MuonSettings(OptimiserSettings):
    learning_rate: Positive = 5e-3
    matrix_rate: Positive = 0.02  # Muon's, for the hidden matrices
    warmup: CountOrZero = 30
    decay: Literal["none", "linear", "cosine"] = "linear"
    betas: tuple[Share, Share] = (0.9, 0.98)


class AutoencoderSettings(MuonSettings):
    scenes: Many = 40_000
    steps: Count = 2000
    batch: Count = 96


class PretrainConfig(MuonSettings):
    seed: CountOrZero = 0
    start: Path | None = None  # a model to go on from, which decides the next five
    size: Size = 32
    width: Annotated[int, Field(ge=32, le=1024, multiple_of=32)] = 128
    layers: Annotated[int, Field(ge=1, le=64)] = 4
    tokens: Annotated[int, Field(ge=THINGS, le=TOKENS)] = THINGS  # that the transformer reads
    autoencoder: AutoencoderSettings = AutoencoderSettings()
    exact: bool = False  # learn from exact pairs, not from loose ones
    pairs: tuple[Many, Many, Many] = (30_000, 30_000, 12_000)  # translation, rotation, resize
    steps: Count = 6000
    batch: Count = 256
    compile: bool = False
