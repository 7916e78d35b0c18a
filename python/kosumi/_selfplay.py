"""Self-play into a folder of rows and records."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _native
from ._net import NetLike, native_net
from ._settings import Changes
from ._types import Size, StrPath


class Totals(NamedTuple):
    """An amount of self-play."""

    games: int
    rows: int
    evaluations: int


def selfplay(
    net: NetLike,
    out: StrPath,
    games: int | None = None,
    *,
    rows: int | None = None,
    evaluations: int | None = None,
    minutes: float | None = None,
    size: Size | None = None,
    rules: str | None = None,
    komi: float | None = None,
    handicap: int | None = None,
    visits: int | None = None,
    presets: StrPath | Iterable[StrPath] = (),
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
    seed: int | None = None,
) -> Totals:
    """Has a net play itself, as `kosumi selfplay` does, and adds the games to the folder `out`.

    It stops at the first of `games`, `rows`, `evaluations` and `minutes`, and with none at 100 games.
    Games that are in progress then are kept in the folder. The next call goes on with them if it has
    the same settings and the same net, which for a callable means the same name.

    A callable plays hundreds of games at once, so it begins only as many as `rows` and `evaluations`
    have room for, and finishes them. `minutes` cuts them off, and then the short ones are saved first.

    Each game's komi is drawn from around `komi`, so that a net learns what komi means. The settings
    "selfplay.komi_spread" and "selfplay.opening_share" of 0 give plain games.
    `settings` has the keys that `kosumi config` lists, as in `{"selfplay.fast_share": 0.5}`.
    """
    changes = Changes(presets, seed)
    changes.add_game(size, rules, komi, handicap)
    changes.add("visits", "selfplay.visits", visits)
    changes.add_settings(settings)
    bounds = (games, rows, evaluations, minutes)
    return Totals(*_native.selfplay(native_net(net, seed), out, changes, bounds, threads))
