"""Runs each trial in a fork of a process that has done the imports and nothing else."""

import atexit
import contextlib
import fcntl
import gc
import importlib
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import IO

# This allocator, which pyarrow brings, starts its thread again after a fork.
_HARMLESS_THREADS = {"jemalloc_bg_thd\n"}


def can_fork() -> bool:
    """A fork has none of its parent's threads, without which CUDA, JAX and OpenMP hang."""
    if sys.platform != "linux":
        return False
    others = [task for task in os.listdir("/proc/self/task") if int(task) != os.getpid()]
    with contextlib.suppress(OSError):
        names = (Path("/proc/self/task", task, "comm").read_text() for task in others)
        return all(name in _HARMLESS_THREADS for name in names)
    return False


def in_fork(work: Callable[[], bool]) -> list[str]:
    """Runs `work`, and returns the installed modules that it imported.

    If it does not return True, this process ends as the fork did.
    """
    # Without this, the collector would touch, and so copy, every page of the imports.
    gc.freeze()
    places = _places_in_files()
    note = _note().fileno()
    os.ftruncate(note, 0)
    child = os.fork()
    if child == 0:
        _be_the_fork(work, note)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    # What the trial started, such as a data loader's workers, ends with it.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    names = os.pread(note, os.fstat(note).st_size, 0).decode().split()
    if not names:
        sys.exit(status if status >= 0 else 128 - status)
    for file, place in places.items():
        os.lseek(file, place, os.SEEK_SET)
    return names[1:]


def preload(names: list[str]) -> None:
    """Imports what an earlier trial did. PyTorch alone leaves a second's worth until it is used."""
    for name in names:
        with contextlib.suppress(Exception, SystemExit):
            importlib.import_module(name)


@cache
def _note() -> IO[bytes]:
    """Where a fork says that it has finished. Unlike a pipe, a file never makes its writer wait."""
    return tempfile.TemporaryFile()


def _be_the_fork(work: Callable[[], bool], note: int) -> None:
    status, count = 1, len(sys.modules)
    try:
        os.setpgid(0, 0)
        # Those of the parent would remove what later trials need.
        atexit._clear()
        if work():
            new = list(sys.modules.items())[count:]
            names = [name for name, module in new if _is_installed(name, module)]
            os.pwrite(note, " ".join(["finished", *names]).encode(), 0)
            status = 0
    except SystemExit as exit:
        status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
    finally:
        with contextlib.suppress(BaseException):
            atexit._run_exitfuncs()
            sys.stdout.flush()
        os._exit(status)


def _is_installed(name: str, module: object) -> bool:
    """The user's own modules run again in each trial, since they may draw numbers as they load."""
    file = getattr(module, "__dict__", {}).get("__file__")
    package = name.partition(".")[0]
    is_known = package in sys.stdlib_module_names or package == "latentsweep"
    return isinstance(file, str) and (is_known or "-packages/" in file) and "__main__" not in name


def _places_in_files() -> dict[int, int]:
    """A fork shares these with its parent, so what one trial read would be gone for the next."""
    places = {}
    for file in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            if fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
                places[file] = os.lseek(file, 0, os.SEEK_CUR)
    return places
