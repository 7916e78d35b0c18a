import sys
from pathlib import Path

import numpy as np
import pytest

import kosumi

REPOSITORY = Path(__file__).parents[2]
sys.path.insert(0, str(REPOSITORY / "python" / "examples"))


def played(*moves, **setup):
    game = kosumi.Game(**setup)
    for move in moves:
        game.play(move)
    return game


def uniform(planes, globals):
    """A net with no opinions."""
    count, _, height, width = planes.shape
    return np.zeros((count, height * width + 1)), np.zeros(count)


@pytest.fixture(scope="session")
def builtin():
    return kosumi.load("builtin")


@pytest.fixture(scope="session")
def rows_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    totals = kosumi.selfplay("random:1x16", folder, 300, size=5, visits=4, threads=1, seed=1)
    return folder, totals
