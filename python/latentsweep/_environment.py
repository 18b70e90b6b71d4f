"""The versions of Python and of the installed packages that a program has imported."""

import os
import platform
import sys
from functools import cache


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in [name for name in sys.modules if "." not in name and name != "latentsweep"]:
        found.update(_version(name))
    return found


@cache
def _version(name: str) -> dict[str, str]:
    # Some modules make up any attribute that is asked for, so look in their dict.
    attributes = getattr(sys.modules.get(name), "__dict__", {})
    file = attributes.get("__file__")
    if name in sys.stdlib_module_names or not isinstance(file, str):
        return {}
    folder = os.path.dirname(file)
    installed = _installed(os.path.dirname(folder) if "__path__" in attributes else folder)
    if version := installed.get(name.lower()):
        return {name: version}
    version = attributes.get("__version__")
    return {name: str(version)} if installed and isinstance(version, str) else {}


@cache
def _installed(folder: str) -> dict[str, str]:
    """From the names of folders alone, since `importlib.metadata` takes longer than a trial may."""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    stems = (name.removesuffix(".dist-info") for name in names if name.endswith(".dist-info"))
    return {name.lower(): version for name, _, version in (stem.rpartition("-") for stem in stems)}
