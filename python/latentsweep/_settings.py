"""Writes Python values as campaign settings. The binary parses and checks them."""

import json
import os
from collections.abc import Callable, Iterable, Mapping

from ._errors import InputError


def as_toml(settings: Mapping[str, object]) -> str:
    """A campaign file with these keys. A key whose value is None is left out."""
    return "".join(f"{entry}\n" for entry in _entries(settings, _escaped, " = "))


def as_arguments(settings: Mapping[str, object]) -> list[str]:
    """`key=value` arguments. A key whose value is None is left out."""
    return _entries(settings, _quoted, "=")


def _entries(table: Mapping[str, object], quote: Callable[[str], str], equals: str) -> list[str]:
    return [
        f"{key if key.isascii() and key.isidentifier() else quote(key)}{equals}{_value(value, quote)}"
        for key, value in table.items()
        if value is not None
    ]


def _value(value: object, quote: Callable[[str], str]) -> str:
    if hasattr(value, "tolist"):  # an array or a scalar of NumPy, pandas or PyTorch
        value = value.tolist()
    match value:
        case bool():
            return "true" if value else "false"
        case int() | float():
            return repr(value)
        case str() | os.PathLike():
            return quote(os.fspath(value))
        case Mapping():
            return "{" + ", ".join(_entries(value, quote, "=")) + "}"
        # A set has no order, and the order of an axis is the order of the rows.
        case Iterable() if not isinstance(value, set | frozenset | bytes):
            return "[" + ", ".join(_value(item, quote) for item in value) + "]"
    raise InputError(
        f"a setting must be a number, a string, a truth value, a list or a dict, not {value!r}"
    )


def _escaped(text: str) -> str:
    # TOML's escapes include all of JSON's, and TOML also forbids a bare DEL.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def _quoted(text: str) -> str:
    # An argument's strings have no escapes, so they need a quote mark that they do not contain.
    for mark in "\"'":
        if mark not in text:
            return mark + text + mark
    raise InputError(f"{text!r} has both kinds of quote mark, so write it in the campaign file")
