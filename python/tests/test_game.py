import copy
import pickle
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import REPOSITORY, played

import kosumi

# Black has the left two columns and White the right two, with a dead stone at A3.
WALLS = "(;SZ[5]KM[0.5]RU[{}]AB[ba:be]AW[ca:ce][ac];B[];W[])"


def test_moves_are_names_or_actions():
    game = played("e5", 0, np.int64(81), size=9)
    assert game.moves == [("black", "E5"), ("white", "A9"), ("black", "pass")]
    assert (game.turn, game.to_move, game.komi, game.rules) == (3, "white", 7.5, "chinese")
    assert (game.board[4, 4], game.board[0, 0], np.count_nonzero(game.board)) == (1, -1, 2)
    assert (game.action("J1"), game.move_name(80)) == (80, "J1")
    assert [game.move_name(action) for action in np.flatnonzero(game.legal)] == game.legal_moves()
    assert len(game.legal_moves()) == 80


def test_a_board_may_be_a_rectangle_and_have_a_handicap():
    assert kosumi.Game((5, 7)).size == kosumi.Game("5x7").size == (5, 7)
    assert kosumi.Game((5, 7)).board.shape == (7, 5)
    game = kosumi.Game(19, handicap=4)
    assert (game.to_move, game.handicap, game.board.sum()) == ("white", 4, 4)


def test_a_wrong_move_names_its_cause_and_changes_nothing():
    game = played("B2", "C2", "C1", "D1", "C3", "D3", "A5", "E2", "D2", size=5)
    before = game.copy()
    assert game.prisoners == (1, 0)
    for move, error, words in [
        ("C2", kosumi.IllegalMoveError, "White cannot play C2: it retakes the ko"),
        ("B2", kosumi.IllegalMoveError, "occupied"),
        ("F1", ValueError, "F1"),
        (26, ValueError, "from 0 to 25"),
        (-1, ValueError, "from 0 to 25"),
        (1.0, TypeError, "a name or an action"),
        (True, TypeError, "a name or an action"),
    ]:
        with pytest.raises(error, match=words):
            game.play(move)
    assert game == before and not game.is_legal("C2")


def test_a_finished_game_takes_no_move_until_one_is_undone():
    game = played("C3", "pass", "pass", size=5)
    assert game.is_over and game.score() == 17.5 and not game.legal.any()
    with pytest.raises(kosumi.IllegalMoveError, match="over"):
        game.play("A1")
    game.undo(2)
    assert game == played("C3", size=5)
    with pytest.raises(ValueError, match="from 0 to 1"):
        game.undo(2)


@pytest.mark.parametrize(
    "setup, words",
    [({"size": 20}, "2 to 19"), ({"rules": "chess"}, "chess"), ({"komi": 0.3}, "0.5"), ({"handicap": 30}, "30")],
)
def test_an_impossible_setup_is_refused(setup, words):
    with pytest.raises(ValueError, match=words):
        kosumi.Game(**setup)


def test_copies_and_pickles_keep_the_whole_game():
    cleaning_up = played("C3", "pass", "pass", "B2", size=(5, 4), rules="japanese,ko=positional", cleanup_phases=True)
    out_of_turn = kosumi.parse_records("(;SZ[7]AB[aa][bb]AW[cc];B[dd];B[ee];W[])")[0].game()
    for game in [cleaning_up, out_of_turn, played("E5", size=19, handicap=3, komi=-2)]:
        for twin in [game.copy(), copy.copy(game), copy.deepcopy(game), pickle.loads(pickle.dumps(game))]:
            assert twin == game and twin.to_sgf() == game.to_sgf()
            assert all(np.array_equal(own, other) for own, other in zip(twin.features(), game.features()))
            twin.play("A2")
            assert twin != game


def test_a_stored_pickle_still_opens_and_a_later_one_is_refused():
    stored = (REPOSITORY / "tests/fixtures/game-v1.pickle").read_bytes()
    assert pickle.loads(stored) == played("D4", "pass", size=9, rules="japanese", handicap=2)
    with pytest.raises(ValueError, match="upgrade Kosumi"):
        pickle.loads(stored.replace(b'"format_version":1', b'"format_version":2'))


def test_features_take_the_view_of_the_mover():
    planes, globals = played("A5", size=5, komi=5).features()
    assert (planes.shape, planes.dtype, globals.shape) == ((22, 5, 5), np.float32, (19,))
    assert planes[0].all() and not planes[1].any() and planes[2, 0, 0] == planes[2].sum() == 1
    assert globals[5] == 0.25


@pytest.mark.filterwarnings("ignore:.*not trained on")
@pytest.mark.parametrize("rules, result", [("Chinese", "W+5.5"), ("Japanese", "W+4.5")])
def test_the_count_takes_dead_stones_off(rules, result):
    game = kosumi.parse_records(WALLS.format(rules))[0].game()
    count = game.count(dead=["A3"])
    assert (count.result, count.winner, count.dead, count.is_estimate) == (result, "white", ["A3"], False)
    assert count.black - count.white == count.margin
    assert pickle.loads(pickle.dumps(count)).result == game.count(dead={10}).result == result
    with pytest.raises(ValueError, match="no stone on A1"):
        game.count(dead=["A1"])


def test_the_built_in_net_finds_the_dead_stones():
    walls = "(;SZ[9]KM[7.5]RU[Chinese]AB[ca:ci][ea:ei][ge]AW[fa:fi][ha:hi][de];B[];W[])"
    count = kosumi.parse_records(walls)[0].game().count()
    assert (count.result, count.dead, count.is_estimate) == ("B+1.5", ["D5", "G5"], False)
    assert played("E5").count().is_estimate


def test_records_are_added_to_a_file_and_read_back(tmp_path):
    file = tmp_path / "games.sgf"
    games = [played("E5", "C3", rules="aga"), played("D4", size=13, komi=0.5)]
    games[0].add_to(file, black="井山]裕太\\", result="B+R")
    games[1].add_to(file)
    first, second = pickle.loads(pickle.dumps(kosumi.read_records(file)))
    assert (first.black, first.white, first.result, first.turns) == ("井山]裕太\\", None, "B+R", 2)
    assert [first.game(), second.game()] == games
    assert first.game(1).moves == [("black", "E5")]

    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    with pytest.raises(kosumi.FileError, match="notes.txt"):
        games[0].add_to(notes)
    assert notes.read_text() == "mine"


def test_a_damaged_record_costs_only_itself(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("good.sgf", "(;SZ[9];B[ee])")
        archive.writestr("bad.sgf", "(;SZ[9];B[ee];W[ee])")
    with pytest.warns(UserWarning, match="bad.sgf"):
        assert len(kosumi.read_records(tmp_path)) == 1
    (tmp_path / "bad.sgf").write_text("(;SZ[9];B[ee];W[ee])")
    for name in ["bad.sgf", "missing.sgf"]:
        with pytest.raises(kosumi.FileError, match=name):
            kosumi.read_records(tmp_path / name)


def test_a_board_draws_itself():
    game = played("A3", "B2", size=3)
    assert str(game).splitlines()[1:3] == [" 3 X . . 3", " 2 . O . 2"]
    circles = ElementTree.fromstring(game._repr_svg_()).findall("{*}circle")
    stones = [(circle.get("cx"), circle.get("fill")) for circle in circles if circle.get("r") == "11.5"]
    assert stones == [("32", "black"), ("56", "white")]
