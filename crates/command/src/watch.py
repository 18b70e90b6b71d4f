"""Tells a worker which of the user's modules and files a Python program touches.

The worker writes this as `sitecustomize.py`, with a call of `install` after it, so that Python
loads it before the program. The program runs in a copy of its stored code. What the copy lacks is
taken from the user's own folder and reported. Such a trial counts for nothing, but by going on it
reveals all that is missing at once.

It runs on any Python from 3.8, and imports little, since every process pays for that.
"""

from __future__ import annotations

import os
import sys
import time
from _thread import get_ident
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

SYSTEM = "/bin /boot /dev /etc /lib /lib64 /nix /proc /run /sbin /sys /usr /var/cache /var/lib"
MACOS = "/Applications /Library /System /opt/homebrew /private/etc"
CACHES = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HF_HOME", "TORCH_HOME", "MPLCONFIGDIR", "CUDA_HOME")
INSTALLED = ("/site-packages/", "/dist-packages/")
# These read source files only to quote them in tracebacks and warnings, or list folders only to
# name the versions of packages.
BYSTANDERS = (
    "/linecache.py",
    "/tokenize.py",
    "<frozen linecache>",
    "/latentsweep/_environment.py",
)
# A program that asks whether one of these exists wants to resume, and a trial must start afresh.
SAVED_STATES = (".ckpt", ".pt", ".pth", ".safetensors")
# A smaller file is copied, so that a trial which writes to it cannot harm the user's.
LINKED_BYTES = 64 << 20

real_stat = os.stat


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def exists(path: str) -> bool:
    return os.access(path, os.F_OK)


def holds_installed_packages(folder: str) -> bool:
    return os.path.isdir(folder) and any(name.endswith(".dist-info") for name in os.listdir(folder))


