"""Nets: Kosumi's own, KataGo's, and any Python callable."""

import os
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from . import _native as native
from ._callables import Function, PlainNet, as_floats
from ._native import Count, Game
from ._types import Floats, StrPath


class Outputs(NamedTuple):
    """A net's outputs for a batch, for the side to move, as the ports of an ONNX export have them."""

    policy: Floats
    """Logits, `[batch, action]`. Illegal moves are not masked."""
    value: Floats
    """The logits of a win, a loss and no result, `[batch, 3]`."""
    score: Floats
    """The final margin in points, `[batch, 1]`."""
    ownership: Floats
    """From -1 for the opponent's to 1 for the mover's, `[batch, point]`."""
    lead: Floats
    """The change of komi that would make the game even, `[batch, 1]`."""


class Net:
    """A net that can search and play. `load` gives one of Kosumi's, and `Net(function)` one of yours.

    The `function` takes `planes`, `[batch, 22, y, x]`, and `globals`, `[batch, 19]`. It returns
    `(policy, value)`, which `score`, `ownership` and `lead` may follow, or a dict with those keys.
    They are as in `Outputs`, but the value may also be one number from -1 to 1 for each position.

    It is called with NumPy arrays, on the thread that called Kosumi. A PyTorch module gets tensors on
    its own device, and runs with no gradients and out of training mode.

    Requests are gathered into batches of up to `batch` positions. With `pad`, batches have only a few
    sizes, for frameworks such as JAX that compile each shape anew.
    """

    def __init__(self, function: Function, *, name: str | None = None, batch: int = 256, pad: bool = False) -> None:
        if not callable(function):
            raise TypeError(
                f"a net must be callable, which {type(function).__name__} is not; `load` takes a model's name"
            )
        name = name or getattr(function, "__name__", None) or type(function).__name__
        # The garbage collector cannot see into a native net, so none holds the function for long.
        self._source: native.Net | tuple[PlainNet, str, int, bool] = (PlainNet(function), name, batch, pad)

    @property
    def _native(self) -> native.Net:
        return native.Net.wrap(*self._source) if isinstance(self._source, tuple) else self._source

    @property
    def name(self) -> str:
        """What results and records call it."""
        return self._native.name

    def evaluate(self, games: Game | Iterable[Game]) -> Outputs:
        """The outputs for the present positions of some games, all on boards of one size.

        Any that a callable of yours leaves out are 0.
        """
        return Outputs(*self._native.evaluate([games] if isinstance(games, Game) else list(games)))

    def __call__(self, planes: ArrayLike, globals: ArrayLike) -> Outputs:
        """The outputs for a batch of features, as `Batch` and `Rows` give them."""
        return Outputs(*self._native.call(as_floats(planes), as_floats(globals)))

    def count(self, game: Game) -> Count:
        """Counts a game as `Game.count` does, with this net to say what is dead."""
        return self._native.count(game)

    def save(self, path: StrPath) -> None:
        """Writes a loaded net as .safetensors, as .bin.gz for KataGo, or as .onnx.

        "builtin" is two nets, so load "builtin:9x9" or "builtin:general" for this. It replaces only an earlier
        export of the same kind.
        """
        self._native.save(path)

    def __repr__(self) -> str:
        return f"<Net {self.name}>"


NetLike: TypeAlias = Net | StrPath | Function


def load(model: StrPath = "builtin", *, seed: int | None = None) -> Net:
    """Loads a model, by any name that the `kosumi` command takes.

    That is "builtin", a run's folder, "FOLDER@12", a file of Kosumi's or KataGo's, or "random:4x48",
    whose weights the `seed` fixes.
    """
    net = Net.__new__(Net)
    net._source = native.Net.load(os.fspath(model), seed)
    return net


def native_net(net: NetLike, seed: int | None) -> native.Net:
    """Whatever stands for a net, as the native module takes it."""
    if isinstance(net, str | os.PathLike):
        return load(net, seed=seed)._native
    return net._native if isinstance(net, Net) else Net(net)._native
