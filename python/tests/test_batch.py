import multiprocessing

import numpy as np
import pytest
from pettingzoo.test import api_test, render_test, seed_test

import kosumi
import kosumi.pettingzoo


def test_a_batch_agrees_with_single_games():
    batch = kosumi.Batch(40, size=5, rules="japanese", seed=1)
    games = [kosumi.Game(5, "japanese", cleanup_phases=True) for _ in range(len(batch))]
    finished = 0
    for _ in range(80):
        for index, game in enumerate(games):
            planes, globals = game.features()
            assert np.array_equal(batch.planes[index], planes) and np.array_equal(batch.globals[index], globals)
            assert np.array_equal(batch.legal[index], game.legal) and batch.game(index) == game
        movers = batch.to_move
        actions = batch.random_actions()
        batch.step(actions)
        for index, game in enumerate(games):
            game.play(actions[index])
            assert batch.done[index] == (game.is_over or game.turn == 50)
            assert batch.truncated[index] == (batch.done[index] and not game.is_over)
            score = movers[index] * game.score() if batch.done[index] else 0
            assert (batch.scores[index], batch.rewards[index]) == (score, np.sign(score))
            if batch.done[index]:
                assert batch.finished_game(index) == game
                game.undo(game.turn)
                finished += 1
    assert finished >= len(batch)


@pytest.mark.parametrize("dtype", [bool, np.uint8, "float32"])
def test_planes_of_stones_show_the_last_positions(dtype):
    batch = kosumi.Batch(1, size=3, planes="stones", history=2, dtype=dtype)
    first = batch.planes
    batch.step([0])
    batch.step([4])
    assert batch.planes.dtype == dtype and batch.globals.shape == (1, 0)
    assert [np.flatnonzero(plane).tolist() for plane in batch.planes[0]] == [[0], [4], [0], [], list(range(9))]
    assert not first[0, :4].any(), "earlier arrays can be kept"
    twin = batch.copy()
    batch.reset()
    assert twin.game(0).turn == 2
    assert np.array_equal(batch.planes, first)


def test_a_wrong_action_moves_no_game():
    batch = kosumi.Batch(2, size=3)
    batch.step(np.array([0, 1], np.uint8))
    for actions, error, words in [
        ([1, 1], kosumi.IllegalMoveError, "game 1: action 1, at B3, is illegal: the point is occupied"),
        ([1, 10], kosumi.IllegalMoveError, "from 0 to 9"),
        ([1, -1], kosumi.IllegalMoveError, "from 0 to 9"),
        ([2], ValueError, "2 games, and 1 actions"),
        ([[2], [2]], ValueError, "one axis"),
        ([2.0, np.nan], TypeError, "integers"),
    ]:
        with pytest.raises(error, match=words):
            batch.step(actions)
    assert batch.game(0).turn == batch.game(-1).turn == 1
    with pytest.raises(IndexError):
        batch.game(2)


def step_a_new_batch():
    batch = kosumi.Batch(200)
    batch.step(batch.random_actions())
    assert batch.planes.any()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_has_threads_of_its_own():
    step_a_new_batch()
    child = multiprocessing.get_context("fork").Process(target=step_a_new_batch, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


# PettingZoo advises against a dict of observations in any environment but its own.
@pytest.mark.filterwarnings("ignore:Observation")
@pytest.mark.parametrize("setup", [{}, {"size": 5, "rules": "japanese"}, {"size": 7, "handicap": 2, "max_moves": 9}])
def test_the_adapter_passes_the_tests_of_pettingzoo(setup):
    api_test(kosumi.pettingzoo.env(**setup), num_cycles=300)
    seed_test(lambda: kosumi.pettingzoo.env(**setup))
    render_test(lambda render_mode: kosumi.pettingzoo.env(**setup, render_mode=render_mode))


def test_the_adapter_rewards_the_winner():
    env = kosumi.pettingzoo.env(size=5)
    env.reset()
    for action in [12, 25, 25]:
        env.step(action)
    assert env.rewards == {"black_0": 1, "white_0": -1} and all(env.terminations.values())
