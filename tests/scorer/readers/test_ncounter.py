import io
import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import gmean

import scorer
import sigfmt
from scorer.readers import Request, read_samples
from tests.helpers import codes, made_up, shared, trained
from tests.instruments import rcc

COUNTS, LABELS = made_up("counts")


@pytest.fixture(scope="module")
def lanes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rcc")
    for name, counts in COUNTS.iterrows():
        (folder / f"{name}.RCC").write_text(rcc(counts))
    return folder


def score(tmp_path, text, signature=None):
    (tmp_path / "lane.RCC").write_text(text)
    return (signature or trained("counts")).score_files(tmp_path / "lane.RCC")


def test_rcc_files_train_and_score_like_their_counts_without_the_controls(lanes):
    signature = sigfmt.train(lanes, LABELS, target="state")
    assert signature.digest == trained("counts").digest
    assert signature.score_files(lanes) == signature.score(COUNTS)


def test_controls_in_a_table_stay_out_of_the_totals():
    with_controls = COUNTS.assign(**{"POS_A(128)": 30000, "NEG_B": 4})
    signature = sigfmt.train(with_controls, LABELS, target="state", scale="counts")
    assert signature.digest == trained("counts").digest


def test_housekeeping(lanes):
    signature = sigfmt.train(lanes, LABELS, target="state", normalize="housekeeping")
    genes = list(COUNTS.columns[-5:])
    levels = gmean(COUNTS[genes], axis=1)
    expected = np.log2(COUNTS.div(levels, axis=0) * levels.mean() + 1)[list(signature.features)]
    assert signature.normalize_files(lanes).values == pytest.approx(expected.to_numpy(), abs=1e-12)
    assert signature.digest == trained("counts", housekeeping=tuple(genes)).digest
    needed = COUNTS[sorted({*genes, *signature.features})]
    assert np.array_equal(signature.score(needed).score, signature.score(COUNTS).score)
    assert codes(signature.score(COUNTS[:1].assign(Gene119=0))) == ["no_housekeeping"]


@pytest.mark.parametrize(
    ("lane", "code"),
    [
        ({"counted": 200}, "lane_imaging"),
        ({"counted": ""}, "lane_imaging"),
        ({"density": 2.4}, "lane_binding_density"),
        ({"density": 0.04}, "lane_binding_density"),
        ({"positives": (900, 6400, 1500, 410, 95, 30)}, "lane_positive_linearity"),
        ({"positives": (0,) * 6}, "lane_positive_linearity"),
    ],
)
def test_a_failed_lane_keeps_its_score_and_gets_no_call(tmp_path, lane, code):
    (result,) = score(tmp_path, rcc(COUNTS.iloc[0], **lane))
    assert (result.status, result.code) == ("no_call", code)
    assert result.score == trained("counts").score(COUNTS[:1]).score[0]


def test_a_failed_lane_is_left_out_of_training(lanes, tmp_path, caplog):
    (tmp_path / "s000.RCC").write_text(rcc(COUNTS.iloc[0], counted=10))
    with caplog.at_level(logging.INFO):
        signature = sigfmt.train([tmp_path, *sorted(lanes.iterdir())[1:]], LABELS, target="state")
    assert signature.manifest["training"]["samples"] == 59
    assert "s000. lane_imaging" in caplog.text


def test_a_plexset_is_split(tmp_path):
    results = score(tmp_path, rcc(*(COUNTS.iloc[at] for at in range(8)), positives=()))
    assert results == trained("counts").score(
        COUNTS[:8], samples=[f"lane_{n}" for n in range(1, 9)]
    )


@pytest.mark.parametrize(
    "saved",
    [lambda t: t.replace("\n", ",,\r\n"), lambda t: t.replace(",", ";").replace("0.8", "0,8")],
)
def test_an_rcc_saved_by_a_spreadsheet(tmp_path, saved):
    assert score(tmp_path, saved(rcc(COUNTS.iloc[0]))) == score(tmp_path, rcc(COUNTS.iloc[0]))


