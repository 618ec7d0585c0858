"""What a file says of itself, and the help that asks for it."""

import re

import pytest

import scorer
import sigfmt
from tests.helpers import EXAMPLE, made_up, run, save

STATED = {
    "--organism": "Homo sapiens",
    "--specimen": "bone marrow",
    "--annotation": "NetAffx 36",
    "--value-unit": "RMA",
    "--time-unit": "months",
    "--accession": "E-X-1",
}


def test_what_is_stated_is_shown(tmp_path):
    options = [word for pair in STATED.items() for word in pair]
    options += ["--doi", "https://www.doi.org/10.1000%2F182", "--scale", "log2"]
    run("import", EXAMPLE / "weights.tsv", *options, "-o", path := tmp_path / "a.h5")
    assert scorer.load(path).manifest["about"]["doi"] == "10.1000/182"
    for shown in (run("inspect", path).stdout, sigfmt.report(path)):
        assert [text for text in [*STATED.values(), "10.1000/182"] if text not in shown] == []


def test_a_child_keeps_the_origin_and_not_the_platform_s_unit():
    frame, labels = made_up()
    about = sigfmt.About(organism="Homo sapiens", accessions="GSE1, GSE2,GSE1,")
    parent = sigfmt.train(
        frame, labels, target="state", scale="log2", about=about, value_unit="TPM"
    )
    child = sigfmt.calibrate(parent, frame + 1, bridge=frame, scale="log2", platform="p")
    assert child.manifest["about"]["accessions"] == ["GSE1", "GSE2"]
    assert parent.summary()["Value unit"] == "TPM"
    assert "Value unit" not in child.summary()


def test_a_slip_in_the_doi_is_refused(tmp_path):
    options = ["--doi", "GSE1", "--scale", "log2", "-o", tmp_path / "a.h5"]
    assert "bad_doi" in run("import", EXAMPLE / "weights.tsv", *options, code=2).stderr


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"value_unit": "x" * 201}, "too_long"),
        ({"about": sigfmt.About(doi=10.1)}, "bad_doi"),
        ({"about": sigfmt.About(time_unit="days")}, "unused_option"),
    ],
)
def test_a_slip_shows_before_any_data_is_read(options, code):
    with pytest.raises(scorer.UsageError) as refusal:
        sigfmt.train("absent.tsv", "absent.csv", target="state", scale="log2", **options)
    assert refusal.value.code == code


@pytest.mark.parametrize("command", ["train", "import", "calibrate"])
def test_every_option_has_a_section_of_the_help(command):
    text = run(command, "--help").stdout
    assert re.findall(r"--[\w-]+", text.partition("Other options:")[2]) == ["--help"]
    assert "--output" in text.partition("Start with these:")[2].partition("\n\n")[0]


def test_a_healthy_class_that_scores_high_is_pointed_out(tmp_path):
    frame, labels = made_up()
    labels["state"].replace({"ill": "AAA", "well": "Control"}).to_csv(tmp_path / "a.csv")
    options = ["--labels", tmp_path / "a.csv", "--target", "state", "--scale", "log2"]
    said = run("train", save(frame, tmp_path / "a.tsv"), *options, "-o", tmp_path / "a.h5").stderr
    assert "a high score means Control, so" in said
    assert "give --positive" in said
