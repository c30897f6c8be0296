import signal

import pytest
import torch

from talk2move.training import stages
from talk2move.training.metrics import read_metrics
from tests.backbones.tiny import tiny_model
from tests.training.children import run_children, train, train_until
from tests.training.runs import saved, small_recipe, small_table


@pytest.fixture(scope="module")
def table(request, scenes, tmp_path_factory):
    grpo = {"validation_records": 1, "validate_every": 1, "decay": "linear", "revisits": 0.5}
    return small_table(tiny_model(request.param), scenes, grpo=grpo, cache=str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="module")
def straight(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("straight")
    assert run_children((train, table, folder)) == [0]
    return folder


def assert_same_run(folder, straight):
    for stage in ("sft", "grpo/translation"):
        for file in ("checkpoint.safetensors", "adapter.safetensors"):
            assert torch.equal(saved(folder / stage / file), saved(straight / stage / file))
        logs = [[row | {"seconds": 0} for row in read_metrics(run / stage)] for run in (folder, straight)]
        assert logs[0] == logs[1]
    assert not list(folder.rglob("*.partial"))


@pytest.mark.parametrize("table", ["qwen", "kontext", "klein"], indirect=True)
def test_a_run_killed_again_and_again_ends_on_the_straight_runs_weights(table, straight, tmp_path):
    # In the cold start's second save, after GRPO's first round, and in the save of its third.
    for moment, count in [("written", 2), ("done", 4), ("written", 2)]:
        codes = run_children((train_until, table, tmp_path, signal.SIGKILL, moment, count))
        assert codes == [-signal.SIGKILL]
        assert bool(list(tmp_path.rglob("*.partial"))) == (moment == "written")
    assert not (tmp_path / "grpo/translation/adapter.safetensors").exists()
    assert run_children((train, table, tmp_path)) == [0]
    assert_same_run(tmp_path, straight)


@pytest.mark.parametrize("table", ["qwen"], indirect=True)
def test_a_stop_signal_saves_the_step_in_hand(table, straight, tmp_path):
    table = table | {"log": {"checkpoint_seconds": 1000}}
    for number, count, stage in [(signal.SIGINT, 2, "sft"), (signal.SIGTERM, 3, "grpo/translation")]:
        assert run_children((train_until, table, tmp_path, number, "done", count)) == [128 + number]
        assert set(saved(tmp_path / stage / "checkpoint.safetensors", "step/").tolist()) == {2}
    assert run_children((train, table, tmp_path)) == [0]
    assert_same_run(tmp_path, straight)


def test_training_leaves_the_signal_handlers_as_they_were(qwen, scenes, tmp_path):
    before = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)
    stages.sft(small_recipe(qwen, scenes), tmp_path)
    assert (signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)) == before
