import json
import shutil

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from talk2move.backbones.parts import Parts
from talk2move.errors import DatasetError, PhotoError, RecipeError, Talk2MoveError
from talk2move.files import exclusive
from talk2move.training import stages, validation
from talk2move.training.calibration import read_curve
from talk2move.training.metrics import read_metrics
from talk2move.training.recipe_files import merged
from talk2move.training.smoke import smoke
from tests.training.runs import REWARDS, saved, small_recipe

WHOLE = {
    "tasks": ["translation", "resize"],
    "evaluation": {"records": 1},
    "grpo": {
        "exit_step": None,
        "rounds": 2,
        "validation_records": 1,
        "resize": {"strategy": "window", "window": 1},
    },
    "log": {"tensorboard": True},
}


@pytest.fixture(scope="module")
def finished(qwen, scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    stages.train(small_recipe(qwen, scenes, **WHOLE), folder)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


@pytest.fixture
def no_weights(monkeypatch):
    monkeypatch.setattr(Parts, "model", lambda _, part, *__: pytest.fail(f"the {part} was loaded"))


def test_a_run_ends_in_results_a_report_pictures_and_metrics(finished):
    results = json.loads((finished / "results.json").read_text())
    # A random editor draws noise, which the judge must fail.
    assert results["accuracy"] == {stage: {"translation": 0, "resize": 0} for stage in ("base", "sft", "grpo")}
    assert results["exit_steps"] == {"translation": read_curve(finished / "calibration/translation").exit_step}
    assert results["grpo"]["translation"]["trained_steps"] == results["exit_steps"]["translation"]
    assert results["grpo"]["resize"]["trained_steps"] == 1
    report = (finished / "report.html").read_text()
    assert all(words in report for words in ("Cold start", "Reward variance by exit step", "<h2>GRPO</h2>"))
    pictures = {path.read_bytes() for path in finished.glob("evaluation/[bs]*/outputs/resize-4.png")}
    assert len(pictures) == 2
    assert (finished / "grpo/resize/rollouts/000001.png").exists()
    logged = EventAccumulator(str(finished / "sft")).Reload().Scalars("loss")
    assert [event.value for event in logged] == pytest.approx([r["loss"] for r in read_metrics(finished / "sft")])


def test_a_recipe_may_ask_for_curves_that_decide_no_exit_step(qwen, scenes, copy):
    results = stages.train(small_recipe(qwen, scenes, **WHOLE, calibration={"always": True}), copy)
    assert set(results["exit_steps"]) == {"translation", "resize"}


def test_a_finished_run_is_not_done_again(qwen, scenes, copy, no_weights):
    faster = merged(WHOLE, {"grpo": {"micro_batch": 2, "gradients": "replay"}, "log": {"pictures_every": 1}})
    assert stages.train(small_recipe(qwen, scenes, **faster), copy)["grpo"]["resize"]["rounds"] == 2


def test_a_run_from_before_a_setting_existed_goes_on(qwen, scenes, copy, no_weights):
    stored = json.loads((copy / "run.json").read_text())
    del stored["stages"]["sft"]["sft.epsilon"]
    (copy / "run.json").write_text(json.dumps(stored))
    assert stages.sft(small_recipe(qwen, scenes, **WHOLE), copy)["adapters"]


def test_the_stages_one_by_one_give_the_adapter_of_train(qwen, scenes, finished, tmp_path):
    recipe = small_recipe(qwen, scenes, **WHOLE | {"tasks": ["translation"], "cache": str(finished / "cache")})
    with pytest.raises(RecipeError, match="no finished cold start"):
        stages.grpo(recipe, tmp_path)
    stages.sft(recipe, tmp_path)
    assert list(stages.calibrate(recipe, tmp_path)["exit_steps"]) == ["translation"]
    assert (tmp_path / "plots/variance.png").exists()
    adapter = stages.grpo(recipe, tmp_path)["adapters"]["translation"]
    assert torch.equal(saved(adapter), saved(finished / "grpo/translation/adapter.safetensors"))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"sft": {"steps": 4}}, "sft.steps was 3 and is now 4"),
        ({"grpo": {"resize": {"clip": 0.1}}}, "grpo.clip was 0.0002 and is now 0.1"),
        ({"backbone": {"size": 64}}, "backbone.size"),
    ],
)
def test_a_changed_recipe_is_refused(qwen, scenes, finished, change, named, no_weights):
    before = (finished / "run.json").read_bytes()
    with pytest.raises(RecipeError, match=named):
        stages.train(small_recipe(qwen, scenes, **merged(WHOLE, change)), finished)
    assert (finished / "run.json").read_bytes() == before


def test_a_folder_in_use_or_full_of_other_files_is_refused(qwen, scenes, tmp_path, no_weights):
    with exclusive(tmp_path), pytest.raises(Talk2MoveError, match="Another process"):
        stages.train(small_recipe(qwen, scenes), tmp_path)
    (tmp_path / "sft").mkdir()
    (tmp_path / "sft/notes.txt").write_text("mine")
    with pytest.raises(RecipeError, match="files that no run made"):
        stages.train(small_recipe(qwen, scenes), tmp_path)


