#!/usr/bin/env python3
"""Counts the records in a folder with Kosumi and with KataGo, and compares both with their results."""

import argparse
import json
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from programs import KATAGO, KOSUMI, PEERS, ROOT, Engine

NET = PEERS / "nets/b10c128.bin.gz"


def first_game(*words: object) -> Any:
    done = subprocess.run([KOSUMI, "sgf", *map(str, words), "--json"], capture_output=True, check=True)
    return json.loads(done.stdout)[0]


def margin(result: str | None) -> float | None:
    """For White, if the game was counted."""
    if found := re.fullmatch(r"([BW])\+([\d.]+)", result or ""):
        return float(found[2]) * (1 if found[1] == "W" else -1)
    return 0 if (result or "").lower() in ["0", "draw", "jigo"] else None


def errors(model: str, visits: int, file: Path) -> list[float]:
    """By how many points Kosumi and KataGo miss the recorded result."""
    game = first_game("score", file, "--model", model, "--visits", visits, "--threads", 1, "--seed", 1)
    settings = f"defaultBoardSize={game['width']},maxVisits={visits},preventCleanupPhase=true"
    config = ["-config", ROOT / "tests/oracle.cfg", "-override-config", settings]
    with Engine([KATAGO, "gtp", "-model", NET, *config]) as katago:
        for command in [f"loadsgf {file}", f"kata-set-rules {game['rules']}", f"komi {game['white']['komi']}"]:
            katago.ask(command)
        results = [game["result"], katago.ask("final_score")]
    return [abs((margin(result) or 0) - (margin(game["recorded_result"]) or 0)) for result in results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[9, 13, 19])
    parser.add_argument("--model", default=str(NET), help="Kosumi's net; KataGo keeps g170e-b10c128")
    parser.add_argument("--visits", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    games = {file: first_game("info", file) for file in sorted(arguments.folder.glob("*.sgf"))}
    counted = [file for file, game in games.items() if margin(game["recorded_result"]) is not None]
    files = [file for file in counted if games[file]["width"] in arguments.sizes]
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for file, missed in zip(files, pool.map(partial(errors, arguments.model, arguments.visits), files)):
            print(file.name, *missed, flush=True)
            for name, points in zip(["Kosumi", "KataGo"], missed):
                totals.update({f"{name}, exact": points == 0, f"{name}, within a point": points <= 1})
    for name, total in totals.items():
        print(f"{name}: {total:d} of {len(files)}")


if __name__ == "__main__":
    main()
