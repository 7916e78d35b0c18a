#!/usr/bin/env python3
"""Measures the Python package beside its peers, in turn and on the same cores, and prints the ratios.

Run it on a quiet machine, with a Python that has the package, PyTorch, safetensors, pgx and open_spiel.
It takes about five minutes.
"""

import argparse
import json
import multiprocessing
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import kosumi

EXAMPLES = Path(__file__).resolve().parent.parent / "python/examples"
SIDES = [9, 19]
CORES = sorted(os.sched_getaffinity(0))
# Pgx and OpenSpiel forbid suicide, and look for repeated boards. Positional superko costs Kosumi the most.
RULES = "chinese,ko=positional"
# Each environment is given the best of these numbers of games.
GAME_COUNTS = [256, 1024]
NET_BATCH = 256

Rate = Callable[[], float]


def rate(work: Callable[[], int], seconds: float) -> float:
    """What some `work` makes in a second. It says how much each time."""
    made = 0
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        made += work()
    return made / (time.perf_counter() - began)


def kosumi_steps(side: int, games: int, seconds: float, **view: Any) -> float:
    batch = kosumi.Batch(games, side, RULES, **view)

    # This is as long as the longest game, so every stage of a game is measured.
    steps = 2 * side * side

    def whole_games() -> int:
        for _ in range(steps):
            batch.step(batch.random_actions())
            _ = batch.planes, batch.legal, batch.rewards, batch.done
        return steps * games

    return rate(whole_games, seconds)


def pgx_steps(side: int, games: int, seconds: float, scratch: Path) -> float:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    jax.config.update("jax_compilation_cache_dir", str(scratch / "jax"))
    environment = pgx.make(f"go_{side}x{side}")

    def random_step(state: Any, key: Any) -> tuple[Any, Any]:
        key, action_key, reset_key = jax.random.split(key, 3)
        action = jax.random.categorical(action_key, jax.numpy.log(state.legal_action_mask))
        return jax.vmap(auto_reset(environment.step, environment.init))(
            state, action, jax.random.split(reset_key, games)
        ), key

    step = jax.jit(random_step)
    key = jax.random.PRNGKey(1)
    state, key = step(jax.vmap(environment.init)(jax.random.split(key, games)), key)
    state, key = jax.block_until_ready(step(state, key))

    # Its step has no branches, so it takes as long at any stage of a game.
    def one_step() -> int:
        nonlocal state, key
        state, key = jax.block_until_ready(step(state, key))
        return games

    return rate(one_step, seconds)


def open_spiel_steps(side: int, seconds: float) -> float:
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game("go", {"board_size": side})
    # This writes into one array, which is several times as fast as `observation_tensor`.
    observation = make_observation(game)

    def whole_game() -> int:
        state = game.new_initial_state()
        while not state.is_terminal():
            observation.set_from(state, state.current_player())
            state.apply_action(random.choice(state.legal_actions()))
        return int(state.move_number())

    return rate(whole_game, seconds)


def on_core(core: int, measure: Rate) -> float:
    os.sched_setaffinity(0, [core])
    return measure()


def on_each_core(measure: Rate) -> float:
    """The sum of the rates of a process on each core, which is how either peer scales best."""
    with ProcessPoolExecutor(len(CORES), multiprocessing.get_context("spawn")) as processes:
        return sum(processes.map(on_core, CORES, [measure] * len(CORES)))


def best_count(measure: Callable[[int], float]) -> Rate:
    return partial(measure, max(GAME_COUNTS, key=measure))


def compare(name: str, ours: dict[str, Rate], theirs: Rate, repeats: int) -> None:
    """Prints the median ratio of each of `ours` to `theirs`, and the range."""
    rounds = [({label: own() for label, own in ours.items()}, theirs()) for _ in range(repeats)]
    for label in ours:
        ratios = [own[label] / peer for own, peer in rounds]
        own_rate = statistics.median(own[label] for own, _ in rounds)
        peer_rate = statistics.median(peer for _, peer in rounds)
        spread = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"{name}, {label}: {spread}; {own_rate:,.0f} a second against {peer_rate:,.0f}", flush=True)


