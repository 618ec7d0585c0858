import json
import os
import subprocess
import sys

import pytest

import scorer
import sigfmt
from sigfmt import dependencies as extra
from tests.helpers import EXAMPLE, forged, made_up, read_frame, run, save, table_of, trained

OUTSIDE = EXAMPLE / "outside.tsv"
TRAIN = ["train", EXAMPLE / "training.tsv", "--labels", EXAMPLE / "training_labels.tsv"]
TRAIN += ["--target", "bcr_abl", "--scale", "log2"]


def test_train_equals_the_python_call_and_says_what_it_chose(signature, tmp_path):
    result = run(*TRAIN, "--platform", "HG-U95Av2", "-o", tmp_path / "a.sig.h5")
    assert scorer.load(tmp_path / "a.sig.h5").digest == signature.digest
    assert "binomial" in result.stderr
    assert "high score means positive" in result.stderr
    assert result.stdout == ""


def test_train_with_zones_and_a_description(tmp_path):
    options = ["--lambda", "0.1", "--cutoffs", "-1,1", "--calls", "no, unsure,yes", "--name", "ALL"]
    run(*TRAIN, *options, "-o", tmp_path / "a.sig.h5")
    text = run("inspect", tmp_path / "a.sig.h5").stdout
    assert all(part in text for part in ("no <= -1 < unsure <= 1 < yes", "lambda 0.1", "ALL"))


def test_a_signature_is_replaced_only_by_force(signature, tmp_path):
    path = tmp_path / "a.sig.h5"
    path.write_text("precious")
    assert "--force" in run(*TRAIN, "-o", path, code=2).stderr
    with pytest.raises(scorer.UsageError):
        sigfmt.write(signature, path)
    run(*TRAIN, "--lambda", "99", "-o", path, "--force", code=4)
    assert path.read_text() == "precious"
    run(*TRAIN, "--lambda", "0.1", "-o", path, "--force")
    assert list(tmp_path.iterdir()) == [path]
    assert scorer.load(path).features


def test_score_prints_the_designed_columns_exactly(signature, signature_file):
    table = table_of(run("score", signature_file, OUTSIDE).stdout)
    probabilities = ["prob_negative", "prob_positive"]
    assert list(table) == [
        "sample",
        "status",
        "call",
        "score",
        *probabilities,
        "reason",
        "signature",
    ]
    results = signature.score_files(OUTSIDE)
    assert list(map(float, table["score"])) == list(results.score)
    assert set(table["signature"]) == {signature.digest}
    as_json = json.loads(run("score", signature_file, OUTSIDE, "--format", "json").stdout)
    assert as_json == list(results.records())


def test_exit_codes(signature, signature_file, tmp_path):
    flat = save(read_frame(OUTSIDE)[:1] * 0, tmp_path / "flat.tsv")
    assert "constant_sample" in run("score", signature_file, flat).stderr
    run("score", signature_file, flat, "--strict", code=5)
    run("score", signature_file, code=2)
    run("score", OUTSIDE, OUTSIDE, code=3)
    run("score", signature_file, OUTSIDE, "--expect-digest", "0" * 64, code=3)
    run("score", signature_file, OUTSIDE, "--expect-digest", signature.digest.upper())
    run("score", signature_file, OUTSIDE, "-o", tmp_path / "no" / "folder", code=1)


def test_a_damaged_file_gets_one_row_and_the_others_are_scored(signature_file, tmp_path):
    cut = tmp_path / "cut.tsv"
    cut.write_bytes(OUTSIDE.read_bytes()[:-100])
    result = run("score", signature_file, cut, OUTSIDE, "-o", tmp_path / "out.tsv", code=4)
    table = table_of((tmp_path / "out.tsv").read_text())
    assert (table["sample"][0], table["status"][0], len(table)) == (str(cut), "error", 33)
    assert "cut.tsv: line 801" in result.stderr
    run("normalize", signature_file, OUTSIDE, cut, "-o", tmp_path / "values.tsv", code=4)
    assert not (tmp_path / "values.tsv").exists()


