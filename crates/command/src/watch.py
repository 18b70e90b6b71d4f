"""Tells a worker which of the user's modules and files a Python program touches.

The worker writes this as `sitecustomize.py`, with a call of `install` after it, so that Python
loads it before the program. The program runs in a copy of its stored code. What the copy lacks is
taken from the user's own folder and reported. Such a trial counts for nothing, but by going on it
reveals all that is missing at once.

Python has audit events for the files that it opens itself. Compiled code and other programs have
none, so a file counts as read when the user's code hands its path to one of them.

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
    from collections.abc import Callable, Sequence
    from types import CodeType, FrameType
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

# These libraries tidy each path in Python, wherever it came from, before compiled code opens it.
COMPILED_READERS = ("/pyarrow/", "/polars/", "/h5py/")
# Words in the name of a library's function. Only one that reads makes a whole folder an input.
WRITING = ("save", "write", "dump", "sink", "to_")
READING = ("read", "load", "open", "scan", "dataset", "pretrained", "execute", "sql")
# What ends a path within a shell command, a query or a URI.
SEPARATORS = str.maketrans("'\"=?:<>|;,()", " " * 12)
LONGEST_TEXT = 4096
# Python 3.12 and later can report calls. This number is reserved for no other kind of tool.
MONITORING: Any = getattr(sys, "monitoring", None)
TOOL = 4
VARIABLE_STEPS = ("LOAD_FAST", "LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF")

real_stat = os.stat


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def exists(path: str) -> bool:
    return os.access(path, os.F_OK)


def is_path(value: object) -> bool:
    return type(value) is str or hasattr(type(value), "__fspath__")


def values_in_call(frame: FrameType, offset: int) -> list[Any]:
    """The constants and variables on the lines of the call at `offset`."""
    from dis import get_instructions

    steps: list[Any] = list(get_instructions(frame.f_code))
    first, last, *_ = [step.positions for step in steps if step.offset <= offset][-1]
    steps = [step for step in steps if first and first <= (step.positions.lineno or 0) <= last]
    variables = {**frame.f_globals, **frame.f_locals}
    # One step may load two variables.
    loaded = [step.argval for step in steps if step.opname.startswith(VARIABLE_STEPS)]
    names = [name for it in loaded for name in (it if isinstance(it, tuple) else [it])]
    constants = [step.argval for step in steps if step.opname == "LOAD_CONST"]
    return constants + [variables.get(name) for name in names]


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
        self.own_code: dict[str, bool] = {}
        self.package = "<no folder of latentsweep yet>"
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
        elif event in ("exec", "function.__new__"):
            self.watch_calls(arguments[0], is_import=event == "exec")
        elif event == "subprocess.Popen":
            self.started(arguments[1], arguments[2])
        elif event == "os.system":
            self.started(arguments, None)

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

    def connected(self, path: str) -> None:
        """SQLite also takes a URI, such as `file:data.db?mode=ro`."""
        folder, is_uri, rest = path.partition("/file:")
        self.opened(os.path.join(folder, rest.partition("?")[0]) if is_uri else path)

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

    # Paths that are handed to compiled code or to another program

    def is_own_code(self, file: str) -> bool:
        if file not in self.own_code:
            path = os.path.abspath(file)
            is_ours = file.startswith(("<frozen", os.path.dirname(self.log), self.package))
            self.own_code[file] = not is_ours and (within(path, self.root) or self.is_users(path))
        return self.own_code[file]

    def watch_calls(self, code: CodeType, is_import: bool = False) -> None:
        file = getattr(code, "co_filename", "<")
        if MONITORING and not (is_import and file.startswith("<")) and self.is_own_code(file):
            MONITORING.set_local_events(TOOL, code, MONITORING.events.CALL)
            for inner in code.co_consts:
                if isinstance(inner, type(code)):
                    self.watch_calls(inner)

    def called(self, _code: CodeType, offset: int, function: Any, first: Any) -> Any:
        """Hears the user's calls. A place that passes no path is switched off, and costs nothing."""
        name, has_path = str(getattr(function, "__name__", "")).lower(), False
        if is_path(first):
            has_path = self.is_of_a_library(function) and self.handed(first, name)
        # Python shows only the first argument, which for a method is its object.
        elif any(word in name for word in READING) and self.is_of_a_library(function):
            values = filter(is_path, values_in_call(sys._getframe(1), offset))
            has_path = sum(self.handed(value, "") for value in values) > 0
        return None if has_path else MONITORING.DISABLE

    def is_of_a_library(self, function: Any) -> bool:
        function = getattr(function, "__objclass__", function)
        module = str(getattr(function, "__module__", ""))
        if module == "builtins":  # which is also where compiled classes say that they are
            return not hasattr(sys.modules[module], getattr(function, "__name__", ""))
        package = module.partition(".")[0]
        if package in sys.stdlib_module_names or package in ("__main__", "latentsweep"):
            return False
        file = getattr(sys.modules.get(module), "__file__", None)
        return not (file and self.is_own_code(file))

    def noting(self, tidy: Callable[..., Any]) -> Callable[..., Any]:
        """Wraps a function with which libraries tidy a path."""

        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            frame: FrameType = sys._getframe(1)
            if arguments and any(part in frame.f_code.co_filename for part in COMPILED_READERS):
                while frame.f_back and not self.is_own_code(frame.f_back.f_code.co_filename):
                    frame = frame.f_back
                self.handed(arguments[0], frame.f_code.co_name.lower())
            return tidy(*arguments, **keywords)

        return wrapper

    def started(self, words: Any, folder: Any) -> None:
        """What a library starts, such as a compiler, is part of the environment."""
        frame: FrameType | None = sys._getframe(1).f_back
        while frame and frame.f_globals.get("__name__") in ("subprocess", "os"):
            frame = frame.f_back
        if frame and self.is_own_code(frame.f_code.co_filename):
            for word in words if isinstance(words, (list, tuple)) else [words]:
                self.handed(word, "", os.fsdecode(folder or ""))

    def handed(self, value: Any, function: str, folder: str = "") -> bool:
        """Notes the files that a path, a command or a query names. Returns whether it has any."""
        try:
            text = os.fsdecode(os.fsencode(value))
        except (TypeError, ValueError):  # No file has such a name.
            return False
        if len(text) > LONGEST_TEXT or "\0" in text or any(word in function for word in WRITING):
            return False
        words = [word for word in text.translate(SEPARATORS).split() if "." in word or "/" in word]
        paths = [os.path.join(folder, os.path.expanduser(word)) for word in {text, *words}]
        for path in paths:
            self.handle(Watcher.named, path, any(word in function for word in READING))
        return any(map(exists, paths)) or ("/" in text and " " not in text)

    def named(self, path: str, is_read: bool) -> None:
        if "*" in path:
            if is_read:
                self.globbed(path)
                self.listed(os.path.dirname(path[: path.index("*")]))
        elif os.path.isdir(self.live(path) or path):
            if is_read:
                self.listed(path)
        elif within(path, self.root):
            self.opened(path)
        elif self.is_users(path) and not self.is_own(path) and os.path.isfile(path):
            status = real_stat(path)
            # The worker passes over the file if it changes next, since it is then an output.
            if not self.began <= status.st_mtime <= time.time():
                self.tell("named", path, str(status.st_mtime_ns))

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
            self.package = os.path.dirname(file) + "/"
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
    "sqlite3.connect": Watcher.connected,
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
    os.fsencode = watcher.noting(os.fsencode)
    os.path.expanduser = watcher.noting(os.path.expanduser)
    sys.meta_path.insert(0, watcher)
    if MONITORING:
        MONITORING.use_tool_id(TOOL, "latentsweep")
        MONITORING.register_callback(TOOL, MONITORING.events.CALL, watcher.called)

    # Python loads only one module of this name, so it falls to this one to load the user's.
    this = sys.modules.pop(__name__)
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(watcher.log)]
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this
    sys.addaudithook(watcher.hear)
