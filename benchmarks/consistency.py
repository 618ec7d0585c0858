"""Consistency.

`sigfmt consistency` on GSE177477, infected against healthy, with internal sets of 20 arrays.
Brackets hold 95% intervals. Over eight other studies, Kostka and Spang (2008) found medians of 99%
by value and 82% by reference. In this cohort, group is largely confounded with scan date, so the
figures say nothing of clinical accuracy. The run takes about half an hour.
"""

import sigfmt
from benchmarks.arrays import cohort
from benchmarks.harness import markdown

DRAWS = {"rma": 300, "vsn-rma": 60}


def measure(_scratch):
    files, layout, labels = cohort()
    rows = []
    for normalize, draws in DRAWS.items():
        for method in ("pam", "svm"):
            options = {"layout": layout, "normalize": normalize, "method": method, "draws": draws}
            result = sigfmt.consistency(files, labels, **options)
            both = (result.by_value, result.by_reference)
            cells = [f"{one.share}, kappa {one.kappa:.2f}" if one else "" for one in both]
            rows.append([normalize, method, draws, *cells, result.gain or ""])
    return markdown(["Protocol", "Learner", "Draws", "By value", "By reference", "Gain"], rows)
