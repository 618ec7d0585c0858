"""Sample sheets and controls."""

import json

import numpy as np
import pandas as pd
import pytest
from jsonschema import Draft202012Validator

import scorer
import sigfmt
from scorer.readers.roles import role_named
from tests.helpers import ROOT, codes, made_up, run, save, table_of, trained
from tests.instruments import rcc

DIFFERENCE = sigfmt.import_weights({"A": 1, "B": -1}, scale="ct", cutoffs=[0], calls=["no", "yes"])
COUNTS = made_up("counts", 6, seed=1)[0]
FAILED, PASSED = "control_failed", "control_passed"


def plate(path, blank="Undetermined", names=("P1", "P2")):
    rows = [f"{name},{target},{ct}" for name in names for target, ct in (("A", 25), ("B", 22))]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["sample,target,ct", *rows, f"NTC,A,{blank}", "NTC,B,"]))
    return path


def sheet(tmp_path, text):
    (tmp_path / "sheet.csv").write_text(text.replace(" / ", "\n"))
    return tmp_path / "sheet.csv"


def scored(tmp_path, files, text=None):
    return DIFFERENCE.score_files(files, platform="any", samples=text and sheet(tmp_path, text))


@pytest.mark.parametrize(
    "listed", ["{0}/quant.sf", "work/{0}/quant.sf", "{0}", "work\\{0}\\quant.sf"]
)
def test_a_workflow_s_folder_is_no_patient(tmp_path, listed):
    for folder, (_, counts) in zip(["a91c", "07be"], COUNTS.iterrows(), strict=False):
        (tmp_path / "work" / folder).mkdir(parents=True)
        table = pd.DataFrame({"EffectiveLength": 9, "TPM": 1.5, "NumReads": counts})
        table.to_csv(tmp_path / "work" / folder / "quant.sf", sep="\t", index_label="Name")
    text = f"file,sample,run / {listed.format('a91c')},Ann,7 / {listed.format('07be')},Bo,7"
    results = trained("counts").score_files(tmp_path / "work", samples=sheet(tmp_path, text))
    assert [(row.sample, row.run) for row in results] == [("Bo", "7"), ("Ann", "7")]
    assert results.score.tolist() == trained("counts").score(COUNTS[1::-1]).score.tolist()


def test_columns_are_renamed_and_a_sample_without_a_row_gets_no_call(tmp_path):
    given = sheet(tmp_path, "Column,Sample ID,Position / s001,s000,A1 / s000,s001,A2")
    results = trained("counts").score(COUNTS[:3], samples=given)
    assert results.sample.tolist() == ["s001", "s000", "s002"]
    assert codes(results) == [None, None, "unlisted_sample"]
    assert trained("counts").normalize(COUNTS[:3], samples=given).names == results.sample.tolist()


def test_one_row_does_not_name_two_patients(tmp_path):
    files = [plate(tmp_path / f"{name}.csv") for name in "ab"]
    assert codes(scored(tmp_path, files, "sample,role / P1, / P2,"))[:2] == ["unlisted_sample"] * 2
    text = "file,column,sample / a,P1,w / a,P2,x / b.csv,P1,y / b.csv,P2,z"
    assert scored(tmp_path, files, text).sample.tolist() == ["w", "x", "NTC", "y", "z", "NTC"]


def test_covariates_come_from_the_sheet():
    values, labels = made_up()
    labels["age"] = np.arange(60) % 30 + 40
    signature = sigfmt.train(values, labels, target="state", scale="log2", covariates=["age"])
    by_sheet = signature.score(values, samples=labels[::-1])
    assert list(by_sheet) == list(signature.score(values, covariates=labels))
    assert signature.verify_against(values, values, samples=labels).passed


def test_a_failed_blank_withholds_its_own_plate(tmp_path):
    files = plate(tmp_path / "a" / "x.csv", 31), plate(tmp_path / "b" / "x.csv", 36, ["P3"])
    wanted = ["failed_run", "failed_run", FAILED, None, PASSED]
    for text in (
        None,
        "sample,role / P1, / P2, / P3, / NTC,ntc",
        "sample,run / P1,R1 / P2,r1 / P3,R2",
        "sample,run,role / P1,R1, / P2,R1, / P3,R2, / NTC,R2,ntc / NTC,r1,ntc",
        "sample,batch,role / P1,E7, / P2,E8, / P3,E8, / NTC,-,patient",
    ):
        assert codes(scored(tmp_path, files, text)) == wanted, text
    elsewhere = "sample,run,role / P1,R1, / P2,R1, / P3,R2, / NTC,R2,ntc"
    assert "ok" not in scored(tmp_path, files, elsewhere).status[:2]


def test_one_early_well_fails_a_blank(tmp_path):
    assert codes(scored(tmp_path, plate(tmp_path / "a", "\nNTC,A,\nNTC,A,29")))[-1] == FAILED


