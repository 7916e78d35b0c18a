"""Rows as batches, for a trainer of your own."""

import itertools
import os
import random
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from . import _native
from ._types import Floats, Size, StrPath


class TrainingBatch(NamedTuple):
    """Positions on boards of one size, and their targets for the side to move.

    Each `has_` array is 1 for the rows that have the targets before it, and 0 for the others, whose
    targets mean nothing. Multiply each row's loss by it.
    """

    planes: Floats
    """`[row, 22, y, x]`."""
    globals: Floats
    """`[row, 19]`."""
    policy: Floats
    """The search's probabilities, or in a record the move played, `[row, action]`."""
    has_policy: Floats
    reply: Floats
    """The same for the opponent's next move."""
    has_reply: Floats
    soft_policy: Floats
    """The policy to the power of a quarter, and scaled to add up to 1."""
    has_soft_policy: Floats
    value: Floats
    """The probabilities of a win, a loss and no result, `[row, 3]`."""
    has_value: Floats
    short_term_values: Floats
    """What the later searches expected, from -1 to 1, `[row, 3]`. The longest horizon comes first."""
    short_term_score: Floats
    """The margin that they expected over the shortest horizon, `[row]`."""
    has_short_term: Floats
    score: Floats
    """The final margin in points, `[row]`. That of `Outputs` is `[batch, 1]`, so squeeze it for a loss."""
    score_spread: Floats
    """Where the score is a teacher's estimate, the standard deviation of the real margin, and else 0, `[row]`."""
    lead: Floats
    """The change of komi that would make the game even, `[row]`. Unless a teacher knows, it is the score."""
    has_score: Floats
    ownership: Floats
    """From -1 for the opponent's to 1 for the mover's, `[row, point]`."""
    has_ownership: Floats


class Rows:
    """The games in some files, archives or folders: rows of Kosumi's or KataGo's, or records.

    `size` keeps only the games on that board. About `buffer` rows are in memory at a time, and are
    shuffled together. A larger collection waits in temporary files, with its games in a random order.
    """

    def __init__(
        self,
        paths: StrPath | Iterable[StrPath],
        *,
        size: Size | None = None,
        buffer: int = 200_000,
        threads: int | None = None,
    ) -> None:
        places = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        if not places:
            raise ValueError("there is no path to read")
        self._native = _native.Rows(places, size, buffer, threads)

    @property
    def games(self) -> int:
        """The number of games, without exact copies."""
        return self._native.games

    def __len__(self) -> int:
        return self._native.rows

    def batches(
        self,
        size: int = 256,
        *,
        epochs: int | None = 1,
        split: Literal["all", "training", "held_out"] = "all",
        shard: tuple[int, int] = (0, 1),
        augment: bool = True,
        seed: int | None = None,
    ) -> Iterator[TrainingBatch]:
        """Yields every row once in each of the `epochs`, shuffled, and for ever if that is None.

        In each epoch, the last batch on each board size may be short. "held_out" takes the 2% of games
        that `kosumi train` holds out by default, and "training" the others. With `augment`, each row is
        turned or mirrored at random. `shard=(i, n)` takes part `i` of `n` of the games, for one of `n` workers.
        """
        if epochs is not None and epochs < 1:
            raise ValueError(f"epochs is {epochs}, and must be at least 1")
        seeds = random.Random(None if seed is None else int(seed))

        def new_pass() -> _native.Pass:
            return _native.Pass(self._native, size, split, shard, augment, seeds.getrandbits(64))

        def batches(passes: Iterable[_native.Pass]) -> Iterator[TrainingBatch]:
            for epoch in passes:
                first = next(epoch, None)
                if first is None:
                    raise ValueError(f"none of the {self.games} games is in the split '{split}' and the shard {shard}")
                yield from (TrainingBatch(**fields) for fields in itertools.chain([first], epoch))

        # The first pass is made now, so that a wrong argument is an error here.
        later = itertools.count() if epochs is None else range(epochs - 1)
        return batches(itertools.chain([new_pass()], (new_pass() for _ in later)))

    def __repr__(self) -> str:
        return f"<Rows: {len(self)} of {self.games} games>"
