"""Searching positions."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._native import Game
from ._net import NetLike, native_net
from ._types import Floats


@dataclass(frozen=True)
class Candidate:
    """A move that a search has looked at. Its numbers are for the player who makes it."""

    move: str
    action: int
    visits: int
    win_rate: float
    """The chance of winning after it, from 0 to 1."""
    lead: float
    """The lead after it, in points."""
    prior: float
    """The probability that the net's policy gives it."""
    line: list[str]
    """The moves that are expected, starting with this one."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """What a search found, for the side to move."""

    move: str
    """The move that a match would play: the best, unless that passes too early or plays on too long."""
    action: int
    visits: int
    """The visits of the whole search. One of them is the position's own evaluation."""
    win_rate: float
    lead: float
    moves: list[Candidate] = field(repr=False)
    """Every move that was searched, best first."""
    visit_counts: NDArray[np.uint32] = field(repr=False)
    """The visits of each action."""
    priors: Floats = field(repr=False)
    """The net's own probability for each action, which is 0 for an illegal one."""
    ownership: Floats = field(repr=False)
    """From -1 for the opponent's to 1 for the mover's, `[y, x]`. It is 0 if the net gives none."""


@overload
def search(
    net: NetLike,
    game: Game,
    visits: int | None = None,
    *,
    seconds: float | None = None,
    threads: int | None = None,
    seed: int | None = None,
) -> Analysis: ...


@overload
def search(
    net: NetLike,
    game: Iterable[Game],
    visits: int | None = None,
    *,
    seconds: float | None = None,
    threads: int | None = None,
    seed: int | None = None,
) -> list[Analysis]: ...


def search(
    net: NetLike,
    game: Game | Iterable[Game],
    visits: int | None = None,
    *,
    seconds: float | None = None,
    threads: int | None = None,
    seed: int | None = None,
) -> Analysis | list[Analysis]:
    """Searches the present position of a game, or of each of several, as matches and the engine do.

    It stops at `visits` or after `seconds`, and with neither at 400 visits. Several games are searched
    side by side, which gives a net of your own large batches. With one thread, a `seed` repeats it.
    """
    games = [game] if isinstance(game, Game) else list(game)
    found = _native.search(native_net(net, seed), games, visits, seconds, threads, seed)
    analyses = [_analysis(**fields) for fields in found]
    return analyses[0] if isinstance(game, Game) else analyses


def _analysis(moves: list[dict[str, Any]], **fields: Any) -> Analysis:
    return Analysis(moves=[Candidate(**candidate) for candidate in moves], **fields)
