"""A value in a recipe together with its key, so that a mistake in it can say where it is."""

import difflib
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

from scorer.parts import InputError, some

TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".gz")


def nearest(name: str, known: Iterable[str]) -> str:
    """A question for the end of a message, if something known is spelt nearly so."""
    spellings = {one.casefold(): one for one in known}
    close = difflib.get_close_matches(name.casefold(), spellings, 1, 0.75)
    return f" (is {spellings[close[0]]} meant?)" if close else ""


@dataclass(frozen=True)
class Entry:
    value: Any  # as TOML has it, with a Decimal for a float so that its printed digits are known
    key: str
    folder: Path  # the recipe's

    def fault(self, cause: str) -> InputError:
        return InputError("bad_recipe", f"{self.key}: {cause}" if self.key else cause)

    def __contains__(self, name: str) -> bool:
        return name in self.table()

    def __getitem__(self, name: str) -> Self:
        if name not in self:
            raise self.fault(f"the key {name} is missing; add it")
        return self.table()[name]

    def is_a(self, *kinds: type) -> bool:
        return isinstance(self.value, kinds)

    def table(self, allowed: Collection[str] | None = None) -> dict[str, Self]:
        if not self.is_a(dict):
            raise self.fault("give a table of keys and values")
        own = {
            name: replace(self, value=value, key=f"{self.key}.{name}".lstrip("."))
            for name, value in self.value.items()
        }
        for name in own:
            if allowed is not None and name not in allowed:
                hint = nearest(name, allowed) or f"; choose from {some(list(allowed), 30)}"
                raise own[name].fault(f"there is no such key here{hint}")
        return own

    def by_name(self) -> dict[str, Self]:
        """TOML takes the dot in an unquoted name for a table within a table."""
        found: dict[str, Self] = {}
        for name, entry in self.table().items():
            inner = entry.by_name() if entry.is_a(dict) else {"": entry}
            found |= {f"{name}.{key}" if key else name: one for key, one in inner.items()}
        if not found:
            raise self.fault("this is empty; fill it in")
        return found

    def items(self) -> list[Self]:
        """Of a list. One value alone stands for a list of it."""
        if not self.is_a(list):
            return [self]
        if not self.value:
            raise self.fault("this is empty; fill it in")
        return [
            replace(self, value=value, key=f"{self.key}[{at}]")
            for at, value in enumerate(self.value, 1)
        ]

    def text(self) -> str:
        """A whole number will do, since an Entrez ID is one."""
        if not self.is_a(str, int) or self.is_a(bool) or not str(self.value).strip():
            raise self.fault("give some text, in quotes")
        return str(self.value).strip()

    def texts(self) -> list[str]:
        return [one.text() for one in self.items()]

    def number(self) -> float:
        if self.is_a(bool) or not self.is_a(int, Decimal) or not math.isfinite(Decimal(self.value)):
            raise self.fault(f"{self.value!s:.40} is not a finite number; give one, without quotes")
        return float(self.value)

    def choice(self, allowed: Collection[str]) -> str:
        if (word := self.text().lower()) not in allowed:
            raise self.fault(f"{word:.40} is not known; choose from {some(list(allowed), 12)}")
        return word

    def file(self) -> Path | None:
        """If it names a table. A stranger's recipe must not reach for files elsewhere."""
        if not self.is_a(str) or not self.value.lower().endswith(TABLE_ENDINGS):
            return None
        if Path(self.value).name != self.value:
            raise self.fault("put the table beside the recipe, and give only its name")
        if not (self.folder / self.value).is_file():
            raise self.fault(f"there is no {self.value:.60} beside the recipe; put it there")
        return self.folder / str(self.value)
