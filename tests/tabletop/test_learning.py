"""GRPO on rendered scenes, through `train`, from a small model that has learned to resize only roughly."""

from dataclasses import replace

import torch

from talk2move.backbones.tabletop_files import SHIPPED, load_model, save_model
from talk2move.backbones.tabletop_network import TabletopNetwork
from talk2move.judge.measurement import Judge
from talk2move.judge.rewards import load_reward
from talk2move.tabletop.perception import TabletopPerception
from talk2move.tabletop.rendering import CPU
from talk2move.training.pretrain import pretrain
from talk2move.training.pretrain_settings import PretrainConfig
from talk2move.training.recipe_checks import to_recipe
from talk2move.training.recipe_files import read_table
from talk2move.training.stages import train

SHORT = [
    "device=cpu",
    "tasks=resize",
    "tabletop.pairs=[0,0,0]",
    "tabletop.prompts=100",
    "tabletop.tests=150",
    "sft.steps=0",
    "calibration.always=false",
    "grpo.rounds=50",
    "grpo.groups=10",
    "grpo.exit_step=9",
    "grpo.learning_rate=1e-3",
    "grpo.validation_records=0",
    "evaluation.base=false",
]


def flipped(*arguments):
    """Negating the reward flips the sign of every advantage."""
    return [-reward for reward in load_reward("spatial", Judge(TabletopPerception()))(*arguments)]


def rough_model(folder):
    """The shipped autoencoder, and a new transformer."""
    autoencoder, network = load_model(SHIPPED)
    torch.manual_seed(0)
    save_model(autoencoder, TabletopNetwork(replace(network.shape, width=64, layers=2)), folder / "blank")
    config = PretrainConfig(start=folder / "blank", pairs=(1, 1, 3000), steps=500, batch=96)
    return pretrain(config, folder / "rough", CPU)


def test_grpo_raises_accuracy_and_lowers_it_when_the_advantage_is_flipped(tmp_path):
    model = rough_model(tmp_path)

    def gain(name, reward):
        table = read_table("tabletop", [*SHORT, f"model={model}", f"grpo.reward={reward}"])
        accuracy = train(to_recipe(table), tmp_path / name)["accuracy"]
        return accuracy["grpo"]["resize"] - accuracy["sft"]["resize"]

    assert gain("upright", "spatial") > 0.04
    assert gain("flipped", f"{__file__}:flipped") < -0.04
