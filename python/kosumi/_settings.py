"""Changes to a run's settings, on their way to the native module."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._types import Size, StrPath


class Changes:
    """Presets, and then single changes. Later ones win."""

    def __init__(self, presets: StrPath | Iterable[StrPath], seed: int | None) -> None:
        names = [presets] if isinstance(presets, str | os.PathLike) else presets
        self.presets = [os.fspath(name) for name in names]
        self.seed = seed
        self.values: list[tuple[str, str, str]] = []

    def add(self, argument: str, key: str, value: Any) -> None:
        """Sets `key` as an `argument` asks, if that was given a `value`."""
        if value is not None:
            self.values.append((argument, key, json.dumps(value, default=_plain)))

    def add_game(self, size: Size | None, rules: str | None, komi: float | None, handicap: int | None) -> None:
        self.add("size", "game.size", "x".join(map(str, size)) if isinstance(size, tuple) else size)
        self.add("rules", "game.rules", rules)
        self.add("komi", "game.komi", komi)
        self.add("handicap", "game.handicap", handicap)

    def add_settings(self, settings: Mapping[str, Any] | None) -> None:
        for key, value in (settings or {}).items():
            self.add("settings", key, value)


def _plain(value: object) -> object:
    """A path as text, or one of NumPy's numbers as Python's."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a setting cannot be a {type(value).__name__}")
