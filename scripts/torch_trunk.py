"""Prints the samples a second at which PyTorch trains a bare trunk: no heads, no loading, plain SGD.

Usage: torch_trunk.py BLOCKS CHANNELS SIDE THREADS SECONDS channels_last|contiguous
"""

import sys
import time

import torch
from torch import nn

BATCH = 128
INPUT_PLANES = 22


def samples_per_second(blocks: int, channels: int, side: int, seconds: float, layout: str) -> float:
    memory = torch.channels_last if layout == "channels_last" else torch.contiguous_format
    widths = [INPUT_PLANES] + [channels] * (2 * blocks)
    layers = [nn.Conv2d(inputs, channels, 3, padding=1).to(memory_format=memory) for inputs in widths]
    optimiser = torch.optim.SGD([weights for layer in layers for weights in layer.parameters()], lr=1e-4)
    planes = torch.rand(BATCH, INPUT_PLANES, side, side).contiguous(memory_format=memory)

    def step() -> None:
        stream = layers[0](planes)
        for first, second in zip(layers[1::2], layers[2::2]):
            stream = stream + second(torch.relu_(first(torch.relu(stream))))
        optimiser.zero_grad()
        stream.mean().backward()
        optimiser.step()

    step()
    steps, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        step()
        steps += 1
    return steps * BATCH / (time.perf_counter() - began)


if __name__ == "__main__":
    blocks, channels, side, threads = map(int, sys.argv[1:5])
    torch.set_num_threads(threads)
    print(samples_per_second(blocks, channels, side, float(sys.argv[5]), sys.argv[6]))
