import json

import pytest

from talk2move.errors import RecipeError
from talk2move.training import stages
from talk2move.training.metrics import read_metrics
from talk2move.training.recipe_checks import to_recipe
from talk2move.training.run import check_team
from talk2move.training.team import Team
from tests.backbones.tiny import tiny_model
from tests.training.children import train_as_team
from tests.training.plain import relative_error
from tests.training.runs import saved, small_recipe, small_table

EVERY_STAGE = {
    "evaluation": {"records": 1},
    "grpo": {"rounds": 1, "exit_step": None, "validation_records": 1},
}


@pytest.mark.parametrize(
    ("kind", "parallel", "changes"),
    [
        ("qwen", "ddp", EVERY_STAGE),
        ("qwen", "fsdp", EVERY_STAGE),
        ("kontext", "ddp", {"grpo": {"rounds": 1, "gradients": "replay"}}),
        ("klein", "ddp", {"grpo": {"rounds": 3, "revisits": 0.5, "learning_rate": 1e-4}}),
        ("kontext", "fsdp", {"grpo": {"rounds": 1, "kl": 0.04, "updates": 2, "groups": 4}}),
        ("klein", "fsdp", {"grpo": {"rounds": 1, "gradients": "hold", "micro_batch": 4}}),
    ],
)
def test_two_processes_make_the_updates_of_one(kind, parallel, changes, scenes, tmp_path):
    common = {"sft": {"steps": 1}, "backbone": {"checkpointing": "selective"}, "parallel": parallel}
    table = small_table(tiny_model(kind), scenes, **common, **changes)
    one, two = tmp_path / "one", tmp_path / "two"
    results = stages.train(to_recipe(table), one)

    assert train_as_team(table, two) == [0, 0]

    for stage, measure in (("sft", "loss"), ("grpo/translation", "reward")):
        for part in ("exp_avg/", "weight/"):  # the first moment is a sum of the gradients
            ours, expected = (saved(run / stage / "checkpoint.safetensors", part) for run in (two, one))
            assert relative_error(ours, expected) < 1e-3
        ours, expected = (read_metrics(run / stage)[-1] for run in (two, one))
        assert ours[measure] == pytest.approx(expected[measure], rel=1e-4)
        assert ours["gradient_norm"] == pytest.approx(expected["gradient_norm"], rel=1e-3)
    theirs = json.loads((two / "results.json").read_text())
    assert (theirs["accuracy"], theirs["exit_steps"]) == (results["accuracy"], results["exit_steps"])


def test_muon_steps_along_the_gradient_of_the_whole_team(qwen, scenes, tmp_path):
    table = small_table(qwen, scenes, sft={"steps": 1}, grpo={"rounds": 1, "optimiser": "muon"})
    stages.train(to_recipe(table), tmp_path / "one")
    assert train_as_team(table, tmp_path / "two") == [0, 0]
    ours, expected = (tmp_path / run / "grpo/translation/checkpoint.safetensors" for run in ("two", "one"))
    assert relative_error(saved(ours, "momentum/"), saved(expected, "momentum/")) < 1e-3
    start = saved(tmp_path / "one/sft/checkpoint.safetensors", "weight/")
    assert relative_error(saved(ours, "weight/") - start, saved(expected, "weight/") - start) < 0.05


def test_even_shares_are_filled_up_with_the_last_item():
    shares = [Team(rank, 3).even_share("abcd") for rank in range(3)]
    assert shares == [["a", "d"], ["b", "d"], ["c", "d"]]


def test_work_that_cannot_be_shared_evenly_is_refused():
    with pytest.raises(RecipeError, match=r"grpo\.groups = 2 evenly.*multiple of 4"):
        check_team(small_recipe("model", "data", sft={"batch": 4}), Team(0, 4))
