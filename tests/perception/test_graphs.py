import os
import subprocess
import sys

import numpy as np
import pytest
import skimage.data
import torch
from huggingface_hub import constants

from talk2move.imaging.regions import Box
from talk2move.perception import graphs
from talk2move.perception.detector import CLOSE_LOOK, GLANCE, Detector
from talk2move.perception.embedder import Embedder
from talk2move.perception.graphs import Graph
from talk2move.perception.segmenter import Segmenter

CPU = torch.device("cpu")
WEIGHT = 1234.5


class Scaler:
    """A model that multiplies by the number in its folder."""

    def __init__(self, folder):
        self.file, self.builds = folder / "weight", 0
        folder.mkdir()
        self.file.write_text(str(WEIGHT))

    def build(self):
        self.builds += 1
        weight = torch.eye(64) * float(self.file.read_text())
        return lambda rows: (rows @ weight,), (torch.ones(1, 64),)

    def __call__(self):
        """As a new process would."""
        (output,) = Graph("scaler", str(self.file.parent), CPU, self.build)(torch.ones(3, 64))
        return output.mean().item()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def scaler(tmp_path, cache):
    return Scaler(tmp_path / "model")


def test_a_model_is_built_once(scaler):
    assert (scaler(), scaler(), scaler.builds) == (WEIGHT, WEIGHT, 1)


def test_the_first_callers_autocast_is_not_kept(scaler):
    with torch.autocast("cpu"):
        scaler()
    assert scaler() == WEIGHT


def test_new_weights_are_traced_again_and_old_graphs_go(scaler, cache):
    for weight in (1, 20, 300, 4000, 50000):
        scaler.file.write_text(str(weight))
        assert scaler() == weight
    assert len(list(cache.rglob("*.pt"))) == len(list(cache.rglob("*.sha256"))) == 3


@pytest.mark.parametrize(("name", "other"), [("version", "0.1"), ("fast_dtype", torch.float16)])
def test_another_library_or_precision_is_traced_again(scaler, monkeypatch, name, other):
    scaler()
    monkeypatch.setattr(graphs, name, lambda _: other)
    assert (scaler(), scaler.builds) == (WEIGHT, 2)


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.pt", lambda content: content.replace(np.float32(WEIGHT).tobytes(), bytes(4), 1)),
        ("*.pt", lambda content: content[:100]),
        ("*.sha256", lambda _: b"\xff"),
    ],
)
def test_a_damaged_file_is_replaced(scaler, cache, pattern, damage):
    scaler()
    (path,) = cache.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert (scaler(), scaler(), scaler.builds) == (WEIGHT, WEIGHT, 2)


def test_a_cache_that_cannot_be_written_costs_only_time(scaler, cache, capsys):
    cache.touch()
    assert scaler() == WEIGHT
    assert "Could not write" in capsys.readouterr().err


def test_the_real_graphs_equal_their_models_at_other_sizes_than_they_were_traced_at(monkeypatch):
    photo, strip = skimage.data.coffee(), skimage.data.chelsea()[100:160]
    boxes = [Box(171, 18, 411, 295), Box(70, 60, 490, 390), Box(320, 60, 430, 330)]

    def answers():
        detector, segmenter = Detector(CPU), Segmenter(CPU)
        return [
            *detector._run(photo, GLANCE),
            *detector._run(strip, CLOSE_LOOK),
            segmenter.outline(photo, boxes[0]),
            segmenter.outline_all(photo, boxes, Box(0, 0, 600, 400)),
            segmenter.outline_at(photo, (290, 250)),
            Embedder(CPU).embed([photo, strip]),
        ]

    traced = answers()
    monkeypatch.setattr(Graph, "_load", lambda graph: graph._build()[0])
    for ours, stock in zip(traced, answers(), strict=True):
        np.testing.assert_array_equal(ours, stock)


def test_a_second_process_edits_alike_without_transformers(tmp_path):
    script = (
        "import sys, zlib, skimage.data, talk2move\n"
        "result = talk2move.edit(skimage.data.coffee(), 'make the cup half as big', device='cpu')\n"
        "print(zlib.crc32(result.image.tobytes()), result.score.success, 'transformers' in sys.modules)"
    )
    environment = os.environ | {"HF_ASSETS_CACHE": str(tmp_path)}
    first, second = (subprocess.check_output([sys.executable, "-c", script], env=environment).split() for _ in range(2))
    assert first[1:] == [b"True", b"True"]
    assert second == [first[0], b"True", b"False"]
