"""Teaches a small PyTorch net 7x7 Go by self-play. Kosumi plays the games, and this file does the learning.

Usage: python selfplay.py [--minutes 10] [--goal 0.9]

It stops once the policy, with no search, wins the goal's share of games against random play and against the
net that it began as. Kosumi tells every net when to pass, so even an untrained one often beats random play.
"""

import argparse
import copy
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

import kosumi

SIDE = 7
CHANNELS = 32
BLOCKS = 3
GAMES_PER_GENERATION = 192
VISITS = 12
WINDOW_GENERATIONS = 4
BATCH = 128
REUSE = 3  # Training sees each row about this many times.
TEST_GAMES = 200
SCORE_UNIT = 10  # The score head counts in this many points.


def convolution(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, CHANNELS, 3, padding=1, bias=False), nn.BatchNorm2d(CHANNELS), nn.ReLU())


class SmallNet(nn.Module):  # type: ignore[misc]  # mypy is not given PyTorch's types.
    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(22)
        self.globals = nn.Linear(19, CHANNELS)
        self.blocks = nn.ModuleList(nn.Sequential(convolution(CHANNELS), convolution(CHANNELS)) for _ in range(BLOCKS))
        self.at_points = nn.Conv2d(CHANNELS, 2, 1)
        self.of_board = nn.Sequential(nn.Linear(CHANNELS, CHANNELS), nn.ReLU(), nn.Linear(CHANNELS, 5))

    def forward(self, planes: Tensor, globals: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The policy's logits, the value's logits, the score and the ownership."""
        stream = self.stem(planes) + self.globals(globals)[:, :, None, None]
        for block in self.blocks:
            stream = stream + block(stream)
        points, ownership = self.at_points(stream).flatten(2).unbind(1)
        passing, value, score = self.of_board(stream.mean((2, 3))).split([1, 3, 1], 1)
        return torch.cat([points, passing], 1), value, SCORE_UNIT * score[:, 0], ownership.tanh()


def loss(net: SmallNet, arrays: kosumi.TrainingBatch) -> Tensor:
    batch = {name: torch.from_numpy(array) for name, array in arrays._asdict().items()}
    policy, value, score, ownership = net(batch["planes"], batch["globals"])
    score_loss = functional.huber_loss(score / SCORE_UNIT, batch["score"] / SCORE_UNIT, reduction="none")
    losses = (
        batch["has_policy"] * functional.cross_entropy(policy, batch["policy"], reduction="none")
        + batch["has_value"] * functional.cross_entropy(value, batch["value"], reduction="none")
        + batch["has_score"] * score_loss / 4
        + batch["has_ownership"] * (ownership - batch["ownership"]).square().mean(1)
    )
    return losses.mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--goal", type=float, default=0.9)
    arguments = parser.parse_args()

    net = SmallNet()
    opponents: dict[str, str | kosumi.Net] = {"random": "random", "its first self": kosumi.Net(copy.deepcopy(net))}
    optimiser = torch.optim.AdamW(net.parameters(), lr=3e-3)
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as games:
        folders = []
        for generation in count():
            wins = {
                name: kosumi.match(net, other, TEST_GAMES, size=SIDE, visits=1).wins
                for name, other in opponents.items()
            }
            minutes = (time.monotonic() - began) / 60
            scores = ", ".join(f"{won} of {TEST_GAMES} against {name}" for name, won in wins.items())
            print(f"generation {generation}, {minutes:.1f} minutes: {scores}")
            if min(wins.values()) >= arguments.goal * TEST_GAMES:
                return
            if minutes >= arguments.minutes:
                sys.exit("The time is up.")

            folders.append(Path(games, str(generation)))
            made = kosumi.selfplay(net, folders[-1], GAMES_PER_GENERATION, size=SIDE, visits=VISITS)
            window = kosumi.Rows(folders[-WINDOW_GENERATIONS:])
            for batch in islice(window.batches(BATCH, epochs=None), REUSE * made.rows // BATCH):
                optimiser.zero_grad()
                loss(net, batch).backward()
                optimiser.step()


if __name__ == "__main__":
    main()
