"""Runs the conformance cases against a scorer: python run.py COMMAND [ARGUMENT...]"""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def call(command, *arguments):
    paths = [str(HERE / one) if one.startswith("files/") else one for one in arguments]
    done = subprocess.run([*command, *paths, "--format", "json"], capture_output=True, timeout=120)
    return done.returncode, json.loads(done.stdout)


def agrees(key, got, expected):
    if isinstance(expected, float):
        return isinstance(got, int | float) and abs(got - expected) <= 1e-8 * (1 + abs(expected))
    return (got and got.partition(":")[0] if key == "reason" else got) == expected


def failure(command, case):
    status, verdicts = call(command, "validate", case["file"])
    codes = [finding["code"] for finding in verdicts[0]["findings"]]
    if "code" in case:
        return None if status == 3 and case["code"] in codes else f"exit {status} with {codes}"
    if status != 0:
        return f"the file is refused with {codes}"
    status, rows = call(command, "score", case["file"], *case["arguments"])
    if status != 4 * any(row["status"] == "error" for row in case["results"]):
        return f"scoring exits with {status}"
    for row, expected in zip(rows, case["results"], strict=True):
        for key, value in expected.items():
            if not agrees(key, row[key], value):
                return f"{expected['sample']} has {key} {row[key]!r}, not {value!r}"
    return None


def main(command):
    cases, failed = json.loads((HERE / "cases.json").read_text()), 0
    for case in cases:
        try:
            fault = failure(command, case)
        except (LookupError, TypeError, ValueError, subprocess.TimeoutExpired) as error:
            fault = f"the output is not as specified ({error!r})"
        if fault:
            failed += 1
            print(f"FAILED {case['name']}: {fault}")
    print(f"{len(cases) - failed} of {len(cases)} cases pass")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
