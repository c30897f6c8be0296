"""With the real detector and segmenter."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
import skimage.data
import torch

from talk2move.devices import fast_dtype, pick_device
from talk2move.errors import ModelError, SelectionError
from talk2move.imaging.regions import Box
from talk2move.perception.finder import Finder, shared_finder
from talk2move.perception.grounder import Grounder
from talk2move.perception.instances import Selection

CUP = Box(171, 18, 411, 295)


@pytest.fixture(scope="module")
def two_cups():
    """A red cup on the left and a smaller blue one on the right."""
    red = skimage.data.coffee()
    blue = cv2.resize(red[..., ::-1], None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA)
    return np.hstack([red, np.pad(blue, ((80, 0), (0, 0), (0, 0)), "edge")])


@pytest.mark.parametrize("selection", [None, Selection(box=CUP.grown(6))])
def test_a_synonym_or_a_box_gives_the_outline(selection):
    found = shared_finder().find(skimage.data.coffee(), "mug", selection)
    assert found.box.iou(CUP) > 0.85
    assert 0.6 < found.mask.sum() / CUP.area < 0.85


def test_a_point_gives_the_whole_object():
    found = shared_finder().find(skimage.data.rocket(), "rocket", Selection(point=(322, 270)))
    assert found.mask[140:400, 322].all()
    assert found.box.width < 70


@pytest.mark.parametrize(
    ("phrase", "on_the_left"),
    [
        ("left cup", True),
        ("cup on the right", False),
        ("smaller mug", False),
        ("blue cup", False),
        ("second cup", False),
    ],
)
def test_words_choose_among_several(two_cups, phrase, on_the_left):
    assert (shared_finder().find(two_cups, phrase).box.x1 < 600) == on_the_left


def test_a_plural_takes_all(two_cups):
    assert shared_finder().find(two_cups, "cups").box.width > 700


@pytest.mark.parametrize(
    ("phrase", "message"),
    [
        ("cup", r"Two objects match.*'the left cup'.*--point \d+,\d+"),
        ("giraffe", r"not found.*cup \(2\)"),
        ("green cup", "nothing green"),
        ("fifth cup", "found only"),
    ],
)
def test_refusals_say_how_to_choose(two_cups, phrase, message):
    with pytest.raises(SelectionError, match=message):
        shared_finder().find(two_cups, phrase)


def test_an_open_vocabulary_model_that_cannot_be_had_leaves_pointing(tmp_path):
    finder = Finder()
    finder.grounder = Grounder(finder.device, proposer=str(tmp_path))
    with pytest.raises(SelectionError, match=r"'rocket'.*--point"):
        finder.find(skimage.data.rocket(), "rocket")


@pytest.mark.parametrize("name", ["cuda:99", "toaster"])
def test_an_absent_device_is_an_error(name):
    with pytest.raises(ModelError, match=name):
        pick_device(name)


def test_a_cpu_without_bf16_instructions_gets_float32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert fast_dtype(torch.device("cpu")) == torch.float32


def test_so_does_one_whose_kernels_are_capped_at_avx2():
    script = "import torch, talk2move.devices as devices; print(devices.fast_dtype(torch.device('cpu')))"
    capped = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=capped).strip() == b"torch.float32"
