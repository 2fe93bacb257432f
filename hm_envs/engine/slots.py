"""The growing array of a table."""

import threading
from collections.abc import Sequence

import numpy as np

from hm_envs.engine.core import Array
from hm_envs.engine.kernels import LEAF

_FIRST_SIZE = 1 << 14


class Slots:
    """A slot that nothing has been written to is a missing answer. A full array gives way to a larger copy."""

    def __init__(self, header: int) -> None:
        self.array: Array = np.full(_FIRST_SIZE, LEAF, np.uint32)
        self.view, self.end = self.array.data, 0  # a memoryview is several times as quick to index
        self._fence = threading.Lock()
        self._fence.acquire()
        self.reserve(header)

    def reserve(self, count: int) -> int:
        """Returns the first of this many new slots."""
        first, self.end = self.end, self.end + count
        if self.end > len(self.array):
            self.detach(1 << self.end.bit_length())
        return first

    def detach(self, size: int = 0) -> None:
        """Go on in a copy, so that whoever reads the present array sees no further change."""
        copy = np.full(size or len(self.array), LEAF, np.uint32)
        copy[: len(self.array)] = self.array
        self.array, self.view = copy, copy.data

    def add(self, data: bytes | bytearray, alignment: int = 8) -> int:
        """Returns where it starts, in bytes."""
        self.reserve(-self.end % (alignment // 4))
        first = 4 * self.reserve(-(-len(data) // 4))
        self.view.cast("B")[first : first + len(data)] = data
        return first

    def add_slots(self, numbers: Sequence[int]) -> int:
        return self.add(np.array(numbers, np.uint32).tobytes()) // 4

    def link(self, slot: int, node: int) -> None:
        """Another core must see a new branch before the link to it, on processors that reorder writes too."""
        self._fence.release()
        self._fence.acquire()
        self.view[slot] = node