def test_output_never_replaces_an_input(signature_file, tmp_path):
    data = save(read_frame(OUTSIDE), tmp_path / "data.tsv")
    for precious in (data, signature_file):
        before = precious.read_bytes()
        run("score", signature_file, data, "-o", precious, code=2)
        assert precious.read_bytes() == before


def test_a_failed_write_keeps_the_old_file(signature_file, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "out.tsv").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert (
        "No space"
        in run(
            "score", signature_file, OUTSIDE, "-o", tmp_path / "out.tsv", "--force", code=1
        ).stderr
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_stdout_is_an_error(signature_file):
    command = [sys.executable, "-m", "scorer", "score", signature_file, OUTSIDE]
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("error: stdout")
    assert done.stderr.count("\n") == 1


def test_normalize_prints_features_by_samples(signature, signature_file, tmp_path):
    run("normalize", signature_file, OUTSIDE, "-o", tmp_path / "values.tsv")
    assert read_frame(tmp_path / "values.tsv").equals(read_frame(OUTSIDE)[list(signature.features)])


def test_validate_reports_each_file(signature, signature_file):
    assert signature.digest in run("validate", signature_file).stdout
    output = run("validate", OUTSIDE, signature_file, "--format", "json", code=3).stdout
    bad, good = json.loads(output)
    assert (bad["valid"], bad["findings"][0]["code"]) == (False, "not_a_signature")
    assert (good["valid"], good["digest"]) == (True, signature.digest)


def test_inspect_as_json(signature, signature_file):
    shown = json.loads(run("inspect", signature_file, "--format", "json").stdout)
    assert shown["digest"] == signature.digest
    assert list(shown["weights"].values()) == list(signature.weights)


def test_text_from_files_stays_text(tmp_path):
    names = ["=1+1", "-2", "a\x1b[2Jb"]
    data = save(made_up(samples=3)[0].set_axis(names), tmp_path / "data.tsv")
    path = forged(trained(), tmp_path / "a.h5", lambda m: m["about"].update(name="\x1b]0;x\x07"))
    assert list(table_of(run("score", path, data).stdout)["sample"]) == [
        "'=1+1",
        "-2",
        "a\\x1b[2Jb",
    ]
    as_json = json.loads(run("score", path, data, "--format", "json").stdout)
    assert [row["sample"] for row in as_json] == names
    assert "\\x1b]0;x\\x07" in run("inspect", path).stdout


def test_without_the_extra_sigfmt_says_how_to_get_it(signature_file, monkeypatch):
    monkeypatch.setattr(extra, "PACKAGES", ("a_package_that_is_absent",))
    assert 'pip install ".[train]"' in run("train", code=2).stderr
    run("inspect", signature_file)


def test_the_scorer_stays_light(signature_file):
    program = (
        "import sys, scorer.commands.main; scorer.load(sys.argv[1]).score_files(sys.argv[2]);"
        "print(*sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program, signature_file, OUTSIDE])
    assert not {b"sigfmt", b"scipy", b"pandas", b"sklearn"} & set(output.split())


def test_the_match_log_is_written_when_matching_fails(signature, signature_file, tmp_path):
    frame = read_frame(OUTSIDE)[:1]
    data = save(frame[[*frame, signature.features[0]]], tmp_path / "data.tsv")
    run("score", signature_file, data, "--match-log", tmp_path / "log", code=4)
    log = table_of((tmp_path / "log").read_text()).set_index("feature")
    assert " | " in log["found"][signature.features[0]]


def test_the_output_s_ending_chooses_its_format(signature_file, tmp_path):
    for style in ("csv", "json"):
        run("score", signature_file, OUTSIDE, "-o", tmp_path / f"a.{style}")
        printed = run("score", signature_file, OUTSIDE, "--format", style).stdout
        assert (tmp_path / f"a.{style}").read_text() == printed
    assert (tmp_path / "a.csv").read_text().startswith("sample,status,call,")


def test_every_command_loads_without_the_extra():
    code = (
        "import sys; from sigfmt.dependencies import PACKAGES;"
        "sys.modules.update(dict.fromkeys(PACKAGES));"
        "from sigfmt.commands import sigfmt; sigfmt(['--help'])"
    )
    assert b"report" in subprocess.check_output([sys.executable, "-c", code])
