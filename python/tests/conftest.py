"""These tests use the installed package and its binary. Each runs in an empty folder."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    for variable in ("STORE", "COORDINATOR", "TOKEN"):
        monkeypatch.delenv(f"LATENTSWEEP_{variable}", raising=False)


@pytest.fixture
def coordinator() -> Iterator[str]:
    """The URL of a coordinator on loopback with one worker, whose token is `a-token-for-tests`."""

    def start(*arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [sys.executable, "-m", "latentsweep", *arguments],
            env=os.environ | {"LATENTSWEEP_TOKEN": "a-token-for-tests"},
            stderr=subprocess.PIPE,
            text=True,
        )

    with start("coordinator", "--listen=127.0.0.1:0", "--store=cluster.db") as server:
        assert server.stderr
        url = next(line for line in server.stderr if "listening on" in line).split()[-1]
        with start("worker", f"--coordinator={url}", "--threads=1", "--allow-commands") as worker:
            yield url
            worker.terminate()
        server.terminate()
