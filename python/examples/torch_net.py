"""Kosumi's architecture as a PyTorch module, which loads and saves Kosumi's weights files.

    kosumi.load("builtin:9x9").save("start.safetensors")    # or "random:4x48+mish", a run, or a net of KataGo's
    net = KosumiNet.load("start.safetensors")
    ...                                                     # train it
    net.save("mine.safetensors", teachers=["my games"])
    kosumi.match("mine.safetensors", "builtin")

It needs PyTorch and safetensors. The file's header describes the net, and `docs/network.md` the layers.
"""

import json
import math
import os
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

HEADER_KEY = "kosumi"
FORMAT_VERSION = 1
HALF_PRECISION_VERSION = 2
ACTIVATIONS = {"relu": functional.relu, "mish": functional.mish}
# These are the places of the score and of the lead among the value head's scores, and among its multipliers.
SCORE, LEAD = 0, 2
SCORE_MULTIPLIER, LEAD_MULTIPLIER = 1, 3


class Outputs(NamedTuple):
    """As `kosumi.Outputs`."""

    policy: Tensor
    value: Tensor
    score: Tensor
    ownership: Tensor
    lead: Tensor


class KosumiNet(nn.Module):  # type: ignore[misc]  # mypy is not given PyTorch's types.
    """The parameters have the names that they have in the file, with `/` for each dot.

    The outputs that it leaves out keep their weights: the auxiliary heads, the spread of the score, the
    errors and the optimistic policy. Long training puts those out of step with the trunk, so `save` drops the
    last two, which a search would otherwise trust.
    """

    def __init__(self, header: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        super().__init__()
        self.header = header
        self.architecture = header["architecture"]
        self.activate = ACTIVATIONS[self.architecture["activation"]]
        self.weights = nn.ParameterDict({name.replace(".", "/"): tensor for name, tensor in tensors.items()})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get(HEADER_KEY, "{}"))
            if header.get("format_version") not in (FORMAT_VERSION, HALF_PRECISION_VERSION):
                raise ValueError(f"{path}: it is not a file of Kosumi's weights in a format that this example knows")
            header["format_version"] = FORMAT_VERSION
            # A checkpoint also has its optimiser attached.
            header.pop("attached", None)
            stored = file.keys()
            names = [name for name in stored if not name.startswith("attached.")]
            return cls(header, {name: _to_torch_layout(file.get_tensor(name).float()) for name in names})

    def save(self, path: str | os.PathLike[str], teachers: Iterable[str] = ("a PyTorch trainer",)) -> None:
        """The `teachers` say what it has learned from here, so that it does not pass for self-taught."""
        tensors = {name.replace("/", "."): _to_file_layout(tensor) for name, tensor in self.weights.items()}
        header = json.loads(json.dumps(self.header))
        _drop_search_outputs(header["architecture"], tensors)
        header["crc32"] = None
        trained_on = header.setdefault("trained_on", {})
        trained_on["teachers"] = sorted({*trained_on.get("teachers", []), *teachers})
        save_file(
            {name: tensor.contiguous() for name, tensor in tensors.items()}, path, {HEADER_KEY: json.dumps(header)}
        )

    def forward(self, planes: Tensor, globals: Tensor) -> Outputs:
        stream = self.convolve("stem/conv", planes) + _at_every_point(globals @ self.weights["stem/globals"])
        tip = self.normed("tip", self.blocks("blocks", self.architecture["blocks"], stream))
        return Outputs(self.policy_head(tip), *self.value_head(tip))

    def blocks(self, prefix: str, blocks: list[dict[str, Any]], stream: Tensor) -> Tensor:
        for index, block in enumerate(blocks):
            name = f"{prefix}/{index}"
            normed = self.normed(f"{name}/first_norm", stream)
            inside = self.convolve(f"{name}/first", normed)
            if block["kind"] == "pooling":
                inside = inside + self.bias(name, self.pooled(name, normed))
            elif block["kind"] == "nested":
                inside = self.blocks(f"{name}/inner", block["blocks"], inside)
            stream = stream + self.convolve(f"{name}/second", self.normed(f"{name}/second_norm", inside))
        return stream

    def policy_head(self, tip: Tensor) -> Tensor:
        pooled = self.pooled("policy", tip)
        features = self.normed("policy/norm", self.convolve("policy/conv", tip) + self.bias("policy", pooled))
        points = self.convolve("policy/points", features)[:, 0].flatten(1)
        if self.architecture["policy"]["deep_pass"]:
            pooled = self.activate(self.dense("policy/pass_hidden", pooled))
        return torch.cat([points, pooled @ self.weights["policy/pass"][:, :1]], 1)

    def value_head(self, tip: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The value, the score, the ownership and the lead."""
        features = self.normed("value/norm", self.convolve("value/conv", tip))
        means = features.mean((2, 3))
        linear = _size_factor(tip)
        pooled = torch.cat([means, means * linear, means * (linear**2 - 0.1)], 1)
        hidden = self.activate(self.dense("value/hidden", pooled))
        scores = self.dense("value/scores", hidden)
        multipliers = self.architecture["value"]["multipliers"]
        return (
            self.dense("value/outcome", hidden),
            scores[:, [SCORE]] * multipliers[SCORE_MULTIPLIER],
            self.convolve("value/ownership", features).flatten(1).tanh(),
            scores[:, [LEAD]] * multipliers[LEAD_MULTIPLIER],
        )

    def pooled(self, name: str, maps: Tensor) -> Tensor:
        """Three values for each channel of a pooling convolution."""
        features = self.normed(f"{name}/pooling/norm", self.convolve(f"{name}/pooling/conv", maps))
        means = features.mean((2, 3))
        return torch.cat([means, means * _size_factor(maps), features.amax((2, 3))], 1)

    def bias(self, name: str, pooled: Tensor) -> Tensor:
        return _at_every_point(pooled @ self.weights[f"{name}/pooling/to_bias"])

    def convolve(self, name: str, maps: Tensor) -> Tensor:
        return functional.conv2d(maps, self.weights[name], padding="same")

    def normed(self, name: str, maps: Tensor) -> Tensor:
        scale, shift = self.weights[f"{name}/scale"], self.weights[f"{name}/shift"]
        return self.activate(maps * _at_every_point(scale) + _at_every_point(shift))

    def dense(self, name: str, rows: Tensor) -> Tensor:
        return rows @ self.weights[f"{name}/weights"] + self.weights[f"{name}/bias"]


def _size_factor(maps: Tensor) -> float:
    """How far the board's side is from the middle of the usual sides."""
    return (math.sqrt(maps.shape[2] * maps.shape[3]) - 14) / 10


def _at_every_point(channels: Tensor) -> Tensor:
    return channels[..., None, None]


def _to_torch_layout(tensor: Tensor) -> Tensor:
    """A file's convolutions are `[ky, kx, in, out]`, and PyTorch's `[out, in, ky, kx]`."""
    return tensor.permute(3, 2, 0, 1).contiguous() if tensor.ndim == 4 else tensor


def _to_file_layout(tensor: Tensor) -> Tensor:
    return (tensor.permute(2, 3, 1, 0) if tensor.ndim == 4 else tensor).detach().float().cpu()


def _drop_search_outputs(architecture: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    """Takes the optimistic policy and the two errors out of a file's `architecture` and `tensors`."""
    architecture["policy"]["outputs"] = 1
    architecture["value"]["errors"] = None
    kept = {"policy.points": 1, "policy.pass": 1, "value.scores.weights": 4, "value.scores.bias": 4}
    for name, outputs in kept.items():
        tensors[name] = tensors[name][..., :outputs]
