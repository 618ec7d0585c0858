"""Which controls each sample answers to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from scorer.core.controls import withholding
from scorer.core.errors import ERROR, Reason
from scorer.readers.roster import Entry
from scorer.results import Result


class Place(NamedTuple):
    """A sample's place in its run."""

    entry: Entry
    controls: tuple[Result, ...]  # those of its run; for a control, itself
    fault: Reason | None  # why it gets no call, whatever its values

    def result(self, scored: Result) -> Result:
        entry = self.entry
        if entry.control and scored.status != ERROR:
            return self.controls[0]
        role = entry.control.role if entry.control else scored.role
        return replace(
            scored, sample=entry.sample, run=entry.run, role=role, controls=self.controls
        )


def placed(
    entries: Sequence[Sequence[Entry]],
    controls: Mapping[tuple[int, int], Result],
    missing: Sequence[Result],
) -> list[list[Place]]:
    """`controls` are by file and row. The `missing` ones are listed, but not in the data.

    A control stands for its run. If that has no patient in the control's file, it stands for the
    file too; and if that has none either, for all. So no sheet can leave a control without effect.
    """
    patients = {(at, one.run) for at, own in enumerate(entries) for one in own if not one.control}
    files, runs = {at for at, _ in patients}, {run for _, run in patients}
    by_scope: dict[int | str | None, list[Result]] = {}
    for (at, row), control in controls.items():
        listed = entries[at][row].listed
        scopes: list[int | str | None] = [control.run] * listed
        if not listed or (at, control.run) not in patients:
            scopes.append(at if at in files or control.run in runs or not listed else None)
        for scope in scopes:
            by_scope.setdefault(scope, []).append(control)
    for control in missing:
        by_scope.setdefault(control.run, []).append(control)
    known: dict[tuple[int, str | None], tuple[tuple[Result, ...], Reason | None]] = {}

    def place(at: int, row: int, entry: Entry) -> Place:
        if entry.control:
            return Place(entry, (controls[at, row],), controls[at, row].cause)
        if (at, entry.run) not in known:
            found = (one for scope in (at, entry.run, None) for one in by_scope.get(scope, ()))
            own = tuple({id(one): one for one in found}.values())
            known[at, entry.run] = (
                own,
                withholding((one.role, one.cause) for one in own if one.cause),
            )
        own, failure = known[at, entry.run]
        return Place(entry, own, entry.fault or failure)

    return [[place(at, row, one) for row, one in enumerate(own)] for at, own in enumerate(entries)]
