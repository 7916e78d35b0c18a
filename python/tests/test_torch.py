import os
import sys
from pathlib import Path

import numpy as np
import pytest
import selfplay
import torch
from conftest import REPOSITORY, played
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
    net = selfplay.SmallNet().double()
    net.blocks[0].eval()
    modes = [layer.training for layer in net.modules()]
    statistics = net.stem[1].running_mean.clone()
    kosumi.search(net, kosumi.Game(7), visits=10)
    assert [layer.training for layer in net.modules()] == modes
    assert torch.equal(net.stem[1].running_mean, statistics)


def test_the_example_learns_on_a_smaller_board(monkeypatch, capsys):
    for name, value in {"SIDE": 5, "BLOCKS": 1, "VISITS": 8, "BATCH": 32, "TEST_GAMES": 100}.items():
        monkeypatch.setattr(selfplay, name, value)
    monkeypatch.setattr(sys, "argv", ["selfplay.py", "--minutes", "4", "--goal", "0.8"])
    selfplay.main()
    assert "generation 1," in capsys.readouterr().out
