"""Reads a binary file front to back, trusting none of the sizes that it states."""

import struct
from typing import Any

from scorer.core.errors import InputError
from scorer.readers.streams import Stream

MAX_FIELD = 2**28
MAX_TEXT = 2**20


def damaged(what: str) -> InputError:
    return InputError("damaged_file", f"{what}; copy or export the file again")


class Cursor:
    def __init__(self, stream: Stream, byte_order: str) -> None:
        self.stream, self.byte_order, self.position = stream, byte_order, 0

    def take(self, size: int, what: str, limit: int = MAX_FIELD) -> bytes:
        if not 0 <= size <= limit:
            raise InputError(
                "absurd_size",
                f"the header claims an absurd size, {size} bytes, for {what}; the file is damaged",
            )
        data = self.stream.read(size)
        self.position += len(data)
        if len(data) < size:
            raise InputError(
                "truncated_file",
                f"the file is cut short: it ends at byte {self.position}, in {what}; copy it again",
            )
        return data

    def unpack(self, layout: str, what: str = "the header") -> tuple[Any, ...]:
        layout = self.byte_order + layout
        return struct.unpack(layout, self.take(struct.calcsize(layout), what))

    def count(self, what: str = "the header") -> int:
        return int(self.unpack("i", what)[0])

    def sized(self, unit: int = 1) -> bytes:
        """A field that starts with its own length."""
        return self.take(self.count() * unit, "the header", MAX_TEXT)

    def skip_to(self, position: int, what: str) -> None:
        self.take(position - self.position, what)

    def finish(self) -> None:
        """Read on to the end, where gzip keeps its checksum."""
        for _ in range(MAX_FIELD // 2**16):
            if not self.stream.read(2**16):
                return
        raise damaged("the file goes on long after its data")
