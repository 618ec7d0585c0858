"""Finds each sample's covariates in a sample sheet."""

import os
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from scorer.core.covariates import Covariate, CovariateValues
from scorer.core.errors import InputError, Reason
from scorer.core.samples import Samples
from scorer.readers.sheet_sources import as_sheet

Outcome = Samples | InputError


class CovariateSheet:
    def __init__(self, given: Any, wanted: Sequence[Covariate], samples: Samples | None) -> None:
        names = [covariate.name for covariate in wanted]
        if hasattr(given, "to_frame") and isinstance(given.name, str) and names[0] not in given:
            given = given.to_frame()  # a Series says by its name what it holds
        self.sheet = as_sheet(given, "the covariates", names, samples=samples)
        self.columns = {
            one.name: self.sheet.column(one.name, numeric=not one.levels) for one in wanted
        }

    def covariates(self, names: Sequence[str], files: Sequence[object]) -> list[CovariateValues]:
        """For all the samples of a run."""
        joined = self.sheet.join(names, files)
        found: list[CovariateValues] = [
            {heading: cells.get(name or "", "") for heading, cells in self.columns.items()}
            for name in joined.ids
        ]
        for at, name in joined.contested.items():
            found[at] = Reason(
                "missing_covariate",
                f"the row {name} of the covariates and this sample do not match one to one; "
                "give each sample an ID of its own, spelt as in its row",
            )
        return found

    def covariates_by_file(
        self, paths: Sequence[Path], read: Callable[[Path], Outcome]
    ) -> tuple[dict[int, Outcome], dict[int, list[CovariateValues]]]:
        """The join needs every file's names before the first is scored, so all are read ahead.

        The first result has what need not or cannot be read again: a lone file, and pipes.
        """
        held, names = {}, {}
        for at, path in enumerate(paths):
            samples = read(path)
            names[at] = samples.names if isinstance(samples, Samples) else ()
            if len(paths) == 1 or not os.path.isfile(path):  # noqa: PTH113
                held[at] = samples
        files = [paths[at] for at, own in names.items() for _ in own]
        found = iter(self.covariates([name for own in names.values() for name in own], files))
        return held, {at: list(islice(found, len(own))) for at, own in names.items()}
