"""These tests use the installed package and its binary. Each runs in an empty folder."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("agg")

TOKEN = "a-token-for-tests-of-a-fitting-length"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    for variable in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / ".own"))
    for variable in ("STORE", "COORDINATOR", "TOKEN"):
        monkeypatch.delenv(f"LATENTSWEEP_{variable}", raising=False)


def write(files):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


@contextlib.contextmanager
def start(*arguments: str) -> Iterator[subprocess.Popen[str]]:
    """A command of the binary that runs until the block ends."""
    path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    with subprocess.Popen(
        [sys.executable, "-m", "latentsweep", *arguments],
        env=os.environ | {"LATENTSWEEP_TOKEN": TOKEN, "PATH": path},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def server() -> Iterator[str]:
    """The URL of a coordinator on loopback, whose token is `TOKEN`."""
    with start("coordinator", "--listen=127.0.0.1:0", "--store=cluster.db", "--lease=3") as process:
        assert process.stderr
        yield next(line for line in process.stderr if "listening on" in line).split()[-1]


@pytest.fixture
def coordinator(server: str) -> Iterator[str]:
    """The same with one worker."""
    with start("worker", f"--coordinator={server}", "--threads=1", "--allow-commands"):
        yield server
