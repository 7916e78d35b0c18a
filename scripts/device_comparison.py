"""Inference and training on one device, against PyTorch on the same. `compare.py --device` runs these."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from programs import ROOT

# A small net and a large one, each with the side of its board.
NETS = [("4x48", 9), ("10x128", 19)]
BATCH = 256
# PyTorch's layout and flags under each setting that is worth a try.
SETTINGS = {
    "single, channels first": ["contiguous"],
    "single, channels last": ["channels_last"],
    "half, channels last": ["channels_last", "--half"],
    "half, channels last, compiled": ["channels_last", "--half", "--compile"],
}

Rate = Callable[[], float]


@dataclass
class DeviceBench:
    device: str
    """Kosumi's `--device`. Unless it is `cpu`, PyTorch uses the GPU that it finds."""
    threads: int
    seconds: float
    kosumi: Callable[..., float]
    """Runs `kosumi bench` with these words, and returns the rate."""

    def comparisons(self) -> Iterator[tuple[str, Rate, dict[str, Rate]]]:
        """Each comparison's name, Kosumi's rate, and PyTorch's under each of its settings."""
        device = ["--device", self.device, "--device-batch", BATCH, "--set", f"train.batch={BATCH}"]
        for work, kind, torch_flags in [("inference", "infer", ["--infer"]), ("training", "train", [])]:
            for net, side in NETS:
                ours = partial(self.kosumi, kind, "--model", f"random:{net}", "--size", side, *device)
                theirs: dict[str, Rate] = {
                    f"PyTorch, {name}": partial(self.torch, net, side, [*setting, *torch_flags])
                    for name, setting in self.settings().items()
                }
                yield f"{work}, {net}, {side}x{side}, {self.device}", ours, theirs

    def settings(self) -> dict[str, list[str]]:
        """Most CPUs have no arithmetic in half precision, and would take hours over it."""
        return {name: flags for name, flags in SETTINGS.items() if self.device != "cpu" or "--half" not in flags}

    def torch(self, net: str, side: int, flags: Sequence[str]) -> float:
        """PyTorch's rate, or 0 if it was to compile and cannot, as happens on many systems."""
        words = [*net.split("x"), side, self.threads, self.seconds, *flags, "--batch", BATCH]
        if self.device != "cpu":
            words.append("--gpu")
        command = [sys.executable, ROOT / "scripts/torch_trunk.py", *words]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode == 0:
            return float(done.stdout)
        if "--compile" not in flags:
            sys.exit(f"error: PyTorch failed in {sys.executable}:\n{done.stderr}")
        print(f"warning: torch.compile failed, and is left out:\n{done.stderr}", file=sys.stderr)
        return 0
