"""This scorer as the conformance runner takes it, in one process and for both forms of input.

As a program, it is a scorer for `run.py --parsed`.
"""

import contextlib
import importlib.util
import io
import json
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from click.testing import CliRunner

import scorer
from scorer import validation
from scorer.commands.exits import EXIT_OF
from scorer.commands.main import sigscore
from scorer.core.errors import SigError
from scorer.core.samples import Chip, Lane, Samples

_FOUND = importlib.util.spec_from_file_location(
    "run", Path(__file__).parents[1] / "spec" / "conformance" / "run.py"
)
runner = importlib.util.module_from_spec(_FOUND)
_FOUND.loader.exec_module(runner)


def examined(command, **_):
    """What `validate` has its child process do, without the time that one takes to start."""
    with (
        mock.patch("sys.argv", ["", command[-1]]),
        mock.patch("resource.setrlimit"),
        contextlib.redirect_stdout(io.StringIO()) as output,
    ):
        validation.examine()
    return mock.Mock(stdout=output.getvalue())


def scored(file, given):
    def columns(rows):
        titles = dict.fromkeys(title for row in rows for title in row)
        return {title: [str(row.get(title, "")) for row in rows] for title in titles}

    signature, own = scorer.load(file), given["samples"]
    samples = Samples(
        [one["sample"] for one in own],
        given.get("features", ()),
        np.array([one["values"] for one in own], float),
        lanes=[Lane(**one["lane"]) for one in own if "lane" in one],
        chip=Chip(**given["chip"]) if "chip" in given else None,
    )
    options = {key: given.get(key) for key in ("scale", "platform")}
    if "covariates" in own[0]:
        options["covariates"] = columns(
            [{"sample": one["sample"]} | one["covariates"] for one in own]
        )
    if "role" in own[0]:
        options["samples"] = columns(
            [{key: one[key] for key in one if key != "values"} for one in own]
        )
    try:
        return list(signature.score(samples, **options).records())
    except scorer.InputError as error:
        failed = {"status": "error", "reason": error.code, "signature": signature.digest}
        return [dict.fromkeys(runner.REQUIRED) | failed]


def in_process(arguments, given):
    if arguments[2] != "-":
        with mock.patch.object(validation, "subprocess", mock.Mock(run=examined)):
            result = CliRunner().invoke(sigscore, arguments)
        return result.exit_code, result.stdout
    try:
        rows = scored(arguments[1], json.loads(given))
    except SigError as error:
        return EXIT_OF[type(error)], ""
    return 4 * any(row["status"] == "error" for row in rows), json.dumps(rows)


def failures(*, parsed):
    for case in runner.CASES:
        if fault := runner.failure(in_process, case, parsed=parsed):
            yield f"{case['name']}: {fault}"


if __name__ == "__main__":
    code, text = in_process(sys.argv[1:], sys.stdin.read())
    print(text, end="")
    sys.exit(code)
