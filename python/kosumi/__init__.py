"""Kosumi's rules, search, self-play, arena and training data, from Python.

>>> import kosumi
>>> game = kosumi.Game(size=9, rules="chinese", komi=7.5)
>>> game.play("E5")
>>> net = kosumi.load("builtin")
>>> net.evaluate([game]).policy.shape
(1, 82)
>>> game.is_legal(kosumi.search(net, game, visits=50).move)
True
"""

from ._gtp import gtp
from ._match import Match, match
from ._native import VERSION as __version__
from ._native import Batch, Count, FileError, Game, IllegalMoveError, Record, parse_records, read_records
from ._net import Net, Outputs, load
from ._rows import Rows, TrainingBatch
from ._run import Run, run
from ._search import Analysis, Candidate, search
from ._selfplay import Totals, selfplay

__all__ = [
    "Analysis",
    "Batch",
    "Candidate",
    "Count",
    "FileError",
    "Game",
    "IllegalMoveError",
    "Match",
    "Net",
    "Outputs",
    "Record",
    "Rows",
    "Run",
    "Totals",
    "TrainingBatch",
    "__version__",
    "gtp",
    "load",
    "match",
    "parse_records",
    "read_records",
    "run",
    "search",
    "selfplay",
]