class Watcher:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.log: str = settings["log"]
        self.root: str = settings["root"]
        self.copy: str = settings["copy"]
        self.home: str = settings["home"]
        # For each top-level module that is stored apart: its stored place, and its live one.
        self.modules: dict[str, list[str]] = settings["modules"]
        self.search: list[str] = settings["search"]
        self.hidden = set(settings["hidden"])
        self.user = os.path.expanduser("~")
        prefixes = [sys.prefix, sys.base_prefix, *(os.environ.get(name, "") for name in CACHES)]
        self.system = [*SYSTEM.split(), *MACOS.split(), *filter(os.path.isabs, prefixes)]
        # `pip install --target` makes folders of installed packages under any name.
        given = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        self.system += [folder for folder in given if holds_installed_packages(folder)]
        self.ensured: set[str] = set()
        self.told: set[tuple[str, ...]] = set()
        self.made: set[str] = set()
        self.busy: set[int] = set()
        self.from_folders: dict[str, set[str]] = {}
        self.began = time.time()

    def tell(self, *entry: str) -> None:
        if entry not in self.told:
            self.told.add(entry)
            log = os.open(self.log, os.O_WRONLY | os.O_APPEND)
            os.write(log, os.fsencode("\0".join(entry)) + b"\0\n")
            os.close(log)

    def begin_trial(self) -> None:
        """The package calls this, in the process that is about to train."""
        self.began = time.time()

    def end_startup(self) -> None:
        """The package calls this before its first trial, so that what is here now stays."""
        for folder, folders, files in os.walk(self.copy):
            for name in folders + files:
                self.tell("startup", os.path.join(folder, name))

    def is_users(self, path: str) -> bool:
        if within(path, self.root) or any(part in path for part in INSTALLED):
            return False
        caches = [path[: path.index("/.") + 2]] if within(path, self.user) and "/." in path else []
        holders = [folder for folder in self.system if within(path, folder)] + caches
        # The nearest folder decides, so a project may lie in /usr/src and hold its own .venv.
        nearest = max(map(len, holders), default=-1)
        return nearest < 0 or (within(path, self.home) and len(self.home) > nearest)

    def live(self, path: str) -> str | None:
        """Where a path in the copy, or just above it, leads from the user's own folder."""
        for stored, live in self.modules.values():
            if within(path, stored):
                return live + path[len(stored) :]
        if not within(path, os.path.join(self.root, "up")):
            return None
        return os.path.normpath(os.path.join(self.home, os.path.relpath(path, self.copy)))

    def name(self, path: str) -> str:
        return os.path.relpath(path, self.home) if within(path, self.home) else path

    # Files

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        handler = HANDLERS.get(event)
        if handler is not None:
            self.handle(handler, *arguments)

    def handle(self, handler: Any, path: Any, *rest: Any) -> None:
        thread = get_ident()
        if thread in self.busy or isinstance(path, int):
            return
        self.busy.add(thread)
        try:
            caller = sys._getframe(2).f_code.co_filename
            is_looking_up = handler is Watcher.listed and "importlib" in caller
            if not (is_looking_up or caller.endswith(BYSTANDERS)):
                handler(self, os.path.abspath(os.fsdecode(path or ".")), *rest)
        except (OSError, TypeError, ValueError):
            pass  # The program's own call is about to fail in the same way.
        finally:
            self.busy.discard(thread)

    def stat(self, path: Any, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> Any:
        """Stands in for `os.stat`, since Python has no event for asking whether a file exists."""
        try:
            return real_stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)
        except FileNotFoundError:
            if dir_fd is None:
                self.handle(Watcher.sought, path)
        return real_stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)

    def is_own(self, path: str) -> bool:
        while path not in self.made and len(path) > 1:
            path = os.path.dirname(path)
        return path in self.made

    def opened(self, path: str, _mode: object = None, flags: int = 0) -> None:
        if flags & (os.O_CREAT | os.O_TRUNC | os.O_APPEND):
            if within(path, self.copy) and flags & os.O_TRUNC and os.path.islink(path):
                os.unlink(path)
            self.made.add(path)
            if self.is_users(path):
                self.tell("wrote", path)
        elif within(path, self.root):
            if not exists(path):
                self.bring(path)
        elif self.is_users(path) and not self.is_own(path):
            if path.endswith(".pyc"):
                self.cached(path)
            # Compiled code may have written it a moment ago, as `torch.save` does.
            elif os.path.isfile(path) and not self.began <= real_stat(path).st_mtime <= time.time():
                self.tell("read", path)

    def cached(self, path: str) -> None:
        folder, name = os.path.split(path)
        self.opened(os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py"))

    def bring(self, path: str) -> None:
        """Reports and supplies a file that the copy lacks, if the user has it."""
        live, name = self.live(path), os.path.relpath(path, self.copy)
        if live and os.path.isfile(live) and name not in self.hidden and not self.is_own(path):
            is_package_data = not within(live, self.home) and within(path, self.copy)
            self.tell(*(("code", live) if is_package_data else ("read", name)))
            self.supply(live, path)

    def supply(self, live: str, path: str) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if os.path.isfile(live) and real_stat(live).st_size < LINKED_BYTES:
            with open(live, "rb") as source, open(path, "xb") as target:
                target.write(source.read())
        else:
            os.symlink(live, path)

    def sought(self, path: str) -> None:
        live = self.live(path)
        if live is None or "/." in path[len(self.copy) :] or path.endswith(SAVED_STATES):
            return
        if os.path.isdir(live):
            os.makedirs(path, exist_ok=True)
        else:
            self.bring(path)

    def listed(self, path: str) -> None:
        if path in sys.path or path in self.ensured or self.is_own(path):
            return
        live = self.live(path)
        if live is None:
            is_too_wide = any(within(wide, path) for wide in (self.home, self.user, self.root))
            if self.is_users(path) and not is_too_wide and os.path.isdir(path):
                self.tell("read", path)
        elif not within(self.home, live) and os.path.isdir(live):
            names = [name for name in os.listdir(live) if not name.startswith((".", "__pycache__"))]
            paths = [os.path.join(path, name) for name in names]
            if within(path, self.copy) and not within(live, self.home):  # within a stored package
                for missing in filter(lambda path: not exists(path), paths):
                    self.bring(missing)
            else:
                self.supply_all(os.path.relpath(path, self.copy), paths)

    def globbed(self, path: str, pattern: object = None, *_: object) -> None:
        """The working folder is never an input as a whole, but a pattern within it is."""
        folder, name = (path, pattern) if isinstance(pattern, str) else os.path.split(path)
        if folder == self.copy and "/" not in name and name.strip("*"):
            from fnmatch import filter as matching

            names = matching(os.listdir(self.home), name)
            self.supply_all(name, [os.path.join(folder, name) for name in names])

    def supply_all(self, name: str, paths: list[str]) -> None:
        missing = [path for path in paths if not exists(path) and not self.is_own(path)]
        if missing and name not in self.hidden:
            self.tell("read", name)
            for path in missing:
                self.supply(self.live(path) or path, path)

    def made_folder(self, path: str, *_: object) -> None:
        # Such a folder is for outputs, so its list is no input. A file that is opened there may be.
        self.ensured.add(path)
        if not exists(self.live(path) or path):
            self.made.add(path)

    # Modules

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        if name in sys.builtin_module_names:
            return None
        thread = get_ident()
        was_busy = thread in self.busy
        self.busy.add(thread)
        try:
            return self.find(name, path, target)
        finally:
            if not was_busy:
                self.busy.discard(thread)

    def find(self, name: str, path: Sequence[str] | None, target: Any) -> ModuleSpec | None:
        if path is None and name in self.modules:
            return spec_at(name, self.modules[name][0])
        folders = [os.path.abspath(folder) for folder in (sys.path if path is None else path)]
        pairs = [(folder, live) for folder in folders if (live := self.live(folder))]
        ours = PathFinder.find_spec(name, [folder for pair in pairs for folder in pair])
        if ours and ours.has_location:
            return self.imported(ours)
        for finder in sys.meta_path:
            is_another = finder is not self and hasattr(finder, "find_spec")
            if is_another and (spec := finder.find_spec(name, path, target)):
                return self.imported(spec)
        if ours:  # a package without __init__.py, none of whose modules is stored yet
            last = name.rpartition(".")[2]
            return namespace(name, [os.path.join(folder, last) for folder, _ in pairs])
        further = PathFinder.find_spec(name, self.search) if path is None else None
        return further and self.imported(further)

    def imported(self, spec: ModuleSpec) -> ModuleSpec:
        file, top_name = os.path.abspath(spec.origin or ""), spec.name.partition(".")[0]
        if not spec.has_location or not os.path.isfile(file):
            return spec
        if top_name == "latentsweep":
            self.made.add(os.path.dirname(file))
        elif self.is_users(file) or self.is_from_a_folder(top_name, file):
            top = os.path.dirname(file) if spec.submodule_search_locations else file
            for _ in range(spec.name.count(".")):
                top = os.path.dirname(top)
            self.made.add(file)
            self.tell("code", self.name(file))
            on_path = [self.live(os.path.abspath(folder)) for folder in sys.path]
            if not (within(file, self.home) and os.path.dirname(top) in on_path):
                self.tell("module", top_name, self.name(top))
        return spec

    def is_from_a_folder(self, top_name: str, file: str) -> bool:
        """Whether pip installed it from a folder or a repository, where a version means little."""
        site = next(
            (file[: file.index(part) + len(part)] for part in INSTALLED if part in file), ""
        )
        if site and site not in self.from_folders:
            self.from_folders[site] = installed_from_folders(site)
        return bool(site) and top_name in self.from_folders[site]


def installed_from_folders(site: str) -> set[str]:
    """The top-level modules of such packages, unless they hold compiled code."""

    def read(folder: str, name: str) -> str:
        try:
            with open(os.path.join(site, folder, name), encoding="utf-8") as file:
                return file.read()
        except OSError:
            return ""

    names = set()
    for folder in (name for name in os.listdir(site) if name.endswith(".dist-info")):
        origin = read(folder, "direct_url.json")
        if ('"dir_info"' in origin or '"vcs_info"' in origin) and "conda" not in read(
            folder, "INSTALLER"
        ):
            paths = [line.partition(",")[0] for line in read(folder, "RECORD").splitlines()]
            if not any(path.endswith((".so", ".dylib")) for path in paths):
                names |= {path.partition("/")[0].partition(".")[0] for path in paths}
    return names


def spec_at(name: str, place: str) -> ModuleSpec | None:
    from importlib.util import spec_from_file_location

    file = place if os.path.isfile(place) else os.path.join(place, "__init__.py")
    return spec_from_file_location(name, file) if exists(file) else namespace(name, [place])


def namespace(name: str, folders: list[str]) -> ModuleSpec:
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = folders
    return spec


HANDLERS: dict[str, Any] = {
    "open": Watcher.opened,
    "cpython.run_file": Watcher.opened,
    "sqlite3.connect": Watcher.opened,
    "os.listdir": Watcher.listed,
    "os.scandir": Watcher.listed,
    "glob.glob": Watcher.globbed,
    "pathlib.Path.glob": Watcher.globbed,
    "os.mkdir": Watcher.made_folder,
}


def install(settings: dict[str, Any]) -> None:
    watcher = Watcher(settings)

    for functions in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if real_stat in functions:
            functions.add(watcher.stat)
    os.stat = watcher.stat
    sys.meta_path.insert(0, watcher)

    # Python loads only one module of this name, so it falls to this one to load the user's.
    this = sys.modules.pop(__name__)
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(watcher.log)]
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this
    sys.addaudithook(watcher.hear)
