import itertools

import numpy as np
import pandas
import pytest
from conftest import played, uniform

import kosumi


def fingerprints(batches):
    return [
        planes.tobytes() + policy.tobytes() for batch in batches for planes, policy in zip(batch.planes, batch.policy)
    ]


@pytest.mark.parametrize("buffer", [500, 200_000])
def test_an_epoch_has_every_row_once(rows_folder, buffer):
    folder, totals = rows_folder
    rows = kosumi.Rows(folder, buffer=buffer)
    assert (rows.games, len(rows)) == (totals.games, totals.rows)
    batches = list(rows.batches(256, augment=False, seed=1))
    assert [len(batch.planes) for batch in batches].count(256) == totals.rows // 256
    first = fingerprints(batches)
    second = fingerprints(rows.batches(100, augment=False, seed=2))
    assert len(first) == totals.rows and first != second and sorted(first) == sorted(second)
    assert first == fingerprints(rows.batches(256, augment=False, seed=1))

    shards = [fingerprints(rows.batches(shard=(index, 2), augment=False)) for index in range(2)]
    assert sorted(shards[0] + shards[1]) == sorted(first)

    held_out = fingerprints(rows.batches(split="held_out", augment=False))
    training = fingerprints(rows.batches(split="training", augment=False))
    assert 0 < len(held_out) < totals.rows / 10 and sorted(held_out + training) == sorted(first)


def test_self_play_has_every_target(rows_folder):
    batch = next(kosumi.Rows(rows_folder[0]).batches(256))
    assert all(array.dtype == np.float32 and len(array) == 256 for array in batch)
    for mask in [batch.has_policy, batch.has_soft_policy, batch.has_value, batch.has_short_term]:
        assert mask.all()
    assert batch.has_reply.mean() > 0.5 and batch.has_ownership.mean() > 0.9
    np.testing.assert_allclose(batch.policy.sum(1), 1, atol=0.01)
    occupied = (batch.planes[:, 1] + batch.planes[:, 2]).reshape(256, 25)
    assert not (batch.policy[:, :25] * occupied).any()
    counted = batch.has_score == 1
    assert np.array_equal(np.sign(batch.score[counted]), (batch.value[:, 0] - batch.value[:, 1])[counted])


@pytest.mark.filterwarnings("ignore:.*not decided")
def test_a_record_has_only_its_moves_and_they_turn_with_its_planes(tmp_path):
    played("B1", "D1", size=5).add_to(tmp_path / "game.sgf")
    played("B1", size=7).add_to(tmp_path / "game.sgf")
    pairs = set()
    for batch in itertools.islice(kosumi.Rows(tmp_path, size=5).batches(2, epochs=None, seed=1), 100):
        assert batch.has_policy.all() and not (batch.has_value + batch.has_score + batch.has_ownership).any()
        second = batch.planes[:, 2].sum((1, 2)).argmax()
        pairs.add((batch.planes[second, 2].argmax(), batch.policy[second].argmax()))
    assert pairs == {(21, 23), (23, 21), (1, 3), (3, 1), (5, 15), (15, 5), (9, 19), (19, 9)}


@pytest.mark.filterwarnings("ignore:.*not decided")
def test_no_rows_are_an_error_and_never_an_endless_wait(tmp_path):
    with pytest.raises(kosumi.FileError, match="holds no"):
        kosumi.Rows(tmp_path)
    played("B1", size=5).add_to(tmp_path / "game.sgf")
    with pytest.raises(kosumi.FileError, match="filters leave none"):
        kosumi.Rows(tmp_path, size=9)
    with pytest.raises(ValueError, match="held_out"):
        next(kosumi.Rows(tmp_path).batches(split="held_out", epochs=None))


def test_rows_of_a_callable_name_it_as_their_teacher(tmp_path):
    totals = kosumi.selfplay(uniform, tmp_path, 5, size=4, settings={"selfplay.visits": np.int64(2)})
    table = pandas.read_parquet(tmp_path / "rows")
    assert (totals.games, len(table), set(table.teacher)) == (5, totals.rows, {"uniform"})
