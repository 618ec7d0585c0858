"""No option is accepted and ignored, and each is named as its user types it."""

import numpy as np
import pytest

import scorer
import sigfmt
from tests import instruments
from tests.helpers import EXAMPLE, ROOT, codes, made_up, run, save, table_of, trained

FRAME, LABELS = made_up()
COUNTS = made_up("counts")[0]
WEIGHTS = {"Gene000": 1, "Gene001": -1}


def train(data=FRAME, labels=LABELS, **options):
    return sigfmt.train(data, labels, **{"target": "state", "scale": "log2"} | options)


def calibrate(**options):
    return sigfmt.calibrate(trained(), FRAME, scale="log2", platform="B", **options)


def imported(weights=WEIGHTS, **options):
    return sigfmt.import_weights(weights, scale="log2", **options)


def fitted():
    return sigfmt.ZeroSumClassifier(0.1).fit(FRAME, LABELS["state"])


UNUSED = [
    ("rule", lambda: train(penalty=0.1, rule="1se")),
    ("rule", lambda: train(method="svm", rule="1se")),
    ("seed", lambda: train(folds=np.arange(60) // 2 % 3, seed=4)),
    ("times", lambda: train(times=[1])),
    ("paired_scale", lambda: train(paired_scale="log2")),
    ("map_rule", lambda: train(map_rule="mean")),
    ("map_column", lambda: train(gene_map={"Gene000": "a"}, map_column="symbol")),
    ("id_column", lambda: train(labels=LABELS["state"], id_column="sample")),
    ("features", lambda: train(EXAMPLE / "training.tsv", features=["a"])),
    ("housekeeping", lambda: train(COUNTS, scale="counts", normalize="total", housekeeping=["a"])),
    ("bridge_scale", lambda: calibrate(assume_same_case_mix=True, bridge_scale="ln")),
    ("target", lambda: calibrate(bridge=FRAME, target="state")),
    ("select", lambda: imported(select="a")),
    ("samples", lambda: imported(samples=["a"])),
    ("map_rule", lambda: imported(map_rule="mean")),
    ("classes", lambda: imported(fitted(), classes=["a", "b"])),
    ("times", lambda: fitted().to_signature(times=[1])),
    ("aliases", lambda: sigfmt.consistency(FRAME, LABELS["state"], aliases={"Gene000": "a"})),
    ("column", lambda: sigfmt.consistency(FRAME, LABELS["state"], scale="log2", column="tpm")),
    ("platform", lambda: sigfmt.report(trained(), platform="B")),
    ("column", lambda: trained().score(FRAME, column="tpm")),
    ("groups", lambda: sigfmt.zero_sum_path(FRAME, LABELS["level"], groups=np.arange(60))),
]


@pytest.mark.parametrize(("option", "call"), UNUSED, ids=[option for option, _ in UNUSED])
def test_an_option_without_effect_is_refused_by_name(option, call):
    with pytest.raises(scorer.SigError) as caught:
        call()
    assert (caught.value.code, caught.value.options[0]) == ("unused_option", option)
    assert f"{option}=" in str(caught.value)


@pytest.mark.parametrize("option", [{"duplicates": "sum"}, {"column": "tpm"}, {"pseudocount": 0}])
def test_options_for_tables_are_refused_on_arrays(tmp_path, option):
    (tmp_path / "a.CEL").write_bytes(instruments.binary_cel(instruments.scan(0)))
    with pytest.raises(scorer.UsageError, match="no effect on CEL files"):
        train(tmp_path, scale=None, layout="toy.cdf", **option)


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="lamda"):
        train(lamda=0.1)


def test_commands_name_flags_where_python_names_keywords(tmp_path):
    data, path = save(FRAME, tmp_path / "a.tsv"), tmp_path / "a.h5"
    LABELS.to_csv(tmp_path / "labels.csv")
    labelled = [data, "--labels", tmp_path / "labels.csv", "--target", "state", "--scale", "log2"]
    assert "--paired-scale" in run("train", *labelled, "--paired", data, "-o", path, code=2).stderr
    assert "--lambda" in run("train", *labelled, "--lambda", 99, "-o", path, code=4).stderr
    sigfmt.write(imported(), path)
    assert "--platform" in table_of(run("score", path, data).stdout)["reason"][0]
    assert "--platform" in run("report", path, data).stdout
    assert "platform=" in imported().score(FRAME)[0].reason
    assert "--scale has no effect" in run("report", path, "--scale", "ln", code=2).stderr
    assert codes(trained().score_files(data, column="tpm")) == ["unused_option"]


def test_braces_in_a_user_s_text_stay_text():
    with pytest.raises(scorer.UsageError, match=r"'\{scale\}' is no class; for positive="):
        train(positive="{scale}")


def test_arrays_have_no_match_log(tmp_path):
    released = ROOT / "tests" / "released" / "format1"
    files = released / "rma.sig.h5", released / "scan.CEL.gz"
    assert "--match-log" in run("score", *files, "--match-log", tmp_path / "a", code=2).stderr
