"""Whole runs: their speed, their memory, and what more cores would give. `compare.py` runs these."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from programs import KOSUMI

# A short run with these works on 9x9 from its first game, with the net that a default run of half an hour grows into.
SETTINGS = ["--set", "net.size=4x48", "--set", "early.rows=0"]
LONG_MINUTES = 15
CORES = [2, 4, 8, 16]

Rate = Callable[[], float]
# The time of a training step on one thread, for a net and a batch.
StepSeconds = Callable[[str, int], float]


@dataclass
class RunBench:
    threads: int
    minutes: float
    folder: Path
    """Where the runs are made."""

    def start(self, program: Path, threads: int, *flags: object) -> tuple[Path, subprocess.Popen[bytes]]:
        self.folder.mkdir(parents=True, exist_ok=True)
        run = Path(tempfile.mkdtemp(dir=self.folder, prefix=f"{program.name}-{threads}-threads-"))
        command = [program, "run", "--dir", run, "--threads", threads, *flags]
        return run, subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def rows_per_second(self, program: Path, threads: int, runs: int = 1) -> float:
        """The rows that so many `runs` at once make and train on, for each second from start to exit."""
        began = time.perf_counter()
        started = [self.start(program, threads, "--minutes", self.minutes, *SETTINGS) for _ in range(runs)]
        rate = 0.0
        for run, process in started:
            if process.wait() != 0:
                sys.exit(f"error: {process.args!r} failed")
            rate += json.loads((run / "state.json").read_text())["rows"] / (time.perf_counter() - began)
        return rate

    def comparisons(self, baseline: Path | None) -> Iterator[tuple[str, Rate, dict[str, Rate]]]:
        """Each comparison's name, the rate of a run on all threads, and the rate that it is held against."""
        ours = partial(self.rows_per_second, KOSUMI, self.threads)
        if baseline:
            yield "rows of a run", ours, {baseline.name: partial(self.rows_per_second, baseline, self.threads)}
        apart = partial(self.rows_per_second, KOSUMI, 1, runs=self.threads)
        yield f"rows of a run on {self.threads} threads", ours, {f"{self.threads} runs on one": apart}

    def long_run(self, step_seconds: StepSeconds) -> Iterator[str]:
        """Makes a default run, and describes it."""
        run, process = self.start(KOSUMI, self.threads, "--minutes", LONG_MINUTES)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"error: {process.args!r} failed")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        yield f"A default run of {LONG_MINUTES} minutes had {peak_bytes / 1e6:.0f} MB at its peak."
        yield from describe(run, self.threads, step_seconds)


def describe(run: Path, threads: int, step_seconds: StepSeconds) -> Iterator[str]:
    """Where the time of a `run` went, and what follows for other numbers of cores."""
    state = json.loads((run / "state.json").read_text())
    work: Counter[str] = Counter()
    for file in sorted((run / "metrics").glob("*.jsonl")):
        metrics = json.loads(file.read_text())
        work.update(metrics["thread_seconds"])
    busy = sum(work.values())
    shares = {kind: seconds / busy for kind, seconds in work.items()}
    yield f"It made {state['rows']:,} rows, and kept the cores {busy / (threads * state['seconds']):.1%} busy:"
    yield ", ".join(f"{kind} {share:.2%}" for kind, share in shares.items())

    fixed = fixed_share(state["samples"] // state["steps"], partial(step_seconds, metrics["net"]))
    yield f"{fixed:.0%} of a training step does not shrink with its batch."
    yield ", ".join(f"{cores} cores: {efficiency(shares, fixed, cores):.0%}" for cores in CORES)


def fixed_share(batch: int, step_seconds: Callable[[int], float]) -> float:
    """The share of a step on a `batch` that would remain with no samples, by a line through two batches."""
    small = batch // 8
    ratios = sorted(step_seconds(small) / step_seconds(batch) for _ in range(5))
    return (ratios[2] - small / batch) / (1 - small / batch)


def efficiency(shares: dict[str, float], fixed: float, cores: int) -> float:
    """The predicted speed on so many `cores`, as a share of that many times the speed on one.

    Steps follow each other, so their chain bounds the speed. So does saving, and so does the total of
    the work. Each thread of a step is taken to spend the whole `fixed` part of it, although the threads
    share the optimiser's work. Contention for memory and caches is left out.
    """

    def duration(training_threads: int) -> float:
        steps = shares["training"] * (fixed + (1 - fixed) / training_threads)
        total = 1 - shares["training"] + training_threads * steps
        return max(steps + shares["between_steps"], shares["saving"], total / cores)

    return 1 / (cores * min(map(duration, range(1, cores + 1))))
