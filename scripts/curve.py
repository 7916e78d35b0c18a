#!/usr/bin/env python3
"""Draws strength against minutes as SVG, from the results of `kosumi eval --json` against one opponent."""

import argparse
import json
import math
from pathlib import Path
from typing import NamedTuple

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 320, 64, 600, 24, 270
INK, GRID, LINE = "#333", "#ddd", "#1f6fb2"


class Point(NamedTuple):
    minutes: float
    elo: float
    low: float
    high: float
    score: str


def point(argument: str) -> Point:
    minutes, file = argument.split("=", 1)
    result = json.loads(Path(file).read_text())
    score = f"{result['wins']}/{result['games']}"
    return Point(float(minutes), result["elo"], result["elo_low"], result["elo_high"], score)


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def line(corners: list[tuple[float, float]], colour: str) -> str:
    path = " ".join(f"{x:.0f},{y:.0f}" for x, y in corners)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="1.5"/>'


def chart(points: list[Point]) -> str:
    low = 200 * math.floor(min(at.low for at in points) / 200)
    high = 200 * math.ceil(max(at.high for at in points) / 200)
    first, last = points[0].minutes / 1.2, points[-1].minutes * 1.1

    def x(minutes: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(minutes / first) / math.log(last / first)

    def y(elo: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (elo - low) / (high - low)

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for elo in range(low, high + 1, 200):
        parts.append(line([(LEFT, y(elo)), (RIGHT, y(elo))], GRID if elo else INK))
        parts.append(text(LEFT - 8, y(elo) + 4, f"{elo:+} Elo" if elo else "even", "end"))
    parts.append(line([(x(at.minutes), y(at.elo)) for at in points], LINE))
    for at in points:
        parts.append(line([(x(at.minutes), y(at.low)), (x(at.minutes), y(at.high))], LINE))
        parts.append(f'<circle cx="{x(at.minutes):.0f}" cy="{y(at.elo):.0f}" r="4" fill="{LINE}"/>')
        parts.append(text(x(at.minutes) + 7, y(at.elo) + 16, at.score, "start"))
        parts.append(text(x(at.minutes), BOTTOM + 18, f"{at.minutes:g}"))
    parts.append(text((LEFT + RIGHT) / 2, HEIGHT - 10, "minutes of training"))
    frame = f'xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
    return "\n".join([f'<svg {frame} font-family="sans-serif" font-size="12" fill="{INK}">', *parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", nargs="+", type=point, metavar="MINUTES=FILE")
    print(chart(sorted(parser.parse_args().points)))


if __name__ == "__main__":
    main()
