"""The `kosumi` command."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's handler would only note a Ctrl-C, for an interpreter that does not run again until the end.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["kosumi", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
