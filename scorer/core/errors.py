"""What goes wrong, as data: an error that ends a call, or a reason that withholds one result."""

from collections.abc import Callable, Sequence
from string import Formatter
from typing import NamedTuple

OK, NO_CALL, ERROR, CONTROL = "ok", "no_call", "error", "control"

# From an option's keyword to the way that the user types it.
Spelling = Callable[[str], str]


def as_keyword(option: str) -> str:
    return f"{option}="


class Message:
    """Text that names options. A `{field}` that is given no value is an option's keyword."""

    def __init__(self, template: str, /, **values: object) -> None:
        self.template, self.values = template, values

    def spelt(self, spell: Spelling) -> str:
        fields = (field for _, field, _, _ in Formatter().parse(self.template) if field)
        values = {
            name: value.spelt(spell) if isinstance(value, Message) else value
            for name, value in self.values.items()
        }
        options = {field: spell(field) for field in fields if field not in values}
        return self.template.format_map(values | options)

    def __str__(self) -> str:
        return self.spelt(as_keyword)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and vars(self) == vars(other)


class Reason(NamedTuple):
    """Why a sample has its status: a stable code, then what was seen, the limit and the remedy."""

    code: str
    detail: str | Message
    status: str = NO_CALL

    @property
    def withholds(self) -> bool:
        return self.status != OK

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class SigError(Exception):
    """A fault that the user can mend.

    Its `code` is stable, and its `message` gives the cause and the remedy. `file` is the file at
    fault, if there is one, and `options` are the keywords that the message names.
    """

    def __init__(self, code: str, detail: str | Message, file: str | None = None) -> None:
        super().__init__(code, detail)
        self.code, self.detail, self.file = code, detail, file
        self.aliases: dict[str, str] = {}  # other keywords for options, as for a second table's

    @property
    def message(self) -> str:
        return self._spelt(as_keyword)

    @property
    def options(self) -> tuple[str, ...]:
        named: dict[str, str] = {}
        self._spelt(lambda option: named.setdefault(option, option))
        return tuple(named)

    def spelt(self, spell: Spelling) -> str:
        return f"{self.file}: {self._spelt(spell)}" if self.file else self._spelt(spell)

    def _spelt(self, spell: Spelling) -> str:
        detail = Message("{detail}", detail=self.detail)
        return detail.spelt(lambda option: spell(self.aliases.get(option, option)))

    def __str__(self) -> str:
        return self.spelt(as_keyword)


class UsageError(SigError, ValueError):
    """Options that are missing, or that do not fit together."""


class InputError(SigError, ValueError):
    """Data or labels that cannot be used."""


class OutputError(SigError):
    """A result that could not be saved."""


class Finding(NamedTuple):
    code: str
    location: str  # a path in the file, and on into its manifest
    message: str


class SignatureError(SigError):
    """A signature that breaks the format. `findings` lists each defect with its place."""

    def __init__(self, code: str, detail: str, file: str | None = None) -> None:
        super().__init__(code, detail, file)
        self.findings = [Finding(code, "", detail)]


def some(names: Sequence[str], most: int = 5) -> str:
    """List the first few names for a message."""
    shown = ", ".join(
        name if len(name) <= 60 else f"{name[:20]}...{name[-37:]}" for name in names[:most]
    )
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"
