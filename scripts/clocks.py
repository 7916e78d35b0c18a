#!/usr/bin/env python3
"""Keeps the clocks, as a server would, for fast 9x9 games of Kosumi against itself.

It prints the losses on time under each kind of clock. Run it on a quiet machine.
"""

import argparse
import math
import time
from dataclasses import dataclass, replace

from programs import KOSUMI, PEERS, Engine


@dataclass
class Clock:
    kind: str
    main: float
    period: float = 0
    """The seconds of overtime, or Fischer's increment."""
    count: int = 0
    """Periods of byo-yomi, or stones in a Canadian period."""
    period_left: float = 0
    stones_left: int = 0

    def settings(self) -> str:
        numbers = {"absolute": 1, "fischer": 2}.get(self.kind, 3)
        return " ".join(map(str, [self.kind, *[self.main, self.period, self.count][:numbers]]))

    def left(self) -> str:
        return f"{self.period_left:.3f} {self.stones_left}" if self.stones_left else f"{self.main:.3f} 0"

    def charge(self, seconds: float) -> float:
        """Charges a move, and returns the time that was to spare."""
        if not self.stones_left:
            self.main -= seconds
            if self.main >= 0 or not self.count:
                spare = math.inf if self.count else self.main
                self.main += self.period if self.kind == "fischer" else 0
                return spare
            seconds, self.period_left, self.stones_left = -self.main, self.period, self.count
        spare = self.period_left = self.period_left - seconds
        self.stones_left -= 1
        if not self.stones_left:
            self.period_left, self.stones_left = self.period, self.count
        return spare


# With one period, byo-yomi is kept like Canadian overtime of one stone.
CLOCKS = [
    Clock("absolute", 2),
    Clock("byoyomi", 0.2, 0.2, 1),
    Clock("canadian", 0.2, 0.8, 5),
    Clock("fischer", 1, 0.03),
]


def least_spare(engine: Engine, clock: Clock) -> float:
    """Plays a game, and returns the least time that either side had to spare."""
    engine.ask("clear_board")
    engine.ask(f"kata-time_settings {clock.settings()}")
    clocks, spare = [replace(clock), replace(clock)], math.inf
    moves: list[str] = []
    while moves[-2:] != ["pass", "pass"] and len(moves) < 243:
        color, own = "bw"[len(moves) % 2], clocks[len(moves) % 2]
        engine.ask(f"time_left {color} {own.left()}")
        began = time.perf_counter()
        moves.append(engine.ask(f"genmove {color}"))
        spare = min(spare, own.charge(time.perf_counter() - began))
    return spare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=PEERS / "nets/b6c96.bin.gz")
    parser.add_argument("--games", type=int, default=20)
    arguments = parser.parse_args()
    print("| Clock | Games | Lost on time | Least to spare |\n|---|---|---|---|")
    with Engine([KOSUMI, "gtp", "--model", arguments.model, "--size", 9, "--no-resign"]) as engine:
        for clock in CLOCKS:
            spares = [least_spare(engine, clock) for _ in range(arguments.games)]
            lost = sum(spare < 0 for spare in spares)
            print(f"| `{clock.settings()}` | {len(spares)} | {lost} | {min(spares):.2f} s |", flush=True)


if __name__ == "__main__":
    main()
