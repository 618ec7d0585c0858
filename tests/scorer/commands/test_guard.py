"""No command costs the user a file."""

import os
import shlex
import subprocess
import sys

import pytest

from scorer.signature import Signature
from tests.helpers import EXAMPLE, ROOT, run

OUTSIDE = EXAMPLE / "outside.tsv"
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs a shell and /dev/fd")


@pytest.fixture
def shell(signature_file, tmp_path):
    def call(line):
        score = shlex.join([sys.executable, "-m", "scorer", "score", str(signature_file)])
        line = line.replace("SCORE", score).replace("DATA", shlex.quote(str(OUTSIDE)))
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        done = subprocess.run(
            line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        return done

    return call


@posix
@pytest.mark.parametrize(
    "where", ["/dev/stdout >> log", "/dev/fd/3 3>> log", "/dev/stderr 2>> log"]
)
def test_a_log_keeps_its_earlier_lines(shell, tmp_path, where):
    (tmp_path / "log").write_text("earlier\n")
    assert shell(f"SCORE DATA -o {where}").returncode == 0
    assert (tmp_path / "log").read_text().startswith("earlier\nsample\tstatus")


@posix
@pytest.mark.parametrize(
    "line",
    [
        "SCORE - -o data.tsv --force < data.tsv",
        "SCORE DATA -o new --match-log ./new",
        "SCORE DATA --match-log data.tsv --force >> data.tsv",
    ],
)
def test_one_file_cannot_have_two_uses(shell, tmp_path, line):
    (data := tmp_path / "data.tsv").write_bytes(OUTSIDE.read_bytes())
    assert "would_overwrite" in shell(line).stderr
    assert (list(tmp_path.iterdir()), data.read_bytes()) == ([data], OUTSIDE.read_bytes())


@posix
@pytest.mark.parametrize(
    ("rest", "code"),
    [(">&-", 1), ("-o out >&-", 0), ("-o out 2>&- <&-", 0), ("--help > /dev/full", 1)],
)
def test_a_closed_or_full_stream_gives_no_traceback(shell, rest, code):
    assert shell(f"SCORE DATA {rest}").returncode == code


@posix
def test_a_full_disk_leaves_neither_output(shell, tmp_path):
    done = shell("trap '' XFSZ; ulimit -f 12; SCORE DATA -o out --match-log log")
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])


def test_running_out_of_memory_is_one_line(signature_file, tmp_path, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError
        yield

    monkeypatch.setattr(Signature, "stream_files", exhausted)
    done = run("score", signature_file, OUTSIDE, "-o", tmp_path / "out", code=1)
    assert ("out of memory" in done.stderr, list(tmp_path.iterdir())) == (True, [])


@pytest.mark.parametrize(
    "command",
    [
        ["score", "-o"],
        ["score", "--format", "csv", "-o"],
        ["score", "--format", "json", "-o"],
        ["score", "--format", "table", "-o"],
        ["score", "--match-log"],
        ["normalize", "-o"],
        ["normalize", "--format", "csv", "-o"],
        ["report", "-o"],
    ],
    ids=" ".join,
)
def test_only_a_command_s_own_output_is_replaced_unasked(signature_file, tmp_path, command):
    (file := tmp_path / "p1.html").write_bytes(OUTSIDE.read_bytes())
    arguments = [command[0], signature_file, OUTSIDE, *command[1:], file]
    assert "--force" in run(*arguments, code=2).stderr
    assert file.read_bytes() == OUTSIDE.read_bytes()
    run(*arguments, "--force")
    assert file.read_bytes() != OUTSIDE.read_bytes()
    run(*arguments)


def test_compare_replaces_only_its_own_tables(tmp_path):
    arguments = ["compare", OUTSIDE, OUTSIDE, "-o", tmp_path]
    (tmp_path / "adjusted.tsv").write_text("feature\tmine\n")
    run(*arguments, code=2)
    run(*arguments, "--force")
    run(*arguments)


def test_results_with_a_user_s_column_and_a_larger_table_are_not_replaced(signature_file, tmp_path):
    for command, added in (("score", "\tnote"), ("normalize", "0\tmore")):
        lines = run(command, signature_file, OUTSIDE).stdout.splitlines()
        (file := tmp_path / command).write_text("".join(f"{line}{added}\n" for line in lines))
        run(command, signature_file, OUTSIDE, "-o", file, code=2)
