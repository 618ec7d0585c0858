"""Writes the conformance cases: python make_cases.py [FOLDER]"""

import json

import arithmetic_cases
import check_cases
import file_cases
import input_cases
import lab_cases
from building import FOLDER, cases
from tracing import CASES_OF

(FOLDER / "files").mkdir(exist_ok=True)
for module in (arithmetic_cases, input_cases, check_cases, lab_cases, file_cases):
    for name, make in vars(module).items():
        if name.endswith("_cases"):
            make()

assert set(" ".join(CASES_OF.values()).split()) == {case["name"] for case in cases}
lines = []
for case in cases:
    tested = [number for number, names in CASES_OF.items() if case["name"] in names.split()]
    lines.append(json.dumps({"name": case["name"], "requirements": tested} | case))
(FOLDER / "cases.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
