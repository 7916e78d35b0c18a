#!/usr/bin/env python3
"""Draws strength against minutes as SVG, from the results of `kosumi eval --json` for one player each."""

import argparse
import json
import math
from html import escape
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 320, 84, 620, 24, 270
INK, GRID, LINE, LEVEL = "#333", "#ddd", "#1f6fb2", "#b2561f"
ELO_STEP = 200
SEED_GAP = 9


class Run(NamedTuple):
    """The rating of one run, with its interval."""

    minutes: float
    elo: float
    low: float
    high: float


class Level(NamedTuple):
    """A player of known strength, to compare the runs with."""

    name: str
    elo: float


def parse_run(argument: str) -> Run:
    minutes, file = argument.split("=", 1)
    result = json.loads(Path(file).read_text())
    return Run(float(minutes), result["elo"], result["elo_low"], result["elo_high"])


def parse_level(argument: str) -> Level:
    name, elo = argument.rsplit("=", 1)
    return Level(name, float(elo))


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def line(corners: list[tuple[float, float]], colour: str) -> str:
    path = " ".join(f"{x:.0f},{y:.0f}" for x, y in corners)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="1.5"/>'


def chart(runs: list[Run], levels: list[Level]) -> str:
    """Each run is a dot with its interval, and the line goes through the mean of each length."""
    shown = [elo for run in runs for elo in (run.low, run.high)] + [level.elo for level in levels]
    low = ELO_STEP * math.floor(min(shown) / ELO_STEP)
    high = ELO_STEP * math.ceil(max(shown) / ELO_STEP)
    lengths = sorted({run.minutes for run in runs})
    first, last = lengths[0] / 1.2, lengths[-1] * 1.2

    def x(minutes: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(minutes / first) / math.log(last / first)

    def y(elo: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (elo - low) / (high - low)

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for elo in range(low, high + 1, ELO_STEP):
        parts.append(line([(LEFT, y(elo)), (RIGHT, y(elo))], GRID))
        parts.append(text(LEFT - 8, y(elo) + 4, f"{elo:+} Elo", "end"))
    for level in levels:
        parts.append(line([(LEFT, y(level.elo)), (RIGHT, y(level.elo))], LEVEL))
        parts.append(text(LEFT + 6, y(level.elo) - 6, level.name, "start", LEVEL))

    means = []
    for minutes in lengths:
        seeds = [run for run in runs if run.minutes == minutes]
        means.append((x(minutes), y(fmean(run.elo for run in seeds))))
        parts.append(text(x(minutes), BOTTOM + 18, f"{minutes:g}"))
        for index, run in enumerate(seeds):
            across = x(minutes) + SEED_GAP * (index - (len(seeds) - 1) / 2)
            parts.append(line([(across, y(run.low)), (across, y(run.high))], LINE))
            parts.append(f'<circle cx="{across:.0f}" cy="{y(run.elo):.0f}" r="4" fill="{LINE}"/>')
    parts.append(line(means, LINE))
    parts.append(text((LEFT + RIGHT) / 2, HEIGHT - 10, "minutes of training"))
    frame = f'xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
    return "\n".join([f'<svg {frame} font-family="sans-serif" font-size="12">', *parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=parse_run, metavar="MINUTES=FILE", help="seeds may share their minutes")
    parser.add_argument("--level", action="append", default=[], type=parse_level, metavar="NAME=ELO")
    arguments = parser.parse_args()
    print(chart(arguments.runs, arguments.level))


if __name__ == "__main__":
    main()
