import math
from collections import Counter

import pytest

from talk2move.training.curriculum import Curriculum
from talk2move.training.randomness import batch_at


def visits(curriculum, rewards_of, rounds):
    counts = Counter()
    for index in range(rounds):
        chosen = curriculum.choose(index)
        curriculum.note(chosen, [rewards_of(record) for record in chosen])
        counts.update(chosen)
    return counts


def test_without_revisits_it_is_a_plain_pass_with_nothing_to_save():
    curriculum = Curriculum(50, 4, 0, seed=1)
    curriculum.note([7], [[0.0, 1.0]])
    assert [curriculum.choose(index) for index in range(20)] == [batch_at(range(50), 4, i, 1) for i in range(20)]
    assert not curriculum.state


@pytest.mark.parametrize("seed", range(3))
def test_records_whose_rewards_vary_come_back_more_often_but_not_for_ever(seed):
    counts = visits(Curriculum(300, 8, 0.25, seed), lambda record: [1.0, 0.0 if record < 5 else 0.99], rounds=100)
    assert counts.total() == 800
    assert all(2 <= counts[record] <= 6 for record in range(5, 300))
    assert all(10 <= counts[record] <= 25 for record in range(5))


@pytest.mark.parametrize("rewards", [[1.0, 1.0], [math.nan, 0.5]])
@pytest.mark.parametrize("records", [1, 3, 40])
def test_rounds_are_full_when_nothing_varies_or_records_are_few(records, rewards):
    assert visits(Curriculum(records, 8, 0.5, 0), lambda _: rewards, rounds=5).total() == 40