def test_unusable_rcc_files(tmp_path):
    text = rcc(COUNTS.iloc[0])
    assert codes(score(tmp_path, text[:-30])) == ["truncated_file"]
    assert codes(score(tmp_path, text + text)) == ["damaged_file"]
    assert codes(score(tmp_path, rcc(COUNTS.iloc[0], more="Invariant,X,Y,3\n"))) == [
        "not_expression"
    ]
    assert codes(score(tmp_path, text, trained("log2"))) == ["wrong_input"]


@settings(max_examples=150)
@given(st.integers(0, 480), st.text(',\n"<>/x0-', max_size=4))
def test_damage_gives_samples_or_an_input_error(tmp_path_factory, place, junk):
    text, path = rcc(COUNTS.iloc[0, :7]), tmp_path_factory.getbasetemp() / "fuzz.RCC"
    path.write_text(text[:place] + junk + text[place + 3 :])
    try:
        samples = read_samples(path)
    except scorer.InputError:
        return
    assert samples.values.shape == (len(samples.names), len(samples.features))


def test_real_lanes_agree_with_pandas():
    for path in sorted(shared("formats/rcc").glob("[bmq]*/*.RCC"))[::5]:
        lines = path.read_text().split("<Code_Summary>")[1].split("</")[0]
        table = pd.read_csv(io.StringIO(lines)).query("CodeClass in ('Endogenous', 'Housekeeping')")
        samples = read_samples(path)
        expected = sorted(zip(table["Name"], table["Count"], strict=True))
        assert list(zip(samples.features, samples.values[0], strict=True)) == expected
    assert read_samples(shared("formats/rcc/odd/salmon_01_01.RCC")).values.shape == (8, 95)
    with pytest.raises(scorer.InputError, match="copy number"):
        read_samples(shared("formats/rcc/odd/cnv_sample1.RCC"))


def with_attribute(text, line):
    return text.replace("FovCount,", f"{line}\nFovCount,")


def test_the_vendor_s_other_checks(tmp_path):
    counts, faint = COUNTS.iloc[0], COUNTS.iloc[0].copy()
    faint.iloc[-5:] = 31
    noisy = "".join(f"Negative,NEG_{at}(0),E,{count}\n" for at, count in enumerate([20, 90]))
    for text, code in (
        (rcc(counts, more=noisy), "lane_detection"),
        (rcc(faint), "lane_housekeeping"),
        (rcc(counts, positives=()), "lane_positive_linearity"),
        (with_attribute(rcc(counts, density=2), "ScannerID,1901P0001"), "lane_binding_density"),
        (with_attribute(rcc(counts, density=2), "ScannerID,1901C0001"), None),
    ):
        assert codes(score(tmp_path, text)) == [code]


def test_another_codeset_gets_no_call(tmp_path):
    (tmp_path / "own").mkdir()
    for name, counts in COUNTS.iterrows():
        (tmp_path / "own" / f"{name}.RCC").write_text(with_attribute(rcc(counts), "GeneRLF,Own"))
    signature = sigfmt.train(tmp_path / "own", LABELS, target="state")
    texts = (with_attribute(rcc(COUNTS.iloc[0]), f"GeneRLF,{one}") for one in ("Own.rlf", "New"))
    assert [score(tmp_path, text, signature)[0].code for text in texts] == [None, "lane_codeset"]


def test_a_mirna_s_background_is_taken_off(tmp_path):
    counts = pd.Series({"miR-1|0.016": 1423, "miR-2|0": 127, "miR-3|0.5": 900})
    (path := tmp_path / "a.RCC").write_text(rcc(counts))
    assert read_samples(path).values.tolist() == [[1023, 127, 0]]
    for ending in ("", "|0.016"):
        made = sigfmt.import_weights({f"miR-1{ending}": 1, "miR-2": -1}, scale="counts")
        assert made.score_files(path)[0].score == 3
    # One that was made on a table with the whole names keeps its scores.
    assert read_samples(path, Request(["miR-1|0.016"])).values.tolist() == [[1423, 127, 900]]
