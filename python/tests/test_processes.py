"""What needs a process of its own: the command, GTP, and Ctrl-C."""

import doctest
import json
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from conftest import REPOSITORY

import kosumi

COMMAND = Path(sys.executable).with_name("kosumi")
NET = """
import numpy as np, kosumi
def net(planes, globals):
    print("at work", flush=True)
    return np.zeros((len(planes), planes[0, 0].size + 1)), np.zeros(len(planes))
"""


def python(program, **keywords):
    return subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False, timeout=120, **keywords
    )


def test_the_command_trains_and_plays(tmp_path):
    def command(*words, **keywords):
        return subprocess.run([COMMAND, *words], cwd=tmp_path, capture_output=True, check=False, text=True, **keywords)

    assert json.loads(command("run", "smoke", "--generations", "1", "--json").stdout)["generation"] == 1
    replies = command("gtp", "-model", "runs/001", "--visits", "4", input="boardsize 5\ngenmove b\n").stdout
    assert re.fullmatch(r"= \n\n= ([A-E][1-5]|pass)\n\n", replies)
    assert command("--version").stdout == f"kosumi {kosumi.__version__}\n"
    assert [command(*words).returncode for words in [["status", "none"], ["no-such-command"]]] == [1, 2]


def test_a_callable_is_a_gtp_engine():
    program = NET + "kosumi.gtp(net, visits=8, size=5, name='Mine', no_resign=True)"
    done = python(program, input="name\ngenmove b\nquit\n")
    assert re.fullmatch(r"= Mine\n\n= [A-E][1-5]\n\n= \n\n", done.stdout), done.stderr
    assert "at work" in done.stderr and done.returncode == 0


def test_an_engine_whose_callable_breaks_plays_no_move():
    done = python("import kosumi; kosumi.gtp(lambda planes, globals: 1 / 0)", input="name\ngenmove b\nname\n")
    assert done.stdout == "= Kosumi\n\n" and "ZeroDivisionError" in done.stderr


@pytest.mark.parametrize(
    "work",
    [
        "kosumi.search('builtin', kosumi.Game(), seconds=1000)",
        "kosumi.search(net, [kosumi.Game()] * 100, visits=10**6)",
        "kosumi.match('builtin', 'builtin', seconds=1000)",
        "kosumi.selfplay('builtin', 'games', minutes=100)",
        "kosumi.selfplay(net, 'games', minutes=100)",
        "kosumi.run('run', minutes=100)",
        "kosumi.gtp(net)",
    ],
)
def test_ctrl_c_interrupts_work(work, tmp_path):
    program = f"{NET.replace('print', '# print')}print('ready', flush=True)\n{work}"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    # A shell starts its background jobs with this signal ignored, and their children inherit that.
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + program
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, text=True, **pipes) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            child.wait(60)
        finally:
            child.kill()
        assert child.stderr.read().endswith("KeyboardInterrupt\n")


def test_other_threads_run_during_work(builtin):
    search = threading.Thread(target=kosumi.search, args=(builtin, kosumi.Game()), kwargs={"seconds": 2, "threads": 1})
    search.start()
    turns = 0
    while search.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 20


def test_the_package_shows_a_true_example():
    results = doctest.testmod(kosumi)
    assert results.attempted > 0 and results.failed == 0


def test_the_examples_of_the_manual_run(tmp_path):
    manual = (REPOSITORY / "docs/python.md").read_text()
    blocks = [block for block in re.findall(r"```python\n(.*?)```", manual, re.DOTALL) if "kosumi.gtp(" not in block]
    done = python("\n".join(blocks), cwd=tmp_path)
    assert len(blocks) > 5 and done.returncode == 0, done.stderr
