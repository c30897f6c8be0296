import av
import numpy as np
import pytest

from talk2move.data.checking import check_dataset, count_dataset
from talk2move.data.journal import Journal
from talk2move.data.judging import Judges
from talk2move.data.pairs import make_pairs
from talk2move.data.pictures import save_picture
from talk2move.data.pipelines import Pipeline
from talk2move.data.records import Record, read_records, to_row
from talk2move.data.sources import ClipSource, EditorSource, VideoSource
from talk2move.editors.base import Edit
from talk2move.errors import DatasetError, EditError
from talk2move.imaging.photo import read_photo
from talk2move.instruction.grammar import parse
from talk2move.instruction.steps import Resize
from talk2move.instruction.templates import write
from talk2move.tabletop.examples import examples
from talk2move.tabletop.rendering import render_pixels
from tests.data.tiny_pipelines import save_video_pipeline

GROWING = next(e for e in examples("resize", "test", 0) if e.step.scale == 1.5 and 0.9 < e.before.things[-1].size < 1)
NAME = GROWING.step.object


def grown(scale):
    *others, thing = GROWING.before.things
    return render_pixels([GROWING.before._replace(things=(*others, thing._replace(size=thing.size * scale)))], 32)[0]


def instructed(folder, *steps):
    """A dataset with these instructions, `r0` and on, for one rendered scene."""
    journal = Journal(folder, "instructions")
    save_picture(grown(1), folder / "images/scene.png")
    records = [Record(f"r{i}", folder / "images/scene.png", write(step), step) for i, step in enumerate(steps)]
    journal.add("scene", [to_row(record, folder.resolve()) for record in records], [])
    return folder


class Always:
    name = "always"

    def __init__(self, pixels):
        self.pixels, self.calls = pixels, 0

    def edit(self, pixels, steps, selection=None, seed=0):
        self.calls += 1
        if self.pixels is None:
            raise EditError("No.")
        return Edit(self.pixels, tuple(steps), np.zeros(pixels.shape[:2], bool))


def write_clip(path, frames):
    path.parent.mkdir(exist_ok=True)
    with av.open(str(path), "w") as clip:
        stream = clip.add_stream("ffv1", rate=8, width=32, height=32, pix_fmt="bgr0")
        for frame in frames:
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        clip.mux(stream.encode())


def rejections(folder, kind):
    return count_dataset(folder)["stages"][f"pairs-{kind}"]["rejected"]


def test_the_frame_that_matches_the_instruction_is_picked_from_a_clip_that_overshoots(tmp_path):
    folder = instructed(tmp_path / "set", Resize(NAME, 1.25), Resize(NAME, 1.5), Resize(NAME, 2))
    frames = [grown(1 + step / 16) for step in range(9)]
    write_clip(tmp_path / "clips/r0.mkv", frames)
    (tmp_path / "clips/r2.mp4").write_bytes(b"not a clip")
    make_pairs(folder, ClipSource(tmp_path / "clips", 16), Judges())
    pair, *unpaired = read_records(folder, "train")
    assert pair.extra["pair"]["frame"] == 4
    assert np.array_equal(read_photo(pair.target).rgb, frames[4])
    assert [record.target for record in unpaired] == [None, None]
    assert rejections(folder, "clips") == {"unreadable clip": 1}

    write_clip(tmp_path / "clips/r1.mkv", frames)
    make_pairs(folder, ClipSource(tmp_path / "clips", 16), Judges())
    assert read_records(folder, "train")[1].extra["pair"]["frame"] == 8


def test_clips_with_other_names_are_explained(tmp_path):
    with pytest.raises(DatasetError, match=r"such as r0\.mp4"):
        make_pairs(instructed(tmp_path / "set", GROWING.step), ClipSource(tmp_path, 4), Judges())


def test_a_good_pair_that_is_off_target_is_relabelled_and_its_instruction_stays(tmp_path):
    folder = instructed(tmp_path, Resize(NAME, 3))
    make_pairs(folder, EditorSource(Always(grown(1.5)), "flow", {}), Judges())
    pair, instruction = read_records(folder, "train")
    assert pair.step.scale == pytest.approx(1.5, abs=0.06)
    assert parse(pair.prompt) == (pair.step,)
    assert (pair.extra["pair"]["asked"], instruction.target) == (instruction.prompt, None)


@pytest.mark.parametrize(
    ("kind", "pixels"),
    [("flow", grown(1)), ("flow", None), ("flow", 255 - grown(3 / 2)), ("geometric", grown(1.25))],
    ids=["unchanged", "refused", "repainted", "an exact editor is never relabelled"],
)
def test_a_bad_pair_is_rejected(tmp_path, kind, pixels):
    make_pairs(instructed(tmp_path, GROWING.step), EditorSource(Always(pixels), kind, {}), Judges())
    assert sum(rejections(tmp_path, kind).values()) == 1
    assert not (tmp_path / "targets").exists()


def test_pairs_resume_and_sources_add_up(tmp_path):
    folder, editor = instructed(tmp_path, GROWING.step, GROWING.step), Always(grown(1.5))
    for kind, limit in (("geometric", 1), ("geometric", None), ("geometric", None), ("flow", None)):
        make_pairs(folder, EditorSource(editor, kind, {}), Judges(), limit=limit)
    found = check_dataset(folder)
    assert (editor.calls, found["splits"]["train"]["pairs"]["resize"], found["problems"]) == (4, 4, [])


@pytest.mark.parametrize("kind", ["wan", "ltx"])
def test_a_random_video_pipeline_runs_and_its_noise_is_rejected(tmp_path, kind):
    pipeline = Pipeline(save_video_pipeline(kind, tmp_path / "model"), "cpu", steps=2)
    pipeline.options["num_frames"] = 9
    make_pairs(instructed(tmp_path / "set", GROWING.step), VideoSource(pipeline, 2), Judges())
    assert sum(rejections(tmp_path / "set", "video").values()) == 1
    assert [frame.shape for frame in pipeline.animate(grown(1), "grow", 0)] == [(32, 32, 3)] * 9
