"""A variant is a kernel with the types of its arguments. Each is compiled on its own.

Types are plain values, so that they can name a cache entry and cross to a compiling process:
`None`; a scalar's dtype; an array's dtype and dimensions, as in `float32[2]`; and for a tuple, a
list of its class and its items' types.
"""

import functools
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

LISTED = Path(__file__).with_name("variants.txt")  # all that the package uses


class Variant(NamedTuple):
    module: str
    name: str
    types: str  # as JSON

    @classmethod
    def of(cls, module: str, name: str, arguments: tuple[Any, ...]) -> "Variant":
        return cls(module, name, json.dumps([*map(_type_of, arguments)], separators=(",", ":")))

    @property
    def symbol(self) -> str:
        """The name of its compiled function."""
        return f"{self.module}.{self.name}.{zlib.crc32(self.types.encode()):08x}"


def listed_variants() -> list[Variant]:
    return [Variant(*line.split()) for line in LISTED.read_text().splitlines()]


@functools.cache
def dtype_name(dtype: np.dtype[Any]) -> str:
    """A record's is its size, and then each field's name, dtype and offset."""
    if dtype.fields:
        fields = (f"{name}:{dtype_name(own[0])}:{own[1]}" for name, own in dtype.fields.items())
        return ",".join([str(dtype.itemsize), *fields])
    if not dtype.isnative:
        raise TypeError("a kernel cannot read numbers of the other byte order")
    return dtype.name


def dtype_named(name: str) -> np.dtype[Any]:
    size, *fields = name.split(",")
    if not fields:
        return np.dtype(name)
    names, formats, offsets = zip(*(field.split(":") for field in fields), strict=True)
    layout = {"offsets": [*map(int, offsets)], "itemsize": int(size)}
    return np.dtype({"names": names, "formats": formats, **layout})  # type: ignore[call-overload, no-any-return]


def classes_in(value: Any) -> Iterator[Any]:
    """What a compiled variant compares its arguments with: each class, and each array's dtype."""
    yield type(value)
    if isinstance(value, tuple):
        for item in value:
            yield from classes_in(item)
    elif isinstance(value, np.ndarray):
        yield value.dtype


def _type_of(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, tuple):
        name = f"{type(value).__module__}.{type(value).__name__}"
        return ["" if type(value) is tuple else name, *map(_type_of, value)]
    if isinstance(value, np.ndarray):
        return f"{dtype_name(value.dtype)}[{value.ndim}]{'' if value.flags.c_contiguous else 's'}"
    if isinstance(value, bool | int | float | np.number | np.bool_):
        return dtype_name(np.dtype(type(value)))
    raise TypeError(f"a kernel cannot take a {type(value).__name__}")
