"""Runs: Kosumi's own loop of self-play, training and matches."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from . import _native
from ._net import Net, load
from ._settings import Changes
from ._types import Size, StrPath


class Run:
    """The run in a folder. Each property reads it afresh, so it may be at work in another process."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = os.fspath(folder)
        _native.run_status(self.folder)

    @property
    def status(self) -> dict[str, Any]:
        """Where it stands, as `kosumi status --json` says."""
        return dict(json.loads(_native.run_status(self.folder)))

    @property
    def settings(self) -> dict[str, Any]:
        """Its settings, by section."""
        return dict(json.loads(_native.run_settings(self.folder)))

    @property
    def metrics(self) -> list[dict[str, Any]]:
        """A row for each generation, with keys such as "loss.policy". `pandas.DataFrame` takes it as it is."""
        return [_flat(metrics) for metrics in json.loads(_native.run_metrics(self.folder))]

    def net(self, generation: int | Literal["best", "latest"] = "best") -> Net:
        """One of the nets that it has kept."""
        return load(self.folder if generation == "best" else f"{self.folder}@{generation}")

    def write_report(self) -> Path:
        """Writes its charts as `kosumi report` does, and returns the page's path."""
        return _native.write_report(self.folder)

    def __fspath__(self) -> str:
        return self.folder

    def __repr__(self) -> str:
        return f"Run({self.folder!r})"


def run(
    folder: StrPath,
    presets: StrPath | Iterable[StrPath] = (),
    *,
    minutes: float | None = None,
    generations: int | None = None,
    rows: int | None = None,
    evaluations: int | None = None,
    size: Size | None = None,
    rules: str | None = None,
    komi: float | None = None,
    handicap: int | None = None,
    start_from: StrPath | None = None,
    fork: StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
    on_generation: Callable[[dict[str, Any]], object] | None = None,
    threads: int | None = None,
    seed: int | None = None,
) -> Run:
    """Starts a run in `folder`, or resumes the one that is there, as `kosumi run --dir` does.

    It stops at the first of `minutes`, `generations`, `rows` and `evaluations`, counted from now. With
    none, a new run takes 30 minutes, and a resumed one finishes its plan. A new run may `start_from` a
    model, or be a `fork` of another run.

    `settings` has the keys that `kosumi config` lists, as in `{"train.batch": 256}`. `on_generation`
    gets each new row of `Run.metrics`. An exception there stops the run, as Ctrl-C does, and every
    finished generation is kept.
    """
    if start_from is not None and fork is not None:
        raise ValueError("give start_from or fork, but not both")
    if not (on_generation is None or callable(on_generation)):
        raise TypeError("on_generation must be callable")
    changes = Changes(presets, seed)
    changes.add_game(size, rules, komi, handicap)
    changes.add_settings(settings)

    def hear(metrics: str) -> None:
        if on_generation is not None:
            on_generation(_flat(json.loads(metrics)))

    model = None if start_from is None else os.fspath(start_from)
    _native.run(folder, changes, (minutes, generations, rows, evaluations), model, fork, threads, hear)
    return Run(folder)


def _flat(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The values of a `nested` mapping by their dotted keys, without those that are None."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = value
    return flat
