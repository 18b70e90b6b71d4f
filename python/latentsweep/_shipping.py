"""Leaves a function where the binary packs it with a campaign, for `latentsweep.function`."""

import dataclasses
import enum
import functools
import inspect
import io
import json
import os
import pickle
import re
import sys
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from ._errors import InputError
from ._identity import Identity, is_importable, is_installed
from ._settings import as_table
from ._trial import Trainer

_MOST_BYTES = 100 << 20


def ship(train: Trainer, params: object, folder: Path) -> list[str]:
    """Writes the function into `folder`, and returns the command that trains it."""
    shipped = (train, _takes_whole(train, params), form_of(params))
    try:
        pickled, identity = _pickled(shipped), Identity(shipped)
    except (pickle.PicklingError, TypeError, RecursionError) as error:
        raise InputError(
            f"the function refers to something that cannot be sent to a worker ({error}); "
            "make that inside the function"
        ) from error
    if len(pickled) > _MOST_BYTES:
        raise InputError(
            f"the function refers to {len(pickled) >> 20} MiB of values, and at most 100 MiB can be "
            "sent; save them to a file, and load that inside the function"
        )
    # The binary reads this as it would a script, for the modules and the files that it names.
    lines = [f"# {identity.hash}", *(f"import {name}" for name in sorted(identity.modules))]
    lines += sorted(f'"{text}"' for text in identity.texts if re.fullmatch(r"[\w/. -]+\.\w+", text))
    ours = folder / ".latentsweep"
    ours.mkdir()
    (ours / "function.pickle").write_bytes(pickled)
    (ours / "function.py").write_text("\n".join(lines) + "\n", encoding="utf-8")
    (ours / "reads.json").write_text(json.dumps(_places(identity.modules)))
    # Only the same minor version can run a pickled function.
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    return [python, "-m", "latentsweep.function", name_of(train)]


def name_of(train: object) -> str:
    named = getattr(train, "func", train)
    return re.sub(r"\W", "", getattr(named, "__name__", type(named).__name__))


def form_of(value: object) -> Any:
    """What JSON loses of a param, or of an axis of them. It is None if nothing is lost."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {key: form_of(item) for key, item in as_table(value).items()}
        return type(value), fields
    if isinstance(value, Mapping):
        fields = {key: form for key, item in value.items() if (form := form_of(item))}
        return (dict, fields) if fields else None
    if isinstance(value, list):
        return next(filter(None, map(form_of, value)), None)
    if isinstance(value, tuple):
        return tuple, {}
    return (type(value), {}) if isinstance(value, PurePath | enum.Enum) else None


def restored(value: Any, form: Any) -> Any:
    """The param as it was written, given its `form_of`."""
    if form is None or value is None:
        return value
    kind, fields = form
    if isinstance(value, dict):
        items = {key: restored(item, fields.get(key)) for key, item in value.items()}
        return items if kind is tuple else kind(**items)
    if isinstance(value, list):
        return (tuple if kind is tuple else list)(restored(item, form) for item in value)
    if isinstance(value, str) and issubclass(kind, PurePath | enum.Enum):
        return kind[value] if issubclass(kind, enum.Enum) else kind(value)
    return value


def _pickled(value: object) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: Any) -> Any:
            # A cached function pickles as its name, which means nothing outside its notebook.
            if isinstance(part, functools._lru_cache_wrapper) and not is_importable(part):
                return _cached, (part.__wrapped__, part.cache_parameters())
            return super().reducer_override(part)

    Pickler(pickled := io.BytesIO()).dump(value)
    return pickled.getvalue()


def _cached(function: Any, parameters: Mapping[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _takes_whole(train: Trainer, params: object) -> bool:
    """Whether the function takes a dataclass as one argument, and not one for each field."""
    arguments = list(inspect.signature(train).parameters.values())[1:]
    if not dataclasses.is_dataclass(params) or not arguments:
        return False
    return arguments[0].kind != inspect.Parameter.VAR_KEYWORD and arguments[0].name not in as_table(
        params
    )


def _places(names: set[str]) -> dict[str, object]:
    """Where this process found the user's own modules, which a worker's Python would not know."""
    home, modules = Path.cwd(), {}
    for name in {name.partition(".")[0] for name in names} - {"__main__", "latentsweep"}:
        module = sys.modules.get(name)
        if module and not is_installed(module):
            place = next(iter(getattr(module, "__path__", [])), None) or vars(module).get(
                "__file__"
            )
            if place and not any(Path(place).parent.glob("*.dist-info")):
                path = Path(place).resolve()
                modules[name] = str(path.relative_to(home) if path.is_relative_to(home) else path)
    folders = (os.path.abspath(folder) for folder in sys.path)
    theirs = (sys.prefix, sys.base_prefix)
    search = [path for path in folders if not path.startswith(theirs) and "-packages" not in path]
    return {"modules": modules, "search": search}