def test_a_damaged_checkpoint_is_named(qwen, scenes, copy):
    (copy / "sft/adapter.safetensors").unlink()
    (copy / "sft/checkpoint.safetensors").write_bytes(b"not a checkpoint")
    with pytest.raises(RecipeError, match=r"checkpoint\.safetensors is damaged"):
        stages.sft(small_recipe(qwen, scenes, **WHOLE), copy)


@pytest.mark.parametrize(
    ("change", "damage", "error", "words"),
    [
        ({}, lambda data: (data / "3.png").unlink(), DatasetError, "no file '3.png'"),
        ({}, lambda data: (data / "3.png").write_text("text"), PhotoError, "3.png"),
        ({"tasks": ["rotation"]}, None, DatasetError, "no rotation record"),
        ({"grpo": {"reward": "nowhere:nothing"}}, None, RecipeError, "cannot be loaded"),
        ({"grpo": {"reward": "vlm"}}, None, RecipeError, "grpo.reward_model"),
        ({"cold_start": "absent.safetensors"}, None, Talk2MoveError, "absent.safetensors"),
    ],
)
def test_trouble_is_reported_before_a_model_loads(qwen, scenes, tmp_path, no_weights, change, damage, error, words):
    data = shutil.copytree(scenes, tmp_path / "data")
    if damage:
        damage(data)
    with pytest.raises(error, match=words):
        stages.train(small_recipe(qwen, data, **change), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_cold_start_of_another_rank_is_refused_before_a_model_loads(qwen, scenes, finished, tmp_path, no_weights):
    recipe = small_recipe(qwen, scenes, cold_start=str(finished / "sft/adapter.safetensors"), lora={"rank": 4})
    with pytest.raises(RecipeError, match=r"lora\.rank=2"):
        stages.grpo(recipe, tmp_path)


def test_a_mix_keeps_the_adapter_that_validated_best(qwen, scenes, finished, tmp_path, monkeypatch):
    worsening = iter([0.9, 0.9, 0.5, 0.5])
    monkeypatch.setattr(validation, "_judged", lambda *_: (next(worsening), False))
    cold_start = finished / "sft/adapter.safetensors"
    reuse = {"cold_start": str(cold_start), "cache": str(finished / "cache"), "tasks": WHOLE["tasks"]}
    recipe = small_recipe(qwen, scenes, **reuse, grpo={"mix": True, "rounds": 1, "validation_records": 1})
    results = stages.train(recipe, tmp_path)
    assert results["grpo"]["mix"]["kept_round"] == 0
    assert torch.equal(saved(results["adapters"]["mix"]), saved(cold_start))
    assert not torch.equal(saved(tmp_path / "grpo/mix/last.safetensors"), saved(cold_start))


def test_a_reward_that_always_raises_is_said_once_and_stops_the_run(qwen, scenes, finished, tmp_path, capsys):
    grpo = {"reward": f"{REWARDS}:broken", "rounds": 9, "groups": 1, "exit_step": 1}
    recipe = small_recipe(qwen, scenes, sft={"steps": 0}, grpo=grpo, cache=str(finished / "cache"))
    with pytest.raises(RecipeError, match="failed on every rollout"):
        stages.grpo(recipe, tmp_path)
    assert capsys.readouterr().err.count("ConnectionError: the judge is down") == 1
    assert read_metrics(tmp_path / "grpo/translation")[-1]["failed_rewards"] == 2


def test_smoke_reports_on_one_round_and_keeps_nothing(qwen, scenes, tmp_path):
    report = smoke(small_recipe(qwen, scenes, grpo={"reward": "spatial"}), tmp_path)["smoke"]
    assert len(report["rewards"]) == 2 and max(report["rewards"]) < 0.5
    assert report["ratio_error"] <= report["clip"] / 10
    assert report["process_memory_gb"] > 0.1 and "GRPO round" in report["seconds"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("reward", ["spatial", f"{REWARDS}:brightness"])
def test_workers_change_no_result(qwen, scenes, tmp_path, monkeypatch, reward):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    grpo = {"reward": reward, "gradients": "hold", "micro_batch": 4}
    outcomes = []
    for workers in (1, 2):
        folder = tmp_path / str(workers)
        results = stages.train(small_recipe(qwen, scenes, **merged(WHOLE, {"workers": workers, "grpo": grpo})), folder)
        rows = read_metrics(folder / "grpo/translation")
        assert not any(row.get("failed_rewards") for row in rows)
        rewards = [row[name] for row in rows for name in ("reward", "validation_reward") if name in row]
        change = results["evaluation"]["grpo"]["translation"]["metrics"]["image_l1"]["mean"]
        outcomes.append([*rewards, change, *read_curve(folder / "calibration/translation").reward])
    assert outcomes[1] == pytest.approx(outcomes[0], rel=1e-2, abs=0)  # sums round by the number of threads
