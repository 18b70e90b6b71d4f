"""Writes Python values as campaign settings. The binary parses and checks them."""

import dataclasses
import enum
import json
import os
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any

from ._errors import InputError

_Quote = Callable[[str], str]


def as_toml(settings: Mapping[str, object]) -> str:
    """A campaign file with these keys. A setting whose value is None is left out."""
    return "".join(f"{entry}\n" for entry in _entries(settings, _escaped, " = "))


def as_arguments(settings: Mapping[str, object], params: Container[str] = ()) -> list[str]:
    """`key=value` arguments. Those in `params` are the trainer's own."""
    return _entries(settings, _quoted, "=", params)


def as_table(params: object) -> Any:
    """A dataclass as a dict of its fields."""
    if dataclasses.is_dataclass(params) and not isinstance(params, type):
        given = (field for field in dataclasses.fields(params) if field.init)
        return {field.name: getattr(params, field.name) for field in given}
    return params


def plain(value: object) -> Any:
    """One value of a param, as JSON holds it."""
    match value := _unwrapped(value):
        case Mapping():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case None | bool() | int() | float() | str():
            return value
    raise InputError(
        f"a param must be made of numbers, strings, None and containers, not {value!r}"
    )


def _entries(
    table: Mapping[str, object], quote: _Quote, equals: str, params: Container[str] = ()
) -> list[str]:
    return [
        f"{key if key.isascii() and key.isidentifier() else quote(key)}{equals}"
        f"{_value(value, quote, is_param=key in params or key == 'params')}"
        for key, value in table.items()
        if value is not None or key in params
    ]


def _value(value: object, quote: _Quote, *, is_param: bool) -> str:
    match value := _unwrapped(value):
        case bool():
            return "true" if value else "false"
        case int() | float():
            return repr(value)
        case str():
            return quote(value)
        # Among params, a tuple is one value and not an axis, and None is not left out.
        case None | tuple() if is_param:
            text = json.dumps(plain(value)).replace("'", r"\u0027")
            return f"{{json={quote(text)}}}"
        case Mapping():
            return "{" + ", ".join(_entries(value, quote, "=", value if is_param else ())) + "}"
        # A set has no order, and the order of an axis is the order of the rows.
        case Iterable() if not isinstance(value, set | frozenset | bytes):
            return "[" + ", ".join(_value(item, quote, is_param=is_param) for item in value) + "]"
    raise InputError(
        f"a setting must be a number, a string, a truth value, a list or a dict, not {value!r}"
    )


def _unwrapped(value: object) -> object:
    if isinstance(value, enum.Enum):
        return value.name
    if hasattr(value, "tolist"):  # an array or a scalar of NumPy, pandas or PyTorch
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else as_table(value)


def _escaped(text: str) -> str:
    # TOML's escapes include all of JSON's, and TOML also forbids a bare DEL.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def _quoted(text: str) -> str:
    # An argument's strings have no escapes, so they need a quote mark that they do not contain.
    for mark in "\"'":
        if mark not in text:
            return mark + text + mark
    raise InputError(f"{text!r} has both kinds of quote mark, so write it in the campaign file")


def as_flags(values: Mapping[str, object]) -> list[str]:
    return [f"--{flag}={value}" for flag, value in values.items() if value is not None]
