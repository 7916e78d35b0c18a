"""Where Kosumi and its peers are, and how to talk to one over GTP."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parent.parent
PEERS = Path(os.environ.get("KOSUMI_PEERS", ROOT / ".peers"))
KOSUMI = ROOT / "target/release/kosumi"
KATAGO = PEERS / "bin/katago"


class Engine:
    """A GTP program."""

    def __init__(self, command: Sequence[object]) -> None:
        pipe, words = subprocess.PIPE, list(map(str, command))
        self.process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate("quit\n")

    def ask(self, command: str) -> str:
        assert self.process.stdin and self.process.stdout
        print(command, file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        while self.process.stdout.readline().strip():
            pass
        if not reply.startswith("="):
            raise RuntimeError(f"{self.process.args!r} answered `{command}` with {reply!r}")
        return reply[1:].strip()
