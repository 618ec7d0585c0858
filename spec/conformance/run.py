"""Runs the conformance cases against a scorer.

python run.py [--parsed] [--only NAME,NAME] COMMAND [ARGUMENT...]
"""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
CASES = json.loads((HERE / "cases.json").read_text())
REQUIRED = json.loads((HERE.parent / "results.schema.json").read_text())["items"]["required"]
ANY_TABLE, ANY_INPUT = "files/cutoffs.tsv", {"features": ["g0"], "samples": []}


def as_process(command, arguments, given):
    """The exit code and the output, with `given` as the standard input."""
    done = subprocess.run([*command, *arguments], input=given, capture_output=True, timeout=120)
    return done.returncode, done.stdout


def agrees(key, got, expected):
    if isinstance(expected, float):
        return isinstance(got, int | float) and abs(got - expected) <= 1e-8 * (1 + abs(expected))
    return (got and got.partition(":")[0] if key == "reason" else got) == expected


def failure(scorer, case, *, parsed):
    """How a case fails, or None. `scorer` is as `as_process`, without its command."""
    try:
        return _failure(scorer, case, parsed)
    except (LookupError, TypeError, ValueError, subprocess.TimeoutExpired) as error:
        return f"the output is not as specified ({error!r})"


def _failure(scorer, case, parsed):
    def call(verb, arguments, given=None):
        arguments = [verb, case["file"], *arguments, "--format", "json"]
        paths = [str(HERE / one) if one.startswith("files/") else one for one in arguments]
        return scorer(paths, json.dumps(given).encode() if given else b"")

    def score(arguments, given):
        return call("score", ["-"], given) if parsed else call("score", arguments)

    status, output = call("validate", case.get("arguments", ()) if "code" in case else ())
    codes = [finding["code"] for finding in json.loads(output)[0]["findings"]]
    if code := case.get("code"):
        if status != 3 or code not in codes:
            return f"validation exits with {status}, and finds {codes}"
        if "arguments" not in case and (status := score([ANY_TABLE], ANY_INPUT)[0]) != 3:
            return f"scoring with the invalid file exits with {status}"
        return None
    if status != 0 or codes:
        return f"the file is refused with {codes}"
    if "input" not in case:
        return None
    status, output = score(case["arguments"], case["input"])
    rows = case.get("results", ())
    if status != (2 if case.get("refused") else 4 * any(row["status"] == "error" for row in rows)):
        return f"scoring exits with {status}"
    for row, expected in zip(json.loads(output or "[]"), rows, strict=True):
        if absent := [key for key in REQUIRED if key not in row]:
            return f"a row lacks {absent}"
        for key, value in (expected | {"signature": case["digest"]}).items():
            if not agrees(key, row[key], value):
                return f"{row['sample']} has {key} {row[key]!r}, not {value!r}"
    return None


def main():
    parser = argparse.ArgumentParser(usage=__doc__.splitlines()[-1])
    parser.add_argument("--parsed", action="store_true", help="give vectors in place of files")
    parser.add_argument("--only", help="the cases or requirements to run, with commas between")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    only = set((options.only or "").split(","))
    cases = [one for one in CASES if not options.only or only & {one["name"], *one["requirements"]}]
    if not (options.command and cases):
        parser.error("give a scorer's command, and only the names of cases or requirements")
    judge = partial(failure, partial(as_process, options.command), parsed=options.parsed)
    failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            for case, fault in zip(cases, pool.map(judge, cases), strict=True):
                if fault:
                    failed += 1
                    print(f"FAILED {case['name']} ({', '.join(case['requirements'])}): {fault}")
        except OSError as error:
            parser.error(f"{options.command[0]} cannot be run: {error.strerror}")
    print(f"{len(cases) - failed} of {len(cases)} cases pass")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
