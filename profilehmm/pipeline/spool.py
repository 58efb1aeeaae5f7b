"""An array that grows at its end, on disk once it is large."""

import tempfile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_IN_MEMORY = 1 << 24  # bytes


class Spool:
    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype, self._length = np.dtype(dtype), 0
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115

    def append(self, items: NDArray[Any]) -> None:
        self._file.write(items.tobytes())
        self._length += len(items)

    def array(self) -> NDArray[Any]:
        """All that was appended, which ends the spool's use."""
        with self._file as file:
            file.seek(0)
            if self._length * self._dtype.itemsize <= _IN_MEMORY:
                return np.frombuffer(bytearray(file.read()), self._dtype)
            return np.asarray(np.memmap(file, self._dtype, "r+", shape=self._length))

    def __len__(self) -> int:
        return self._length