@pytest.mark.parametrize(
    ("expected", "code"),
    [("", PASSED), ("yes", PASSED), ("NO", FAILED), ("2.5 to 3", PASSED), ("-2--1", FAILED)],
)
def test_a_positive_control_must_give_what_is_expected(tmp_path, expected, code):
    text = f"sample,role,expected / P1,patient, / P2,positive,{expected}"
    patient, control, _ = scored(tmp_path, plate(tmp_path / "a"), text)
    assert (control.status, control.code, control.call, control.score) == ("control", code, None, 3)
    assert patient.code == (None if code == PASSED else "failed_run")
    assert control in patient.controls


def test_a_control_that_is_listed_but_absent_withholds_its_run(tmp_path):
    text = "sample,run,role / P1,1, / P2,2, / QC,2,positive"
    assert codes(scored(tmp_path, plate(tmp_path / "a"), text)) == [None, "failed_run", PASSED]


@pytest.mark.parametrize("scale", ["counts", "log2", "linear"])
def test_a_blank_in_a_table_must_be_empty(scale):
    values, signature = made_up(scale, 3, seed=1)[0], trained(scale)
    given = {"sample": list(values.index), "role": ["", "", "blank"]}
    assert codes(signature.score(values, samples=given)) == ["failed_run", "failed_run", FAILED]
    values.loc["s002", signature.features[0]] = np.nan
    assert codes(signature.score(values, samples=given))[2] == FAILED
    values.loc["s002"] = np.random.default_rng(0).poisson(1, values.shape[1]) + (scale == "linear")
    assert codes(signature.score(values, samples=given)) == [None, None, PASSED]


def test_a_blank_lane_in_a_file_of_its_own(tmp_path):
    (folder := tmp_path / "rcc").mkdir()
    for name, counts in {
        "a": COUNTS.iloc[0],
        "b": COUNTS.iloc[1],
        "w": COUNTS.iloc[2] % 12,
    }.items():
        (folder / f"{name}.RCC").write_text(rcc(counts))
    text = "file,sample,run,role / a.RCC,P1,1, / b.RCC,P2,2, / w.RCC,water,1,blank"
    assert codes(trained("counts").score_files(folder, samples=sheet(tmp_path, text))) == [
        None,
        None,
        PASSED,
    ]
    (folder / "w.RCC").write_text(rcc(COUNTS.iloc[2]))
    results = trained("counts").score_files(folder, samples=sheet(tmp_path, text))
    assert codes(results) == ["failed_run", None, FAILED]
    (folder / "w.RCC").write_text("")
    assert (
        codes(trained("counts").score_files(folder, samples=sheet(tmp_path, text)))[0]
        == "failed_run"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tube,run / a,1", "needs a column headed sample"),
        ("sample,role / P1,contrl", "has the role 'contrl'"),
        ("sample,run / P1,1 / P2,", "has no run"),
        ("sample,run / P1,1 / P1,2", "lists P1 again"),
        ("sample,role,expected / P1,positive,high", "cannot be read"),
        ("sample,expected / P1,yes", "as only a control does"),
        ("well,sample,target / A1,P1,A / A01,P2,A", "listed twice"),
    ],
)
def test_a_bad_sheet_is_refused(tmp_path, text, cause):
    with pytest.raises(scorer.InputError, match=f"sheet.csv: .*{cause}"):
        scored(tmp_path, plate(tmp_path / "a"), text)


def test_the_names_of_controls():
    blanks = ["NTC", "ntc_2", "NTC1a", "Water control", "Blank A", "P1 -RT", "P1_noRT", "H2O"]
    assert set(map(role_named, [*blanks, "Neg Ctrl", "no-template control"])) == {"blank"}
    assert (role_named("Pos Ctrl High"), role_named("Std-01")) == ("positive", "standard")
    patients = [
        "Control01",
        "control",
        "negative",
        "Positive 1",
        "NC1",
        "Waters",
        "P1-RT",
        "Blanka",
    ]
    assert set(map(role_named, patients)) == {""}


def test_the_command_s_results(tmp_path):
    sigfmt.write(trained("counts"), made := tmp_path / "a.sig.h5")
    given = sheet(tmp_path, "sample,run,role / s000,R, / s001,R,positive")
    arguments = ["score", made, save(COUNTS[:2], tmp_path / "a.tsv"), "--samples", given]
    for _ in range(2):  # it knows its own output again
        run(*arguments, "-o", tmp_path / "out.tsv")
    assert list(table_of((tmp_path / "out.tsv").read_text()))[-3:] == ["signature", "run", "role"]
    rows = json.loads(run(*arguments, "--format", "json").stdout)
    Draft202012Validator(json.loads((ROOT / "spec/results.schema.json").read_text())).validate(rows)
    assert (rows[0]["status"], rows[0]["run"], rows[0]["signature_name"]) == ("ok", "R", "state")
    figures = {one["name"]: one for one in rows[0]["qc"]}
    assert (
        figures["sum of counts"]["value"] == COUNTS.iloc[0][list(trained("counts").features)].sum()
    )
    assert all(one["passed"] for one in figures.values())
    run(*arguments, "-o", given, "--force", code=2)
