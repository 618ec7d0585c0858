"""Matching of IDs: exact first, then ever looser, and never where there are two ways to read."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# What a spreadsheet makes of SEPT2 or MARCH1.
SPREADSHEET_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}(-\d+)?|{_MONTH}-\d\d|\d+[-/]\d\d?[-/]\d+( .*)?", re.I
)
DATE_PRONE = re.compile(rf"{_MONTH}(t|c|ch)?\d\d?", re.I)
# An Ensembl ID's version, or the ".0" of an Entrez ID that was once read as a number.
_SUFFIX = re.compile(r"^(ens[a-z]*\d+)\.\d+$|^(\d+)\.0$", re.A)
_NO_IDS = ("", "-", "?", "0", "sp", "tr")
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.I | re.A)


def loose(identifier: str) -> str:
    name = identifier.strip().casefold()
    return name if name.isascii() else unicodedata.normalize("NFC", name)


def unversioned(identifier: str) -> str:
    name = loose(identifier)
    found = _SUFFIX.match(name) if "." in name else None
    return found[1] or found[2] if found else name


def as_number(text: str) -> float | None:
    """The number that a text spells with a decimal point, if it does."""
    return float(text) if _NUMBER.fullmatch(text.strip()) else None


def label_key(label: str) -> tuple[float, str]:
    """What labels of one class share, whatever their case or their way of writing a number."""
    number = as_number(label)
    return (math.inf, loose(label)) if number is None else (number, "")


def stems(identifier: str) -> list[str]:
    """What two IDs must share one of, to match in any way. A protein group has one a member."""
    if ";" not in identifier:
        return [unversioned(identifier)]
    return [unversioned(part) for part in identifier.split(";") if part.strip()]


def parts(identifier: str) -> list[str]:
    """The IDs that bars join. A lineage is its last taxon, and only a pair has an Entrez ID."""
    own = [unversioned(part) for part in identifier.split("|")] if "|" in identifier else []
    own = own[-1:] if own and own[0][1:3] == "__" else own
    return [one for one in own if one not in _NO_IDS and (len(own) < 3 or not one.isdigit())]


def mangled(identifier: str) -> list[str]:
    """As R's make.names has it, unless that loses a sign at its end, as in CD4+."""
    name = re.sub(r"^(?=[\d_]|\.\d|[^\w.])", "x", loose(identifier))
    return [re.sub(r"[^\w.]", ".", name)] * name[-1:].isalnum()


class Match(NamedTuple):
    """How one wanted ID was found."""

    how: str  # exact, case, version, group, alias, part, mangled, ambiguous or absent
    positions: list[int]  # its entry and that one's duplicates; if ambiguous, the rivals


# A way to match: its name, and what gives the keys of a wanted and of a found ID.
Way = tuple[str, Callable[[str], Iterable[str]], Callable[[str], Iterable[str]]]
BY_CASE: Way = ("case", lambda name: [loose(name)], lambda name: [loose(name)])


def match_features(
    wanted: Sequence[str], found: Sequence[str], aliases: Mapping[str, Collection[str]]
) -> list[Match]:
    ways: list[Way] = [
        BY_CASE,
        ("version", _whole, _whole),
        ("group", _members, _members),
        ("group", stems, stems),
        ("alias", lambda name: map(unversioned, aliases.get(name, ())), stems),
        *(("part", *keys) for keys in ((_whole, parts), (parts, _whole))),
        *(("mangled", *keys) for keys in ((mangled, _whole), (_whole, mangled))),
    ]
    return match_by(wanted, found, ways)


def _whole(identifier: str) -> list[str]:
    return [unversioned(identifier)]


def _members(identifier: str) -> list[str]:
    return [";".join(sorted(stems(identifier)))]


def match_by(wanted: Sequence[str], found: Sequence[str], ways: Iterable[Way]) -> list[Match]:
    """Exactly, then in each way in turn. What one way matches, later ones skip."""
    unused: dict[str, list[int]] = {}
    for position, name in enumerate(found):
        unused.setdefault(name, []).append(position)
    matches = [
        Match("exact", unused.pop(name)) if name in unused else Match("absent", [])
        for name in wanted
    ]
    for how, wanted_keys, found_keys in ways:
        absent = [at for at, one in enumerate(matches) if one.how == "absent"]
        spellings: dict[str, set[str]] = {}
        for name in unused if absent else ():
            for key in found_keys(name):
                spellings.setdefault(key, set()).add(name)
        options = {
            at: {name for key in wanted_keys(wanted[at]) for name in spellings.get(key, ())}
            for at in (absent if spellings else ())
        }
        claims = Counter(name for names in options.values() for name in names)
        for at, names in options.items():
            if names:
                sole = len(names) == 1 and claims[min(names)] == 1
                places = sorted(place for name in names for place in unused[name])
                matches[at] = Match(how if sole else "ambiguous", places)
        for name in claims:
            del unused[name]
    return matches
