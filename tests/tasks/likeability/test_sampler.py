from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.tasks.likeability.sampler import SequentialBookSampler


@given(st.lists(st.integers(1, 9), min_size=1, max_size=12), st.integers(1, 3))
def test_no_book_is_sampled_again_before_the_others(counts, max_uses):
    sampler = SequentialBookSampler(counts, max_uses=max_uses)
    order = list(sampler)
    uses = Counter(order)
    assert len(order) == len(sampler)
    assert sorted(uses) == list(range(sum(counts)))
    assert max(uses.values()) <= max_uses
    seen, rounds = Counter(), []
    for book in np.repeat(range(len(counts)), counts)[order]:
        seen[book] += 1
        rounds.append(seen[book])
    assert rounds == sorted(rounds)


def test_replacement_repeats_only_short_books():
    assert Counter(SequentialBookSampler([1, 3], max_uses=2)) == {0: 2, 1: 1, 2: 1, 3: 1}


def test_the_order_depends_on_seed_and_epoch_alone():
    first, second = (SequentialBookSampler([5] * 8, seed=3) for _ in range(2))
    assert list(first) == list(first) == list(second)
    second.set_epoch(1)
    assert list(first) != list(second)
