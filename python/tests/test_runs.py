import pandas
import pytest

import kosumi

TINY = {"net.size": "1x16", "run.rows_per_generation": 200, "selfplay.visits": 2, "gate.mode": "off"}


def test_a_run_starts_resumes_forks_and_is_read(tmp_path):
    heard = []
    run = kosumi.run(tmp_path / "run", generations=2, size=5, settings=TINY, on_generation=heard.append)
    kosumi.run(run, generations=1, settings={"train.batch": 32})
    table = pandas.DataFrame(kosumi.Run(tmp_path / "run").metrics)
    assert table.generation.tolist() == [1, 2, 3] and (table["loss.policy"] > 0).all()
    assert [metrics["rows"] for metrics in heard] == table.rows.tolist()[:2]
    assert run.status["rows"] == table.rows.sum() and run.settings["train"]["batch"] == 32
    assert len(kosumi.Rows(run)) == run.status["rows"]
    assert kosumi.match(run, run.net(0), 2, size=5, visits=1).games == 2
    assert run.write_report().is_file()

    fork = kosumi.run(tmp_path / "fork", fork=run, generations=1)
    assert fork.status["generation"] == 4 and run.status["generation"] == 3


def test_an_exception_in_the_listener_stops_a_run_that_can_go_on(tmp_path):
    def stop(metrics):
        raise LookupError(metrics["generation"])

    with pytest.raises(LookupError, match="1"):
        kosumi.run(tmp_path, "smoke", generations=1000, size=5, settings=TINY, on_generation=stop)
    stopped_at = kosumi.Run(tmp_path).status["generation"]
    assert kosumi.run(tmp_path, generations=1).status["generation"] == stopped_at + 1 < 1000


def test_a_setting_may_be_a_schedule(tmp_path):
    run = kosumi.run(tmp_path, generations=1, size=5, settings=TINY | {"train.batch": {0: 16, 1000: 32}})
    assert run.settings["train"]["batch"] == {"0": 16, "1000": 32}


def test_a_mistake_is_named_before_anything_is_written(tmp_path):
    for keywords, words in [
        ({"settings": {"train.bach": 3}}, "train.batch"),
        ({"settings": {"train.rate": float("nan")}}, "train.rate"),
        ({"presets": "10x10"}, "neither a preset"),
        ({"minutes": -1}, "minutes is -1"),
        ({"size": 40}, "size"),
    ]:
        with pytest.raises(ValueError, match=words):
            kosumi.run(tmp_path / "run", **keywords)
    assert not list(tmp_path.iterdir())
    with pytest.raises(kosumi.FileError):
        kosumi.Run(tmp_path)
