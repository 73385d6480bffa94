"""Python's values to JSON and back, exactly.

msgspec is fast, but it writes NaN as null and bytes as base64, rounds a time zone's offset, and
knows no lone surrogates. So it writes only plain values, and the json module takes the rest. Both
give the same text.
"""

import dataclasses
import functools
import gc
import json
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

import msgspec

_ALWAYS_PLAIN = frozenset({bool, type(None), UUID, date})
_MINUTE = timedelta(minutes=1)

# The json module can't write a number as given, so a Decimal goes out as marked text first.
_MARK = secrets.token_hex(12)
_MARKED = re.compile(f'"{_MARK}([^"]*)"')


@functools.lru_cache(maxsize=256)
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind))


def _has_odd_offset(moment: datetime) -> bool:
    """Whether RFC 3339 can't write it, as with the local mean times of a century ago."""
    return bool((moment.utcoffset() or _MINUTE) % _MINUTE)


def _is_plain(values: Sequence[Any]) -> bool:
    """Whether msgspec writes them as `_write_any` does. They must have no cycle."""
    while values:
        containers = []
        for value in values:
            kind = type(value)
            if kind is str or kind is int:
                continue
            if kind is dict or kind is list or kind is tuple:
                containers.append(value)
            elif kind is float:
                # The others have an exponent, which the two spell differently, or are not finite.
                if value and not 1e-4 <= abs(value) < 1e16:
                    return False
            elif kind in _ALWAYS_PLAIN:
                continue
            elif kind is Decimal:
                if not value.is_finite():
                    return False
            elif kind is datetime:
                if _has_odd_offset(value):
                    return False
            elif isinstance(value, Enum):
                containers.append([value.value])
            elif dataclasses.is_dataclass(kind) and not isinstance(value, Mapping | Sequence):
                names = _field_names(kind)
                # msgspec leaves out a field that only the class has a value for.
                if tuple(getattr(value, "__dict__", names)) != names:
                    return False
                containers.append([getattr(value, name) for name in names])
            else:
                return False
        # All their items in one call, which takes a third less time than a loop. It also gives a
        # dict's keys unless all are text, and it may leave items out: the count shows either.
        values = gc.get_referents(*containers)
        if len(values) != sum(map(len, containers)):
            return False
    return True


def _stand_in(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Decimal):
        if not value.is_finite():
            raise ValueError(f"{value} is not a JSON number")
        return f"{_MARK}{value}"
    if isinstance(value, datetime) and _has_odd_offset(value):
        value = value.astimezone(UTC)
    if isinstance(value, date | time):
        return re.sub(r"\+00:00$", "Z", value.isoformat())
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(kind := type(value)):
        return {name: getattr(value, name) for name in _field_names(kind)}
    raise TypeError(f"a {type(value).__name__} is not a JSON value")


_encode_plain = msgspec.json.Encoder(decimal_format="number").encode
_encode_any = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_stand_in
).encode


def _write_any(value: object) -> bytes:
    text = _encode_any(value)
    return (_MARKED.sub(r"\1", text) if _MARK in text else text).encode("utf-8", "backslashreplace")


def dumps_plain(values: Sequence[object]) -> list[bytes] | None:
    """The JSON of each, quickly. None if `dumps` must take them one by one."""
    try:
        texts = list(map(_encode_plain, values))
    except (TypeError, ValueError, RecursionError):
        return None
    return texts if _is_plain(values) else None


def dumps(value: object) -> bytes:
    texts = dumps_plain([value])
    return texts[0] if texts else _write_any(value)


def loads_lines(lines: bytes | bytearray, parse_float: Callable[[str], object]) -> list[Any]:
    """Reads the server's JSON Lines."""
    decoder = msgspec.json.Decoder(float_hook=None if parse_float is float else parse_float)
    # New records are no garbage, yet they set off collections that take longer than parsing them.
    # Only a thread that will turn them on again may turn them off.
    if was_collecting := gc.isenabled():
        gc.disable()
    try:
        return decoder.decode_lines(lines)
    except msgspec.DecodeError:
        # There is a lone surrogate, or a number beyond a float's range.
        array = b"[" + lines.rstrip().replace(b"\n", b",") + b"]"
        records: list[Any] = json.loads(array, parse_float=parse_float)
        return records
    finally:
        if was_collecting:
            gc.enable()
