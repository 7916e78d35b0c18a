#!/usr/bin/env python3
"""Measures Kosumi and its peers in turn, on the same nets, boards and cores, and prints the ratios.

Each peer first tries its settings, and keeps the best. Run it on a quiet machine, after
`cargo build --release` and `scripts/install-peers.sh`. It takes about twenty minutes.
The group long-run takes a quarter of an hour more, and is measured only if it is named.
With --device it needs only a Python that has PyTorch, and must be run by that Python.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, starmap
from pathlib import Path

from device_comparison import DeviceBench
from programs import KATAGO, KOSUMI, PEERS, ROOT, Engine
from run_comparison import RunBench

GROUPS = ["infer", "search", "train", "selfplay", "scaling", "run"]
# The net, the side of the board, and visits that take KataGo a second or two.
SEARCHES = [
    ("b6c96", 9, 1200),
    ("b6c96", 13, 600),
    ("b6c96", 19, 400),
    ("b10c128", 9, 500),
    ("b10c128", 13, 300),
    ("b10c128", 19, 200),
]
SAME_BATCH = ["--set", "train.batch=128"]
LAYOUTS = ["channels_last", "contiguous"]
# About where the default run's window ends, and ten times that.
WINDOWS = (200_000, 2_000_000)

Rate = Callable[[], float]


@dataclass
class Comparison:
    name: str
    ours: Rate
    theirs: dict[str, Rate]
    """The peer, under each setting that is worth a try."""


@dataclass
class Bench:
    threads: int
    seconds: float
    scratch: Path

    def kosumi(self, kind: str, *flags: object, key: str = "per_second", threads: int = 0) -> float:
        timing = ["--threads", threads or self.threads, "--seconds", self.seconds]
        return float(json.loads(run(KOSUMI, "bench", kind, *flags, *timing, "--json"))[key])

    def step_seconds(self, net: str, batch: int) -> float:
        """The time of a training step on one thread."""
        return batch / self.kosumi("train", "--model", f"random:{net}", "--set", f"train.batch={batch}", threads=1)

    def katago_config(self, **settings: object) -> Path:
        file = self.scratch / "katago.cfg"
        basics = {"rules": "chinese", "logAllGTPCommunication": "false", "logSearchInfo": "false"}
        speed = {"numEigenThreadsPerModel": self.threads, "allowResignation": "false", "resignThreshold": -1}
        file.write_text("".join(f"{key} = {value}\n" for key, value in (basics | speed | settings).items()))
        return file

    def katago_evaluations(self, net: Path, search_threads: int) -> float:
        config = self.katago_config(numSearchThreads=search_threads)
        flags = ["-boardsize", 9, "-t", search_threads, "-v", 600, "-n", 3]
        report = run(KATAGO, "benchmark", "-model", net, "-config", config, *flags)
        return float(re.findall(r"nnEvals/s = ([\d.]+)", report)[-1])

    def search_comparison(self, net_name: str, side: int, visits: int) -> Comparison:
        net = PEERS / f"nets/{net_name}.bin.gz"
        ours = [KOSUMI, "gtp", "--model", net, "--no-resign", "--threads"]
        with Engine([*ours, 1, "--visits", 1, "--seed", 1]) as engine:
            engine.ask(f"boardsize {side}")
            moves = [engine.ask(f"genmove {'bw'[turn % 2]}") for turn in range(side * side // 3)]

        def katago(search_threads: int) -> float:
            config = self.katago_config(numSearchThreads=search_threads, maxVisits=visits, defaultBoardSize=side)
            return visit_rate([KATAGO, "gtp", "-model", net, "-config", config], side, moves, visits)

        return Comparison(
            f"search, {net_name}, {side}x{side}",
            partial(visit_rate, [*ours, self.threads, "--visits", visits], side, moves, visits),
            {f"KataGo, {n * self.threads} threads": partial(katago, n * self.threads) for n in (1, 2, 4)},
        )

    def katago_selfplay(self, net: Path, game_threads: int) -> float:
        config = PEERS / "katago/var/katago/configs/training/selfplay1_maxsize9.cfg"
        settings = (
            f"numGameThreads={game_threads},numEigenThreadsPerModel={self.threads},nnMaxBatchSize={game_threads},"
            "maxVisits=64,cheapSearchVisits=12,reducedVisitsMin=12,dataBoardLen=9,bSizes=9,allowRectangleProb=0,"
            "bSizeRelProbs=1,komiAuto=false,komiMean=7,nnCacheSizePowerOfTwo=16,nnMutexPoolSizePowerOfTwo=10"
        )
        folders = ["-models-dir", net.parent, "-output-dir", tempfile.mkdtemp(dir=self.scratch)]
        command = [KATAGO, "selfplay", *folders, "-config", config, "-override-config", settings]
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            next(line for line in process.stdout if "starting self play" in line)
            time.sleep(self.seconds)
            process.terminate()
            return int(re.findall(r"NN rows: (\d+)", process.stdout.read())[-1]) / self.seconds

    def torch(self, net: str, side: int, layout: str) -> float:
        arguments = [*net.split("x"), side, self.threads, self.seconds, layout]
        return float(run(PEERS / "bin/python", ROOT / "scripts/torch_trunk.py", *arguments))

    def comparisons(self, groups: Sequence[str]) -> Iterator[Comparison]:
        if "infer" in groups:
            b6 = PEERS / "nets/b6c96.bin.gz"
            counts = [n * self.threads for n in (1, 2, 4)]
            peer: dict[str, Rate] = {f"KataGo, {n} threads": partial(self.katago_evaluations, b6, n) for n in counts}
            yield Comparison("evaluations, b6c96, 9x9", partial(self.kosumi, "infer", "--model", b6), peer)
        if "search" in groups:
            for name, side, visits in SEARCHES:
                yield self.search_comparison(name, side, visits)
        if "train" in groups:
            for net, side in [("4x48", 9), ("6x96", 9), ("6x96", 19)]:
                ours = partial(self.kosumi, "train", "--model", f"random:{net}", "--size", side, *SAME_BATCH)
                peer = {f"PyTorch, {layout}": partial(self.torch, net, side, layout) for layout in LAYOUTS}
                yield Comparison(f"training, {net}, {side}x{side}", ours, peer)
        if "selfplay" in groups:
            small = self.scratch / "models/4x32.bin.gz"
            run(KOSUMI, "export", "random:4x32", "--seed", 1, "--out", small)
            ours = partial(self.kosumi, "selfplay", "--model", small, key="evaluations_per_second")
            peer = {f"KataGo, {n} games": partial(self.katago_selfplay, small, n) for n in (4, 16, 64)}
            yield Comparison("self-play evaluations, 4x32, 9x9", ours, peer)
        if "scaling" in groups:
            for kind in ["selfplay", "train"]:
                one = partial(self.kosumi, kind, threads=1)
                yield Comparison(f"{kind} on {self.threads} threads", partial(self.kosumi, kind), {"one thread": one})
            short, long = (partial(self.kosumi, "train", "--set", f"replay.window={rows}") for rows in WINDOWS)
            yield Comparison(f"training from {WINDOWS[1]} rows", long, {f"from {WINDOWS[0]}": short})


def visit_rate(command: Sequence[object], side: int, moves: list[str], visits: int) -> float:
    """Visits a second in two positions of a game, each searched with nothing remembered."""
    spent = 0.0
    with Engine(command) as engine:
        engine.ask(f"boardsize {side}")
        engine.ask("kata-raw-nn 0")
        for length in [len(moves) // 3, len(moves)]:
            engine.ask("clear_board")
            for turn, move in enumerate(moves[:length]):
                engine.ask(f"play {'bw'[turn % 2]} {move}")
            engine.ask("clear_cache")
            began = time.perf_counter()
            engine.ask(f"genmove {'bw'[length % 2]}")
            spent += time.perf_counter() - began
    return 2 * visits / spent


def run(*words: object) -> str:
    # Without these, glibc returns memory at every step, and PyTorch pays for the page faults.
    roomy = {"MALLOC_TRIM_THRESHOLD_": "4000000000", "MALLOC_MMAP_THRESHOLD_": "4000000000"}
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, env=os.environ | roomy, check=False)
    if done.returncode != 0:
        sys.exit(f"error: {words[0]} failed:\n{done.stderr}{done.stdout}")
    return done.stdout


def report(comparison: Comparison, rounds: int) -> str:
    candidates = comparison.theirs
    best = max(candidates, key=lambda setting: candidates[setting]() if len(candidates) > 1 else 0)
    ours, theirs = zip(*[(comparison.ours(), candidates[best]()) for _ in range(rounds)])
    ratios = [a / b for a, b in zip(ours, theirs)]
    rates = f"{statistics.median(ours):,.0f} | {statistics.median(theirs):,.0f} ({best})"
    return (
        f"| {comparison.name} | {rates} | **{statistics.median(ratios):.2f}** | {min(ratios):.2f}-{max(ratios):.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*GROUPS, "long-run"], default=GROUPS, help="what to measure")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=float, default=3, help="for each timed measurement")
    parser.add_argument("--minutes", type=float, default=1, help="for each run of the group run")
    parser.add_argument("--baseline", type=Path, help="another build of kosumi, to compare runs with")
    parser.add_argument("--keep", type=Path, help="a folder to make the runs in, which is not deleted")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each side takes")
    parser.add_argument("--device", choices=["cuda", "wgpu", "cpu"], help="compare only with PyTorch, on this device")
    arguments = parser.parse_args()
    for program in [KOSUMI] if arguments.device else [KOSUMI, KATAGO]:
        if not program.exists():
            parser.error(f"{program} is missing; see --help")
    print("| Per second | Kosumi | Peer | Median ratio | Range |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.threads, arguments.seconds, Path(scratch))
        runs = RunBench(arguments.threads, arguments.minutes, arguments.keep or Path(scratch))
        comparisons: Iterable[Comparison] = bench.comparisons(arguments.only)
        if "run" in arguments.only:
            comparisons = chain(comparisons, starmap(Comparison, runs.comparisons(arguments.baseline)))
        if arguments.device:
            on_device = DeviceBench(arguments.device, bench.threads, bench.seconds, bench.kosumi)
            comparisons = starmap(Comparison, on_device.comparisons())
        for comparison in comparisons:
            print(report(comparison, arguments.rounds), flush=True)
        if "long-run" in arguments.only:
            print("", *runs.long_run(bench.step_seconds), sep="\n")


if __name__ == "__main__":
    main()
