"""What a function is: its code, its defaults and all that it refers to, but not where it stands."""

import copyreg
import dis
import functools
import hashlib
import sys
import types
from collections.abc import Iterator
from typing import Any

# What Python adds to a class by itself, or takes from its place in a file.
_INCIDENTAL = {
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}
_CODE = [
    "co_argcount",
    "co_posonlyargcount",
    "co_kwonlyargcount",
    "co_code",
    "co_consts",
    "co_names",
    "co_varnames",
    "co_freevars",
    "co_cellvars",
    "co_exceptiontable",
]
_LONGEST_PATH = 4096


class Identity:
    """A hash that is the same in every process, unlike that of a pickle.

    Attributes:
        modules: The modules that the value needs. Their files are hashed by the binary.
        texts: Its short strings, any of which may name a file.
    """

    def __init__(self, value: object) -> None:
        self.modules: set[str] = set()
        self.texts: set[str] = set()
        # Each value is held, so that no other can take its id.
        self._known: dict[int, tuple[object, bytes]] = {}
        self.hash = self._hash(value).hex()

    def _hash(self, value: Any) -> bytes:
        if type(value) is str and len(value) < _LONGEST_PATH:
            self.texts.add(value)
        if type(value) in (bytes, bytearray):
            return hashlib.sha256(value).digest()
        if value is None or value is ... or type(value) in (bool, int, float, complex, str):
            text = hex(value) if type(value) is int else ascii(value)
            return hashlib.sha256(b"=" + text.encode()).digest()
        if id(value) not in self._known:
            # This stands for the value wherever it refers to itself.
            self._known[id(value)] = (value, getattr(value, "__name__", "?").__repr__().encode())
            total = hashlib.sha256(type(value).__qualname__.encode())
            for part in self._parts(value):
                total.update(self._hash(part))
            self._known[id(value)] = (value, total.digest())
        return self._known[id(value)][1]

    def _parts(self, value: Any) -> Any:
        kind = type(value)
        if kind in (tuple, list):
            return value
        if kind in (dict, types.MappingProxyType):
            return [part for item in value.items() for part in item]
        if kind in (set, frozenset):
            return sorted(map(self._hash, value))
        if kind is types.CodeType:
            return [getattr(value, name) for name in _CODE]
        if isinstance(value, types.ModuleType):
            self.modules.add(value.__name__)
            return [value.__name__]
        if isinstance(value, type | types.FunctionType) and is_importable(value):
            self.modules.add(value.__module__)
            return [value.__module__, value.__qualname__]
        if isinstance(value, types.FunctionType):
            return self._parts_of_function(value)
        if isinstance(value, type):
            own = sorted(item for item in vars(value).items() if item[0] not in _INCIDENTAL)
            return [value.__name__, kind, value.__bases__, own]
        return self._parts_of_object(value)

    def _parts_of_function(self, function: types.FunctionType) -> list[object]:
        steps = list(_instructions(function.__code__))
        names = sorted(
            {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        )
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        cells = [_content(cell) for cell in function.__closure__ or ()]
        module = ""
        for step in steps:
            if step.opname == "IMPORT_NAME":
                self.modules.add(module := step.argval)
            elif step.opname == "IMPORT_FROM":
                self.modules.add(f"{module}.{step.argval}")
        # `package.module.name` needs a module that some other line has imported.
        attributes = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
        for package in [*used.values(), *cells]:
            if isinstance(package, types.ModuleType) and not is_installed(package):
                inner = (name for name in sys.modules if name.startswith(f"{package.__name__}."))
                self.modules.update(name for name in inner if name.split(".")[-1] in attributes)
        defaults = [function.__defaults__, function.__kwdefaults__]
        return [function.__code__, defaults, used, cells, vars(function)]

    def _parts_of_object(self, value: Any) -> list[object]:
        import cloudpickle

        kind, torch = type(value), sys.modules.get("torch")
        if isinstance(value, functools.cached_property):
            return [value.func]
        if kind.__module__ == "typing" or isinstance(value, types.GenericAlias | types.UnionType):
            return [repr(value)]
        # A tensor's pickle holds the address of its memory.
        if torch and isinstance(value, torch.Tensor) and value.layout == torch.strided:
            flat = value.detach().cpu().reshape(-1).contiguous().view(torch.uint8)
            return [str(value.dtype), [*value.shape], value.requires_grad, flat.numpy().tobytes()]
        reduce = cloudpickle.Pickler.dispatch_table.get(kind) or copyreg.dispatch_table.get(kind)
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
        if isinstance(reduced, str):
            self.modules.add(module := getattr(value, "__module__", None) or "builtins")
            return [module, reduced, getattr(value, "__wrapped__", None)]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def is_installed(module: types.ModuleType) -> bool:
    """Whether it belongs to Python or to an installed package, and is not the user's own."""
    package = module.__name__.partition(".")[0]
    return package in sys.stdlib_module_names or "-packages/" in str(vars(module).get("__file__"))


def is_importable(value: Any) -> bool:
    """Whether cloudpickle sends only its name."""
    found: object = None if value.__module__ == "__main__" else sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value or value.__module__ == "builtins"


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _content(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # a variable that has no value yet
        return None
