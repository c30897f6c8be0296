from collections import Counter

from talk2move.data.judging import Judges
from talk2move.data.records import read_records
from talk2move.data.tabletop import TabletopConfig, write_dataset
from talk2move.imaging.photo import read_photo
from talk2move.instruction.grammar import parse
from talk2move.judge.verdict import verdict


def test_the_dataset_has_the_counts_asked_for_and_true_targets(tmp_path):
    write_dataset(tmp_path, TabletopConfig(pairs=(3, 1, 2), prompts=(1, 2, 3), tests=2))
    train, test = read_records(tmp_path, "train"), read_records(tmp_path, "test")
    assert Counter(r.step.tag for r in train if r.target) == {"translation": 3, "rotation": 1, "resize": 2}
    assert Counter(r.step.tag for r in train if not r.target) == {"translation": 1, "rotation": 2, "resize": 3}
    assert Counter(r.step.tag for r in test) == {"translation": 2, "rotation": 2, "resize": 2}
    for record in test:
        assert parse(record.prompt) == (record.step,)
        [measured] = Judges().measure(record, read_photo(record.image).rgb, [read_photo(record.target).rgb])
        assert verdict(measured).success


def test_a_smaller_dataset_is_part_of_a_larger_one(tmp_path):
    def pictures(name, pairs):
        write_dataset(tmp_path / name, TabletopConfig(pairs=pairs, prompts=1, tests=1))
        return {path.name: path.read_bytes() for path in (tmp_path / name / "images").iterdir()}

    assert pictures("small", (1, 0, 1)).items() < pictures("large", (3, 1, 2)).items()