def compare_steps(side: int, seconds: float, repeats: int, scratch: Path) -> None:
    def ours(**view: Any) -> Rate:
        return best_count(lambda games: kosumi_steps(side, games, seconds, **view))

    print(f"steps with Kosumi's features, {side}x{side}: {kosumi_steps(side, GAME_COUNTS[0], seconds):,.0f} a second")
    like_pgx = {"17 planes of stones as bools": ours(planes="stones", dtype=bool)}
    pgx = best_count(lambda games: on_each_core(partial(pgx_steps, side, games, seconds, scratch)))
    compare(f"steps against Pgx, {side}x{side}", like_pgx, pgx, repeats)
    # OpenSpiel shows the present stones and whose turn it is. Its fourth plane is the empty points.
    like_open_spiel = {"3 planes of stones as floats": ours(planes="stones", history=1)}
    open_spiel = partial(on_each_core, partial(open_spiel_steps, side, seconds))
    compare(f"steps against OpenSpiel, {side}x{side}", like_open_spiel, open_spiel, repeats)


def compare_selfplay(side: int, seconds: float, repeats: int, scratch: Path) -> None:
    """Self-play's time outside a PyTorch net, and its speed beside that of the net with nothing else to do."""
    import torch

    sys.path.insert(0, str(EXAMPLES))
    from torch_net import KosumiNet

    kosumi.load("builtin:9x9" if side <= 9 else "builtin:general").save(scratch / "net.safetensors")
    module = KosumiNet.load(scratch / "net.safetensors")
    calls: list[tuple[int, float]] = []
    shares_outside = []

    def net(planes: Any, globals: Any) -> Any:
        began = time.perf_counter()
        with torch.no_grad():
            outputs = module(torch.from_numpy(planes), torch.from_numpy(globals))
        calls.append((len(planes), time.perf_counter() - began))
        return outputs

    def in_selfplay() -> float:
        calls.clear()
        began = time.perf_counter()
        kosumi.selfplay(net, tempfile.mkdtemp(dir=scratch), size=side, minutes=3 * seconds / 60)
        elapsed = time.perf_counter() - began
        shares_outside.append(1 - sum(spent for _, spent in calls) / elapsed)
        return sum(positions for positions, _ in calls) / elapsed

    batch = kosumi.Batch(NET_BATCH, side)
    alone = partial(rate, lambda: len(net(batch.planes, batch.globals).policy), seconds)
    compare(f"evaluations against the net alone, {side}x{side}", {"in self-play": in_selfplay}, alone, repeats)
    print(f"time outside the net, {side}x{side}: {', '.join(f'{share:.1%}' for share in shares_outside)}")


def compare_rows(side: int, seconds: float, repeats: int, scratch: Path) -> None:
    """The rows a second that `Rows.batches` gives, beside those that `kosumi train` takes for a 6x96 net."""
    games = scratch / f"games{side}"
    kosumi.selfplay("random:1x16", games, rows=10_000_000 // side**2, size=side, visits=1)

    def loaded(buffer: int) -> Rate:
        rows = kosumi.Rows(games, buffer=buffer)
        return partial(rate, lambda: sum(len(batch.planes) for batch in rows.batches(256)), seconds)

    def trained() -> float:
        flags = ["--set", "net.size=6x96", "--set", "train.batch=256", "--minutes", str(seconds / 60), "--json"]
        command = [sys.executable, "-m", "kosumi", "train", str(games), "--out", tempfile.mkdtemp(dir=scratch)]
        result = json.loads(subprocess.run(command + flags, check=True, capture_output=True).stdout)
        return float(result["samples"] / result["step_seconds"])

    ours = {"in memory": loaded(10**9), "streamed": loaded(10_000)}
    compare(f"rows against training 6x96, {side}x{side}", ours, trained, repeats)


def main() -> None:
    groups = {"steps": compare_steps, "selfplay": compare_selfplay, "rows": compare_rows}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    parser.add_argument("--seconds", type=float, default=1.5, help="the least time of one measurement")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    print(f"{len(CORES)} cores, NumPy {np.__version__}")
    with tempfile.TemporaryDirectory() as scratch:
        for side in SIDES:
            for group in arguments.only:
                groups[group](side, arguments.seconds, arguments.repeats, Path(scratch))


if __name__ == "__main__":
    main()
