"""Matches between two players."""

import json
import os
from dataclasses import dataclass, field, fields
from typing import TypeVar

from . import _native
from ._native import Game
from ._net import NetLike, native_net
from ._types import Size

T = TypeVar("T")


@dataclass(frozen=True)
class Match:
    """The result of a match, from the first player's side."""

    players: list[str]
    games: int
    """The games that were finished. One that a program forfeited is not among them."""
    wins: int
    losses: int
    draws: int
    no_results: int = field(repr=False)
    """Those of the draws that a cycle made void."""
    forfeits_by_player: list[int] = field(repr=False)
    elo: float | None
    """The first player's advantage, unless no game was finished."""
    elo_low: float | None
    """The lower end of its 95% interval."""
    elo_high: float | None
    sgf: str = field(repr=False)
    """Every game, which `parse_records` reads."""


def match(
    first: NetLike,
    second: NetLike,
    games: int = 100,
    *,
    size: Size = 9,
    rules: str = "chinese",
    komi: float | None = None,
    handicap: int = 0,
    visits: int | tuple[int | None, int | None] | None = None,
    seconds: float | tuple[float | None, float | None] | None = None,
    opening_moves: int | None = None,
    resign: bool = False,
    threads: int | None = None,
    seed: int | None = None,
) -> Match:
    """Plays pairs of games from shared random openings, with the colours swapped, as `kosumi eval` does.

    A player is a net, a callable, or a name: a model, "random", "ladder:7" or "gtp:gnugo --mode gtp".
    `visits` and `seconds` bound each move of a net, by default at 400 visits. A pair gives each player
    a bound of its own.
    """
    players = [
        os.fspath(player) if isinstance(player, str | os.PathLike) else native_net(player, seed)
        for player in (first, second)
    ]
    sides = list(zip(players, _for_each(visits), _for_each(seconds), strict=True))
    start = Game(size, rules, komi, handicap)
    summary, sgf = _native.play_match(sides, start, games, opening_moves, resign, threads, seed)
    known = json.loads(summary) | {"sgf": sgf}
    return Match(**{wanted.name: known[wanted.name] for wanted in fields(Match)})


def _for_each(bound: T | tuple[T | None, T | None] | None) -> tuple[T | None, T | None]:
    first, second = bound if isinstance(bound, tuple | list) else (bound, bound)
    return first, second
