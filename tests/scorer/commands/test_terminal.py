"""The programs as a shell runs them."""

import os
import signal
import subprocess
import sys

import click
import pytest

import scorer
from sigfmt.commands import sigfmt as program
from tests.helpers import EXAMPLE, ROOT, read_frame, run, save

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and a pseudo-terminal")

OUTSIDE = EXAMPLE / "outside.tsv"


def start(*arguments, **streams):
    # A background job's children would inherit its deafness to Ctrl-C and to a hang-up.
    numbers = (signal.SIGINT, signal.SIGHUP)
    before = [signal.signal(number, signal.default_int_handler) for number in numbers]
    try:
        return subprocess.Popen([sys.executable, "-m", "sigfmt", *arguments], text=True, **streams)
    finally:
        list(map(signal.signal, numbers, before))


def on_terminal(*arguments):
    screen, terminal = os.openpty()
    with start(*arguments, stdout=terminal, stderr=subprocess.DEVNULL) as process:
        pass
    os.write(terminal, b".")
    os.close(terminal)
    with os.fdopen(screen, "rb") as stream:
        return process.returncode, stream.read1().decode()


def test_a_terminal_gets_an_aligned_table(signature, signature_file, tmp_path):
    frame = read_frame(OUTSIDE)[:3].set_axis(["a", "b\x1b[2J", "a longer name"])
    frame.iloc[2] = 0
    _, shown = on_terminal("score", signature_file, save(frame, tmp_path / "data.tsv"))
    header, *rows = shown.splitlines()[:4]
    assert not {"\t", "\x1b"} & set(shown)
    for line, row in zip(rows, signature.score(frame), strict=True):
        assert line[header.index("status") :].startswith(row.status)
        assert line[: header.index("score") + 5].endswith(f"{row.score:.3f}")
    assert shown.count(signature.digest) == 1
    assert "constant_sample, as in a longer name: all values are equal" in shown


def test_a_page_is_not_poured_onto_a_terminal(signature_file):
    assert on_terminal("report", signature_file) == (2, ".")


@pytest.mark.parametrize("command", ["score", "report"])
def test_a_closed_pipe_ends_quietly(signature_file, command):
    reader, writer = os.pipe()
    os.close(reader)
    with start(command, signature_file, OUTSIDE, stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        assert (process.communicate()[1], process.returncode) == ("", 141)


@pytest.mark.parametrize(("name", "said"), [("INT", "Interrupted.\n"), ("TERM", ""), ("HUP", "")])
def test_a_signal_ends_at_once_and_keeps_the_old_output(signature_file, tmp_path, name, said):
    number = getattr(signal, f"SIG{name}")
    (output := tmp_path / "out.tsv").write_text("old")
    os.mkfifo(slow := tmp_path / "slow")
    arguments = [
        "score",
        signature_file,
        OUTSIDE,
        slow,
        "-o",
        output,
        "--force",
        "--match-log",
        tmp_path / "log",
    ]
    # Opening the pipe waits until a worker reads it. That worker then never ends.
    with start(*arguments, stderr=subprocess.PIPE) as process, slow.open("w"):
        process.send_signal(number)
        assert (process.communicate(timeout=30)[1], process.returncode) == (said, 128 + number)
    assert (output.read_text(), set(tmp_path.iterdir())) == ("old", {output, slow})


def test_the_version_is_one_line():
    assert run("--version").stdout == f"sigfmt {scorer.__version__}\n"


@pytest.mark.parametrize("name", program.modules)
def test_every_option_has_help(name):
    options = program.get_command(None, name).params
    assert not [one.name for one in options if isinstance(one, click.Option) and not one.help]


def test_labels_may_come_through_a_pipe(signature, tmp_path):
    options = ["--scale", "log2", "--target", "bcr_abl", "--platform", "HG-U95Av2"]
    data, output = EXAMPLE / "training.tsv", tmp_path / "a.h5"
    with start(
        "train", data, "--labels", "-", *options, "-o", output, stdin=subprocess.PIPE
    ) as process:
        process.communicate((EXAMPLE / "training_labels.tsv").read_text())
    assert scorer.load(output).digest == signature.digest


def test_a_table_of_several_classes_shows_their_probabilities():
    kept = ROOT / "tests" / "released" / "format1"
    shown = run("score", kept / "zero_sum_classes.sig.h5", kept / "counts.tsv", "--format", "table")
    header, *_, reason, last = shown.stdout.splitlines()
    assert header.split()[3:] == ["prob_high", "prob_low", "prob_middle", "reason"]
    assert (", as in " in reason, last.startswith("signature: ")) == (True, True)
