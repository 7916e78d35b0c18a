import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import REPOSITORY, played
from selfplay import SmallNet
from torch_net import KosumiNet

import kosumi

KATAGO_NET = Path(os.environ.get("KOSUMI_PEERS", REPOSITORY / ".peers"), "nets/b6c96.bin.gz")


def assert_same_outputs(first, second):
    for game in [played("E5", "C3", "D3"), played("D4", size=(7, 13), rules="japanese")]:
        for own, other in zip(first.evaluate(game), second.evaluate(game)):
            np.testing.assert_allclose(own, other, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("model", ["builtin:9x9", "random:3x32+mish", "random:3x64+nested", KATAGO_NET])
def test_weights_go_to_pytorch_and_back(model, tmp_path):
    net = kosumi.load(model, seed=1)
    net.save(tmp_path / "start.safetensors")
    module = KosumiNet.load(tmp_path / "start.safetensors")
    assert_same_outputs(kosumi.Net(module), net)

    batch = kosumi.Batch(4)
    outputs = module(torch.from_numpy(batch.planes), torch.from_numpy(batch.globals))
    (outputs.policy[:, 40].sum() + outputs.value[:, 0].sum()).backward()
    torch.optim.SGD(module.parameters(), lr=1e-4).step()
    module.save(tmp_path / "trained.safetensors")
    trained = kosumi.load(tmp_path / "trained.safetensors")
    assert_same_outputs(kosumi.Net(module), trained)
    assert trained.evaluate(kosumi.Game()).policy[0, 40] < net.evaluate(kosumi.Game()).policy[0, 40]
    assert kosumi.match(trained, "random", 2, visits=2).games == 2


def test_a_module_plays_out_of_training_mode_and_is_left_as_it_was():
    net = SmallNet().double()
    net.blocks[0].eval()
    modes = [layer.training for layer in net.modules()]
    statistics = net.stem[1].running_mean.clone()
    kosumi.search(net, kosumi.Game(7), visits=10)
    assert [layer.training for layer in net.modules()] == modes
    assert torch.equal(net.stem[1].running_mean, statistics)


def test_the_example_learns_to_beat_random_play():
    example = [sys.executable, REPOSITORY / "python/examples/selfplay.py"]
    done = subprocess.run(example, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "generation 1," in done.stdout, done.stdout + done.stderr
