"""`run` and `results`, with the built-in trainers."""

import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import TOKEN

import latentsweep

SMALL = {"delta": 0.05, "width": 64, "lr": 0.05, "test_size": 256}


def test_frames_have_the_binarys_rows():
    campaign = latentsweep.run(name="small", d=[30, 60], seeds=3, **SMALL)
    printed = subprocess.check_output(
        [sys.executable, "-m", "latentsweep", "results", "small", "--trials", "--format=csv"]
    )
    Path("rows.csv").write_bytes(printed)
    rows = pd.read_csv("rows.csv")

    pd.testing.assert_frame_equal(campaign.trials[rows.columns], rows)
    assert list(campaign.cells["mean"]) == pytest.approx(list(rows.groupby("d")["samples"].mean()))
    assert set(campaign.curves["seed"]) == {0, 1, 2}
    pd.testing.assert_frame_equal(latentsweep.results("small").cells, campaign.cells)


def test_frames_of_different_campaigns_line_up():
    plain = latentsweep.run(d=30, seeds=1, **SMALL)
    varied = latentsweep.run(d=30, seeds=1, batch=[16, 32], **SMALL)
    both = pd.concat([plain.cells, varied.cells])
    assert list(plain.cells.columns) == list(varied.cells.columns)
    assert list(both["batch"]) == [64, 16, 32]
    assert list(both["trainer"]) == ["sgd"] * 3
    assert len(plain.trials) == 1, "the second campaign has a name of its own"


def test_axes_may_be_any_ordered_collection():
    campaign = latentsweep.run(
        d=np.array([30, 45]), batch=range(16, 33, 16), seed=(np.int64(4),), precision=None, **SMALL
    )
    rows = campaign.trials[["d", "batch", "seed"]].to_numpy().tolist()
    assert rows == [[30, 16, 4], [30, 32, 4], [45, 16, 4], [45, 32, 4]]
    with pytest.raises(latentsweep.InputError, match="a list or a dict"):
        latentsweep.run(d={30, 45})


def test_settings_override_a_file(capsys):
    Path("my file.toml").write_text("d = [30, 45]\nseeds = 1\n")
    latentsweep.run(Path("my file.toml"), **SMALL)
    campaign = latentsweep.run("my file.toml", d={"from": 30, "to": 60, "step": 15}, **SMALL)
    assert campaign.name == "my file"
    assert list(campaign.cells["d"]) == [30, 45, 60]
    assert "1 computed, 2 reused" in capsys.readouterr().err


def test_a_campaign_answers_for_its_own_submission_whoever_submits_its_name_later():
    first = latentsweep.run(name="twice", d=[30, 45], seeds=2, **SMALL)
    settings = [f"{key}={value}" for key, value in SMALL.items()]
    other = [sys.executable, "-m", "latentsweep", "run", "name=twice", "d=60", "seeds=1", *settings]
    subprocess.run(other, check=True)
    assert set(first.trials["d"]) == {30, 45} and len(first.fit("d")) == 1
    assert list(latentsweep.results("twice").cells["d"]) == [60]
    assert list(latentsweep.results("twice@1").cells["d"]) == [30, 45]
    assert "twice@1" in repr(first) and "<table" in first._repr_html_()


def test_a_time_limit_returns_what_is_finished():
    endless = {"threshold": [0.05, 1e-9], "max_samples": 1e12}
    campaign = latentsweep.run(d=30, seeds=1, max_time=4, **endless, **SMALL)
    assert list(campaign.trials["status"])[1] == "pending"


def test_a_campaign_remembers_its_store(tmp_path, monkeypatch):
    campaign = latentsweep.run(d=30, seeds=2, store="other.db", **SMALL)
    monkeypatch.chdir(tmp_path.parent)
    monkeypatch.setenv("LATENTSWEEP_STORE", "elsewhere.db")
    assert len(campaign.trials) == 2


def test_errors_have_the_binarys_messages():
    with pytest.raises(latentsweep.InputError, match=r"(?s)widht.*width"):
        latentsweep.run(widht=64)
    with pytest.raises(latentsweep.InputError, match="--no-such-flag"):
        latentsweep.run(d=30, flags=["--no-such-flag"])
    with pytest.raises(latentsweep.InputError, match=r"latentsweep\.db"):
        latentsweep.results("absent")
    with pytest.raises(latentsweep.UnfinishedError, match="memory"):
        latentsweep.run(d=10_000, seeds=1, flags=["--memory=1MB"])


def test_quiet_shows_only_warnings(capsys):
    latentsweep.run(d=6, seeds=1, max_samples=64, quiet=True)
    shown = capsys.readouterr().err
    assert "below the Bayes loss" in shown and "computed" not in shown


def test_a_coordinator_gives_the_same_frames(coordinator):
    settings = {"name": "shared", "d": [30, 45], "seeds": 2, **SMALL}
    remote = latentsweep.run(coordinator=coordinator, token=TOKEN, **settings)
    pd.testing.assert_frame_equal(remote.trials, latentsweep.run(**settings).trials)
    with pytest.raises(latentsweep.UnfinishedError, match="token"):
        latentsweep.results("shared", coordinator=coordinator)


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["python alone", "whole group"])
def test_an_interrupt_stops_a_run_that_shows_its_progress_and_a_second_run_resumes(send):
    # The second cell cannot reach its threshold, so the first run cannot end by itself.
    settings = {"name": "long", "d": 30, "threshold": [0.05, 1e-9], "seeds": 1, **SMALL}
    script = f"import latentsweep; latentsweep.run(threads=2, max_samples=1e12, **{settings})"
    screen, terminal = pty.openpty()
    with subprocess.Popen([sys.executable, "-c", script], stderr=terminal, process_group=0) as run:
        os.close(terminal)
        shown = b""
        while b"1/2" not in shown:
            shown += os.read(screen, 4096)
        send(run.pid, signal.SIGINT)
        while b"KeyboardInterrupt" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)

    assert b"interrupted, and the same command resumes; 1 computed" in shown
    assert list(latentsweep.results("long").trials["status"]) == ["reached", "pending"]
    resumed = latentsweep.run(max_samples=100_000, **settings)
    assert list(resumed.trials["status"]) == ["reached", "exhausted"]


def test_importing_needs_only_the_standard_library():
    script = "import sys, latentsweep; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"numpy", "pandas", "pyarrow", "matplotlib"}.isdisjoint(modules)
