"""Runs each trial in a fork of a process that has done the imports and nothing else."""

import atexit
import contextlib
import fcntl
import gc
import importlib
import mmap
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

# This allocator, which pyarrow brings, starts its thread again after a fork.
_HARMLESS_THREADS = {"jemalloc_bg_thd\n"}
_NOTE_BYTES = 1 << 20


def can_fork() -> bool:
    """A fork has none of its parent's threads, without which CUDA, JAX and OpenMP hang."""
    if sys.platform != "linux":
        return False
    others = [task for task in os.listdir("/proc/self/task") if int(task) != os.getpid()]
    with contextlib.suppress(OSError):
        names = (Path("/proc/self/task", task, "comm").read_text() for task in others)
        return all(name in _HARMLESS_THREADS for name in names)
    return False


class Forks:
    """Make one after each import, and only if `can_fork`.

    After a fork, each page that either process touches is copied, and that is most of what a short
    trial costs. So all that can be found out once is found out here.
    """

    def __init__(self) -> None:
        self._places = _places_in_files()
        # A fork writes a line here when it has finished. Unlike a pipe, this never makes it wait.
        self._note = mmap.mmap(-1, _NOTE_BYTES)
        # Without this, the collector would touch every page of the imports.
        gc.freeze()

    def run(self, work: Callable[[], bool]) -> list[str]:
        """Runs `work` in a fork, and returns the installed modules that it imported.

        If it does not return True, this process ends as the fork did.
        """
        self._note[0] = 0
        child = os.fork()
        if child == 0:
            _be_the_fork(work, self._note)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        # What the trial started, such as a data loader's workers, ends with it.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
        if not self._note[0]:
            sys.exit(status if status >= 0 else 128 - status)
        for file, place in self._places.items():
            os.lseek(file, place, os.SEEK_SET)
        return self._note[: self._note.find(b"\n", 0)].decode().split()


def preload(names: list[str]) -> None:
    """Imports what an earlier trial did. PyTorch alone leaves a second's worth until it is used."""
    for name in names:
        with contextlib.suppress(Exception, SystemExit):
            importlib.import_module(name)


def _be_the_fork(work: Callable[[], bool], note: mmap.mmap) -> None:
    status, count = 1, len(sys.modules)
    try:
        os.setpgid(0, 0)
        # Those of the parent would remove what later trials need.
        atexit._clear()
        if work():
            new = list(sys.modules.items())[count:] if len(sys.modules) > count else []
            names = [name for name, module in new if _is_installed(name, module)]
            note.write(" ".join(names).encode()[: _NOTE_BYTES - 1] + b"\n")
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
