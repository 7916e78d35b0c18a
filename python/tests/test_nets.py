import gc
import threading
import traceback
import weakref

import numpy as np
import onnxruntime
import pytest
from conftest import played, uniform

import kosumi

# Whoever plays E5 captures three stones, and saves three.
RACE = "(;SZ[9]KM[-0.5]RU[Chinese]AB[be:de][fd:hd][ff:hf][ie]AW[fe:he][bd:dd][bf:df][ae])"


def race():
    return kosumi.parse_records(RACE)[0].game()


def test_outputs_are_those_of_an_onnx_export(tmp_path):
    net = kosumi.load("builtin:9x9")
    games = [played("E5"), played("C3", "G7", komi=0.5)] * 20
    outputs = net.evaluate(games)
    planes, globals = map(np.stack, zip(*[game.features() for game in games]))
    net.save(tmp_path / "net.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
    exported = session.run(list(outputs._fields), {"planes": planes, "globals": globals})
    for own, direct, expected in zip(outputs, net(planes, globals), exported):
        assert own.shape == expected.shape
        np.testing.assert_allclose(own, expected, atol=2e-3)
        np.testing.assert_allclose(direct, expected, atol=2e-3)


def test_wrong_inputs_are_refused(builtin, tmp_path):
    planes, globals = (array[None] for array in kosumi.Game().features())
    for call, error, words in [
        (lambda: builtin.evaluate([]), ValueError, "no game"),
        (lambda: builtin.evaluate([kosumi.Game(9), kosumi.Game(13)]), ValueError, "9x9 and 13x13"),
        (lambda: builtin(planes[0], globals), ValueError, r"`planes` has the shape \[22, 9, 9\]"),
        (lambda: builtin(planes / 2, globals), ValueError, "only 0 and 1"),
        (lambda: builtin(planes, globals * np.nan), ValueError, "`globals` holds NaN"),
        (lambda: builtin.save(tmp_path / "net.safetensors"), kosumi.FileError, "builtin:9x9"),
        (lambda: kosumi.load(tmp_path / "none"), kosumi.FileError, "no such file"),
        (lambda: kosumi.search(builtin, played("pass", "pass")), ValueError, "over"),
        (lambda: kosumi.search(builtin, kosumi.Game(), visits=0), ValueError, "visits is 0"),
        (lambda: kosumi.search(builtin, kosumi.Game(), seconds=float("nan")), ValueError, "seconds is NaN"),
        (lambda: kosumi.search(7, kosumi.Game()), TypeError, "int is not"),
        (lambda: kosumi.match(builtin, "ladder:99"), ValueError, "name a rung"),
        (lambda: kosumi.match(builtin, "gtp:no-such-program"), RuntimeError, "no-such-program"),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert builtin(planes[:0], globals[:0]).policy.shape == (0, 82)


def test_a_search_reports_every_move_for_the_side_to_move(builtin):
    game = race()
    found = kosumi.search(builtin, game, visits=200, threads=1, seed=1)
    best = found.moves[0]
    assert (found.move, best.move, best.line[0], found.visits) == ("E5", "E5", "E5", 200)
    assert best.win_rate > 0.9 and best.lead > 5 and found.ownership[4, 6] > 0.5
    assert found.visit_counts.sum() == sum(move.visits for move in found.moves) == 199
    assert found.visit_counts.argmax() == found.action == game.action("E5")
    assert found.priors.sum() == pytest.approx(1) and not found.priors[~game.legal].any()
    assert found.moves == kosumi.search(builtin, game, visits=200, threads=1, seed=1).moves


def test_a_game_that_is_new_to_the_net_gets_one_warning():
    net = kosumi.load("builtin:9x9")
    with pytest.warns(UserWarning, match="not trained on 19x19") as heard:
        kosumi.search(net, [kosumi.Game(19)] * 2, visits=1)
    assert len(heard) == 1 and heard[0].filename == __file__


def test_a_callable_searches_as_the_net_that_it_wraps(builtin):
    games = [race(), played("E5", "C3"), played("D4", size=7)]
    own = kosumi.search(builtin, games, visits=1)
    wrapped = kosumi.search(lambda planes, globals: builtin(planes, globals)._asdict(), games, visits=1)
    for first, second in zip(own, wrapped):
        np.testing.assert_allclose(first.priors, second.priors, atol=1e-4)
    assert kosumi.search(lambda *inputs: builtin(*inputs), race(), visits=50).move == "E5"


def test_many_games_reach_a_callable_in_large_batches_on_the_callers_thread(tmp_path):
    sizes = []

    def net(planes, globals):
        assert threading.current_thread() is threading.main_thread()
        sizes.append(len(planes))
        return uniform(planes, globals)

    for work in [
        lambda: kosumi.selfplay(net, tmp_path, 400, size=5, visits=4),
        lambda: kosumi.match(net, "random", 256, size=5, visits=8),
        lambda: kosumi.search(net, [kosumi.Game()] * 128, visits=30),
    ]:
        sizes.clear()
        work()
        assert 16 <= max(sizes) <= 256

    sizes.clear()
    kosumi.selfplay(kosumi.Net(net, batch=64, pad=True), tmp_path, 100, size=5, visits=4)
    assert set(sizes) <= {1, 4, 16, 64}


def test_a_callable_may_mask_moves_with_infinities():
    def only_the_corner(planes, globals):
        policy, value = uniform(planes, globals)
        policy[:] = -np.inf
        policy[:, [0, 2, 6, 8]] = 0
        return policy, value

    assert kosumi.search(only_the_corner, kosumi.Game(3), visits=1).move in {"A1", "A3", "C1", "C3"}
    assert kosumi.match(only_the_corner, "random", 4, size=3, visits=8).games == 4


def test_logits_that_happen_to_add_up_to_one_are_taken_and_unknown_outputs_are_named():
    def own_stones(planes, globals):
        policy = np.pad(planes[:, 1].reshape(len(planes), -1), [(0, 0), (0, 1)])
        return {"policy": policy, "value": np.zeros(len(planes)), "owner": policy}

    with pytest.warns(UserWarning, match="'owner'"):
        assert kosumi.match(own_stones, "random", 1, size=5, visits=1, opening_moves=0).games == 1


@pytest.mark.parametrize("bound", [{"rows": 2000}, {"evaluations": 8000}])
def test_a_callable_finishes_the_games_that_its_budget_has_room_for(bound, tmp_path):
    made = kosumi.selfplay(uniform, tmp_path, size=7, visits=4, seed=1, **bound)
    for unit, amount in bound.items():
        assert amount <= getattr(made, unit) < 1.5 * amount
    assert made.evaluations < 8 * made.rows and not (tmp_path / ".unfinished").exists()


def test_a_net_in_a_cycle_is_freed():
    class Agent:
        def __init__(self):
            self.net = kosumi.Net(self.forward)

        def forward(self, planes, globals):
            return uniform(planes, globals)

    agent = Agent()
    kosumi.search(agent.net, kosumi.Game(5), visits=5)
    alive = weakref.ref(agent)
    del agent
    gc.collect()
    assert alive() is None


WORKS = {
    "search": lambda net, folder: kosumi.search(net, kosumi.Game(5), visits=10**6),
    "selfplay": lambda net, folder: kosumi.selfplay(net, folder, 10**6, size=5),
    "match": lambda net, folder: kosumi.match(net, "random", 10**6, size=5),
}


@pytest.mark.parametrize("work", WORKS)
def test_an_exception_in_a_callable_comes_back_with_its_traceback(work, tmp_path):
    calls = 0

    def breaks_later(planes, globals):
        nonlocal calls
        calls += 1
        if calls == 5:
            raise KeyError("mine")
        return uniform(planes, globals)

    with pytest.raises(KeyError, match="mine") as raised:
        WORKS[work](breaks_later, tmp_path)
    assert calls == 5 and traceback.extract_tb(raised.tb)[-1].name == "breaks_later"
    assert not list(tmp_path.rglob("*.parquet")), "nothing is saved of games that the broken net played on"


@pytest.mark.parametrize("work", WORKS)
@pytest.mark.parametrize(
    "spoil, error, words",
    [
        (lambda policy, value: (policy[:, 1:], value), ValueError, "`policy` has the shape"),
        (lambda policy, value: (policy * np.nan, value), ValueError, "`policy` holds NaN"),
        (lambda policy, value: (policy + 1 / 26, value), ValueError, "softmax"),
        (lambda policy, value: ((policy + 1 / 26).astype(np.float16), value), ValueError, "`policy` holds prob"),
        (lambda policy, value: (policy, value[:, None] + [0.99, 0.01, 0]), ValueError, "`value` holds prob"),
        (lambda policy, value: (policy, value + 2), ValueError, "`value` holds 2"),
        (lambda policy, value: (policy, value, value + np.inf), ValueError, "`score` holds inf"),
        (lambda policy, value: (policy, value, None, policy), ValueError, "`ownership` has the shape"),
        (lambda policy, value: {"logits": policy, "value": value}, TypeError, "no `policy`"),
        (lambda policy, value: policy, TypeError, "must return"),
    ],
)
def test_a_wrong_output_is_an_error(work, spoil, error, words, tmp_path):
    with pytest.raises(error, match=words):
        WORKS[work](lambda *inputs: spoil(*uniform(*inputs)), tmp_path)


def test_a_match_gives_its_score_and_its_games(builtin):
    result = kosumi.match(builtin, "random", games=10, size=9, visits=4, seed=1)
    assert (result.wins, result.losses, result.players) == (10, 0, ["builtin", "random"])
    assert 0 < result.elo_low < result.elo < result.elo_high
    records = kosumi.parse_records(result.sgf)
    assert [(record.black, record.result[0]) for record in records] == [("builtin", "B"), ("random", "W")] * 5
    assert result == kosumi.match(builtin, "random", games=10, size=9, visits=4, seed=1)


def test_each_player_of_a_match_can_have_its_own_visits(builtin):
    assert kosumi.match(builtin, builtin, 20, visits=(1, 32), seed=1).elo_high < 0
