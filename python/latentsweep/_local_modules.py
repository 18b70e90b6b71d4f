"""Finds modules of the user's own that a campaign's `files` leave out.

A trainer runs in a copy of its `files`. It can still import other code, through PYTHONPATH or an
editable install. Such code is in no key, so an edit to it would go unnoticed.
"""

import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType


def explain_missing_modules() -> None:
    """Adds a hint to the traceback of a trainer that dies of a failed import."""
    print_traceback = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, ModuleNotFoundError):
            error.add_note(
                "A trainer runs in a copy of its campaign's files. If this module is your own, "
                "add it to `files` under [command]."
            )
        print_traceback(kind, error, trace)

    sys.excepthook = hook


class LocalModules:
    """Watches what gets imported. Create it in the folder that holds the copy of `files`."""

    def __init__(self) -> None:
        installed = [sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib")]
        installed += [*site.getsitepackages(), site.getusersitepackages()]
        folders = [os.getcwd(), os.path.dirname(__file__), *installed]
        self._expected = tuple(os.path.join(os.path.realpath(folder), "") for folder in folders)
        self._seen: set[str] = set()
        self._module_count = 0

    def new_warnings(self) -> Iterator[str]:
        """A warning for each such module or package that was imported since the last call."""
        if len(sys.modules) == self._module_count:
            return
        self._module_count = len(sys.modules)
        for name, module in list(sys.modules.items()):
            package = name.partition(".")[0]
            # Some modules make up any attribute that is asked for, so look in their dict.
            file = getattr(module, "__dict__", {}).get("__file__")
            if package in self._seen or not isinstance(file, str):
                continue
            self._seen.add(package)
            if self._is_left_out(Path(file)):
                yield (
                    f"the trainer uses {file}, which is not among the campaign's `files`, so "
                    "trials will not be computed again when it changes, and other machines may "
                    "lack it"
                )

    def _is_left_out(self, file: Path) -> bool:
        # Module systems on clusters put installed packages on PYTHONPATH.
        is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
        return not is_installed and not os.path.realpath(file).startswith(self._expected)
