"""Analyses a record through KaTrain's own engine class. Arguments: the engine, and its net."""

import os
import sys
import time

os.environ["KIVY_NO_ARGS"] = "1"

from katrain.core.base_katrain import KaTrainBase
from katrain.core.engine import KataGoEngine
from katrain.core.game import Game, KaTrainSGF

katrain = KaTrainBase(force_package_config=True, debug_level=0)
katrain.log = lambda message, level=0: print(message, file=sys.stderr)
katrain.update_state = lambda *_, **__: None
settings = {"katago": sys.argv[1], "model": sys.argv[2], "max_visits": 50, "allow_recovery": False}
engine = KataGoEngine(katrain, katrain.config("engine") | settings)

record = KaTrainSGF.parse_sgf("(;SZ[9]KM[6.5]RU[Japanese];B[ee];W[cf];B[gf];W[dd];B[ai];W[ed])")
nodes = Game(katrain, engine, move_tree=record).root.nodes_in_tree
deadline = time.monotonic() + 120
while not all(node.analysis_complete for node in nodes):
    assert time.monotonic() < deadline, "the analysis never finished"
    time.sleep(0.05)
assert all(len(node.ownership) == 81 and len(node.policy) == 82 and node.candidate_moves for node in nodes)
worst = max(nodes[1:], key=lambda node: node.points_lost)
print(f"{len(nodes)} positions; the worst move is {worst.move.gtp()}")
engine.shutdown(finish=False)
