"""Reads the engine's own samples from the binary's hidden `samples` command."""

import json
import subprocess
from collections.abc import Generator, Mapping

import numpy
from numpy.typing import NDArray

from ._binary import exception_for, find_binary
from ._settings import as_arguments

Batch = tuple[NDArray[numpy.float32], NDArray[numpy.float32]]

# The binary draws this far ahead of the trainer, so the two seldom wait for each other.
_PIPE_BYTES = 1 << 20


def stream(seed: int, settings: Mapping[str, object], flag: str) -> Generator[Batch, None, None]:
    """Yields batches until the binary has no more. Closing the generator ends the binary."""
    with subprocess.Popen(
        [find_binary(), "samples", flag, "--", *as_arguments({**settings, "seed": seed})],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        pipesize=_PIPE_BYTES,
    ) as process:
        assert process.stdout and process.stderr
        try:
            if header := process.stdout.readline():
                rows, d = json.loads(header)
                while True:
                    # Each batch has its own memory, since the trainer may keep it.
                    values = numpy.empty(rows * (d + 1), numpy.float32)
                    if process.stdout.readinto(values) < values.nbytes:  # type: ignore[attr-defined]
                        break
                    yield values[: rows * d].reshape(rows, d), values[rows * d :]
            message = process.stderr.read().decode(errors="replace")
            if process.wait() != 0:
                raise exception_for(process.returncode, message)
        finally:
            process.kill()
