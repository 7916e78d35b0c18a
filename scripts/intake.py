#!/usr/bin/env python3
"""Times a run's intake of shards from simulated workers, as the run ages.

In each round every worker sends one copy of a real 9x9 shard, under its own name. The net is tiny and hardly trains,
so nearly all of the time is the intake's: listing, reading, merging, writing and deleting.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pyarrow
from programs import KOSUMI
from pyarrow import parquet

SETTINGS = [
    "workers.only=true",
    "workers.shard_rows=1",
    "run.rows_per_generation=1",
    "net.size=1x16",
    "train.reuse=0.01",
    "replay.largest=20000",
    "gate.mode=off",
    "rating.share=0",
]


def kosumi(*words: object) -> Any:
    done = subprocess.run([KOSUMI, *map(str, words), "--json"], check=True, capture_output=True)
    return json.loads(done.stdout)


def real_shard(run: Path) -> Path:
    settings = [word for setting in SETTINGS for word in ("--set", setting)]
    kosumi("run", "--dir", run, "--prepare", "--generations", 1, *settings)
    # With no trainer, it plays a little and gives up.
    subprocess.run([KOSUMI, "worker", run, "--threads", "1", "--patience", "0.01"], check=False, capture_output=True)
    return min((run / "inbox").glob("*.parquet"))


def copies(shard: Path, workers: int) -> list[bytes]:
    table, label = parquet.read_table(shard), json.loads(parquet.read_metadata(shard).metadata[b"kosumi.label"])

    def copy(worker: int) -> bytes:
        own, sink = json.dumps(label | {"worker": f"simulated-{worker}"}), pyarrow.BufferOutputStream()
        parquet.write_table(table.replace_schema_metadata({"kosumi.label": own}), sink, compression="zstd")
        return bytes(sink.getvalue())

    return [copy(worker) for worker in range(workers)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=8)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder)
        shard = real_shard(run)
        rows, shards = parquet.read_metadata(shard).num_rows, copies(shard, arguments.workers)
        shard.unlink()
        before = kosumi("status", run)
        print(f"A shard has {rows} rows.\n")
        print("| Round | Generations | Shards a second | Rows a second |\n|---|---|---|---|")
        for number in range(1, arguments.rounds + 1):
            for worker, contents in enumerate(shards):
                (run / "inbox" / f"{number:04}-{worker:06}-{rows}.parquet").write_bytes(contents)
            after = kosumi("run", "--dir", run, "--rows", rows * len(shards), "--set", "run.rows_per_generation=8000")
            if after["rows"] - before["rows"] != rows * len(shards) or len(after["workers"]) != len(shards):
                raise SystemExit(f"round {number}: not every shard was counted once")
            pace = len(shards) / (after["seconds"] - before["seconds"])
            print(f"| {number} | {after['generation']} | {pace:.0f} | {pace * rows:.0f} |", flush=True)
            before = after


if __name__ == "__main__":
    main()
