"""A net as a GTP engine."""

import contextlib
import sys

from . import _native
from ._net import NetLike, native_net

SETTINGS_OF_THE_COMMAND = {"model", "log"}


def gtp(
    net: NetLike, *, threads: int | None = None, seed: int | None = None, **settings: str | float | bool | None
) -> None:
    """Speaks GTP on the process's standard input and output, until `quit` or the end of the input.

    The `settings` are the flags of `kosumi gtp`, as in `visits=200, size=9, no_resign=True`, but for
    `model` and `log`. Meanwhile `print` writes to stderr, so that it cannot garble a reply. It does not give the
    standard input back, so make it the last thing that a program does with that.
    """
    for key in SETTINGS_OF_THE_COMMAND & settings.keys():
        raise TypeError(f"`{key}` is a flag of the `kosumi gtp` command alone")
    texts = [(key, _text(value)) for key, value in settings.items() if value is not None]
    sys.stdout.flush()
    with contextlib.redirect_stdout(sys.stderr):
        _native.gtp(native_net(net, seed), texts, threads, seed)


def _text(value: str | float | bool) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
