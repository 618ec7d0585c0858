"""Recipes on made-up genes: the manual's patterns, mistakes, and every command on a chain."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import scorer
import sigfmt
from tests.helpers import ROOT, codes, forged, made_up, run, save, table_of

PAGE = (ROOT / "docs" / "recipes.md").read_text()
RECURRENCE, SUBTYPE, PAIRS, TEMPLATE, RELATIVE = re.findall(r"```toml\n(.*?)```", PAGE, re.S)
GENES = ["GRO1", "HORM1", "GRO2", "HORM2"]
CLOCK = """
scale = "value"
range = [0, 1]
formula.age = { sum = { Intercept = 30, cg0 = 40, cg1 = -20 } }
output.age.unit = "years"
"""


def cohort(samples=60, seed=0):
    """Its ill half has more of the GRO genes, and less of the HORM genes."""
    frame = made_up(samples=samples, seed=seed)[0]
    frame.iloc[:, :4] += 7 - made_up()[0].iloc[:, :4].mean()
    return frame.rename(columns=dict(zip(frame.columns, GENES, strict=False)))


def betas(samples=60, seed=0):
    typical = np.linspace(0.1, 0.9, 40)
    values = np.random.default_rng(seed).normal(typical, 0.02, (samples, 40))
    return pd.DataFrame(values, [f"s{at}" for at in range(samples)]).add_prefix("cg")


@pytest.fixture
def imported(tmp_path):
    def signature(text, **options):
        (tmp_path / "a.toml").write_text(text)
        return sigfmt.import_weights(tmp_path / "a.toml", **options)

    return signature


@pytest.fixture
def subtype(imported):
    return imported(SUBTYPE, reference=cohort(), platform="home", max_missing=1)


def test_a_floor_and_a_stretch(imported):
    x = cohort(seed=1)
    growth = np.maximum(x[["GRO1", "GRO2"]].mean(axis=1), 6.5)
    expected = np.clip(20 * (1.04 * growth - 0.34 * x["HORM1"] - 4), 0, 100)
    results = imported(RECURRENCE).score(x, platform="any")
    assert results.score == pytest.approx(expected.to_numpy())
    assert list(results.call) == [
        ("low", "intermediate", "high")[at] for at in np.digitize(expected, [18, 31])
    ]
    assert next(results.records())["units"] == {"score": "points"}


def test_centroids_and_a_risk_score(subtype):
    x = cohort(seed=1)
    centred = (x - cohort().median())[["GRO1", "GRO2", "HORM1", "HORM2"]].to_numpy()
    fast, slow = (
        np.array([stats.spearmanr(row, centroid).statistic for row in centred])
        for centroid in ([0.9, 0.6, -0.4, -0.8], [-0.7, -0.2, 0.8, 0.3])
    )
    results = subtype.score(x).to_frame()
    risk = 30 * fast - 20 * slow + 50
    assert results[["score_fast", "score_slow", "score_risk"]].to_numpy() == pytest.approx(
        np.column_stack([fast, slow, risk])
    )
    assert set(results["status"]) == {"ok"}
    clear = np.abs(fast - slow) > 1e-9
    assert list(results["call"][clear]) == list(np.where(fast > slow, "fast", "slow")[clear])
    assert list(results["call_risk"]) == list(np.where(results["score_risk"] > 40, "high", "low"))


def test_pairs_templates_and_geometric_means(imported):
    x = cohort(seed=1)
    votes = np.sign(x["GRO1"] - x["HORM1"]) + np.sign(x["GRO2"] - x["HORM2"])
    assert list(imported(PAIRS).score(x).score) == list(votes / 2)
    z = ((x - cohort().mean()) / cohort().std())[GENES]
    cosine = (z["GRO1"] + z["GRO2"]) / np.sqrt(2) / np.linalg.norm(z, axis=1)
    distances = imported(TEMPLATE, reference=cohort()).score(x).score
    assert distances[:, 0] == pytest.approx(np.sqrt((1 - cosine.to_numpy()) / 2))
    relative = x[["GRO1", "GRO2"]].sub(x[["HORM1", "HORM2"]].mean(axis=1), axis=0) + 10
    assert imported(RELATIVE).score(x).score == pytest.approx(stats.gmean(relative, axis=1))


def test_a_patient_s_result_does_not_depend_on_the_cohort_or_a_shift(subtype):
    x = cohort(seed=1)
    together = subtype.score(x)
    assert [subtype.score(x[at : at + 1])[0] for at in range(len(x))] == list(together)
    assert list(subtype.score(x[::2])) == list(together)[::2]
    assert list(subtype.score(x + 2).call) == list(together.call)
    assert subtype.summary()["Model"].endswith("operations, shift-invariant")


@pytest.mark.parametrize(
    ("recipe", "old", "new", "message"),
    [
        (RECURRENCE, "1.04", "1.4", r"example.*should be 21.15 to 21.25"),
        (RECURRENCE, '"intermediate" }', '"high" }', "the call is intermediate, and should be"),
        (RECURRENCE, "at_least = 6.5", "atleast = 6.5", r"formula\.growth.*at_least"),
        (RECURRENCE, "{ growth", "{ grwoth", r"formula\.growth.*nothing uses"),
        (RECURRENCE, "18 <=", "18 <", r"output\.recurrence\.calls.*one zone"),
        (RECURRENCE, "< 31", "< 13", r"output\.recurrence\.calls.*rise"),
        (RECURRENCE, "minus = 4\ntimes = 20", "times = 20\nminus = 4", "in the order"),
        (RECURRENCE, "minus = 4", 'minus = "4"', r"formula\.recurrence\.minus"),
        (RECURRENCE, "GRO2 = 6.0, ", "", r"values.*needs GRO2"),
        (RECURRENCE, '"log2"', '"log"', r"scale.*log2"),
        (RECURRENCE, "times = 20", "times = ", "not valid TOML.*line"),
        (RECURRENCE, "times = 20", "times = nan", r"formula\.recurrence\.times"),
        (RECURRENCE, '"GRO2"]', '"GRO1"]', "listed twice"),
        (SUBTYPE, ", HORM2 = 0.3", "", r"formula\.likeness\.with.*HORM2"),
        (SUBTYPE, "likeness.fast =", "fast =", r"likeness\.fast"),
        (SUBTYPE, "[output.risk]", "[output.rsk]", "no such part.*risk"),
        (PAIRS, '"GRO2", "HORM2"', '"GRO2"', r"formula\.votes\.pairs"),
    ],
)
def test_a_mistake_is_named_by_its_key(imported, recipe, old, new, message):
    assert old in recipe
    with pytest.raises(scorer.InputError, match=rf"a\.toml: .*{message}") as caught:
        imported(recipe.replace(old, new), reference=cohort())
    assert caught.value.code == "bad_recipe"


def test_a_cohort_s_constants_need_a_cohort(imported):
    with pytest.raises(scorer.UsageError, match="reference="):
        imported(SUBTYPE)
    with pytest.raises(scorer.InputError, match="need 20 samples"):
        imported(SUBTYPE, reference=cohort(12))


def test_worked_examples_are_self_tests(imported, tmp_path):
    def spoil(manifest):
        manifest["self_test"]["examples"][0]["ranges"] = [[22, 23]]

    path = forged(imported(RECURRENCE), tmp_path / "a.h5", spoil)
    assert scorer.validate(path).findings[0][:2] == (
        "self_test_failed",
        "/manifest/self_test/examples/0",
    )


@pytest.mark.parametrize("reference", [None, cohort(), cohort().rename(columns={"GRO1": "NEW1"})])
def test_either_name_of_a_gene_serves(imported, reference):
    signature, x = imported(f'{PAIRS}\n[aliases]\nGRO1 = "NEW1"', reference=reference), cohort()
    renamed = signature.score(x.rename(columns={"GRO1": "NEW1"}), platform="any")
    assert list(renamed) == list(signature.score(x, platform="any"))
    assert set(renamed.status) == {"ok"}


def test_a_gap_is_filled_only_where_it_cannot_change_a_call(subtype):
    x = cohort(200, seed=1)
    whole, gapped = subtype.score(x), subtype.score(x.assign(GRO2=np.nan))
    called = gapped.status == "ok"
    assert set(codes(gapped)) == {"filled", "uncertain_gaps"}
    assert list(gapped.call[called]) == list(whole.call[called])


def test_another_platform_is_refused_until_it_is_calibrated(subtype, tmp_path):
    effects = np.random.default_rng(5).normal(0, 2.5, 120)
    bridge, x = cohort(seed=2)[::2], cohort(seed=3)  # a bridge of one subtype
    assert "ok" not in subtype.score(x + effects).status
    assert not subtype.verify(x + effects).passed
    assert subtype.verify(x).passed
    options = {"scale": "log2", "platform": "away"}
    bridged = sigfmt.calibrate(subtype, bridge + effects, bridge=bridge, **options)
    mixed = sigfmt.calibrate(subtype, cohort() + effects, assume_same_case_mix=True, **options)
    sigfmt.write(subtype, tmp_path / "parent.h5")
    for child in (bridged, mixed):
        assert child.score(x + effects).score == pytest.approx(subtype.score(x).score)
        sigfmt.write(child, tmp_path / "child.h5", force=True)
        assert scorer.validate(tmp_path / "child.h5", parent=tmp_path / "parent.h5").valid


def test_a_child_may_not_change_the_formula(subtype, imported, tmp_path):
    sigfmt.write(subtype, tmp_path / "parent.h5")
    other = imported(SUBTYPE.replace("plus = 50", "plus = 51"), reference=cohort())
    path = forged(other, tmp_path / "a.h5", lambda manifest: manifest.update(parent=subtype.digest))
    (finding,) = scorer.validate(path, parent=tmp_path / "parent.h5").findings
    assert finding.code == "parent_changed"


def test_what_cannot_be_calibrated_is_refused(subtype, imported):
    options = {"scale": "log2", "platform": "away"}
    with pytest.raises(scorer.UsageError, match="nothing to calibrate"):
        sigfmt.calibrate(imported(PAIRS), cohort(), bridge=cohort(), **options)
    with pytest.raises(scorer.UsageError, match="bridge="):
        sigfmt.calibrate(subtype, cohort(), unlabelled=True, **options)


def test_the_commands_on_a_chain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.toml").write_text(SUBTYPE)
    data = save(cohort(), tmp_path / "a.tsv")
    run("import", "a.toml", "--reference", data, "-o", "a.h5")
    assert "rank" in run("inspect", "a.h5").stdout
    assert "needs weights" in run("inspect", "a.h5", "--format", "tsv", code=2).stderr
    assert list(table_of(run("score", "a.h5", data).stdout).columns)[-1] == "call_risk"
    run("report", "a.h5", data, "-o", "a.html")
    assert "60 of 60 samples" in (tmp_path / "a.html").read_text()
    run("report", "a.h5", data, "--each", "pages")
    assert "risk" in (tmp_path / "pages" / "s000.html").read_text()


def test_values_enter_as_they_are_within_their_range(imported):
    clock, x = imported(CLOCK, reference=betas()), betas(seed=1)
    assert clock.score(x).score == pytest.approx(list(30 + 40 * x["cg0"] - 20 * x["cg1"]))
    assert set(clock.score(x).status) == {"ok"}
    assert set(codes(clock.score(100 * x))) == {"impossible_value"}
    assert set(codes(clock.score(np.log2(x / (1 - x))))) == {"impossible_value"}
    with pytest.raises(scorer.UsageError, match="cannot be turned"):
        clock.score(x, scale="linear")


def test_values_can_be_trained_on():
    x, new = betas(), betas(seed=1)
    signature = sigfmt.train(x, 100 * (x["cg3"] - x["cg7"]), scale="value")
    assert signature.score(new).score == pytest.approx(list(100 * (new["cg3"] - new["cg7"])), abs=1)
    assert "from 0 to 1" in signature.summary()["Input"]


def test_betas_are_not_logged():
    weights = {"cg00075967": 0.13, "cg00374717": 0.005, "cg00864867": 1.6}
    with pytest.raises(scorer.SigError, match="value"):
        sigfmt.import_weights(weights, scale="linear")


@pytest.mark.parametrize(("calls", "call"), [("a <= 2.3 < b", "a"), ("a < 2.3 <= b", "b")])
def test_rounding_does_not_decide_a_tie(imported, calls, call):
    reference = np.arange(200, 300) / 10
    wells = pd.DataFrame({"A": (reference + 2.3).round(1), "R": reference})
    recipe = f'scale = "ct"\nformula.d.sum = {{ A = 1, R = -1 }}\noutput.d.calls = "{calls}"'
    assert set(imported(recipe).score(wells, platform="any").call) == {call}
    weights = sigfmt.import_weights({"A": 1, "R": -1}, scale="ct", cutoffs=[2.3])
    assert set(weights.score(wells, platform="any").call) == {"low"}


def test_a_recipe_s_weights_and_those_of_plain_values_stay_as_printed(imported):
    weights = {"A": "0.33", "B": "0.33", "C": "0.33", "D": "-1.00"}
    listed = ", ".join(f"{name} = {weight}" for name, weight in weights.items())
    recipe = imported(f'scale = "log2"\nformula.s.sum = {{ {listed} }}\noutput.s = {{}}')
    for signature in (recipe, sigfmt.import_weights(weights, scale="value")):
        assert list(signature.weights) == [0.33, 0.33, 0.33, -1]


def test_an_output_with_no_calls_does_not_rest_on_a_non_detect(imported):
    recipe = """
    scale = "ct"
    formula = { d.sum = { A = 1, R = -1 }, e.sum = { B = 1, R = -1 } }
    output = { d = {}, e.calls = "low <= 0 < high" }
    """
    wells = pd.DataFrame({"A": [np.inf, 28], "B": 22, "R": 25})
    assert codes(imported(recipe).score(wells, platform="any")) == ["not_detected", None]


def test_a_few_plain_values_may_be_equal():
    index = sigfmt.import_weights(
        {"size": 0.2, "grade": 1}, scale="value", limits="0 <= value <= 9"
    )
    assert index.score([2, 2], features=["size", "grade"], platform="any")[0].score == 2.4


@pytest.mark.parametrize(
    ("recipe", "old", "new", "message"),
    [
        (RECURRENCE, "at_least = 0", "at_least = 200", "swap them"),
        (RECURRENCE, "<= high", "<= high > 50", "cannot be read"),
        (RECURRENCE, "minus = 4", 'minus = "median"', "cohort median"),
        (RECURRENCE, '["GRO1", "GRO2"]', '"GRO1, GRO2"', "is no name"),
        (RECURRENCE, '["GRO1", "GRO2"]', '"absent.csv"', r"growth\.mean.*beside the recipe"),
        (RECURRENCE, '"log2"', '"value"', "outside 0 to 1"),
        (RECURRENCE, "times = 20", 'times = "growth"', "cannot be multiplied"),
        (RELATIVE.replace("log2", "counts"), 'mean = ["H', 'geometric_mean = ["H', "its log2"),
    ],
)
def test_a_slip_that_would_give_numbers_is_refused(imported, recipe, old, new, message):
    with pytest.raises(scorer.InputError, match=message):
        imported(recipe.replace(old, new))


def test_a_bridge_of_one_subtype_serves_the_other(imported):
    home = cohort(200)
    home.iloc[::2, 4:60] += np.linspace(-4, 4, 56)
    away = home + np.random.default_rng(0).normal(np.sin(np.arange(120)), 0.1, home.shape)
    parent = imported(SUBTYPE, reference=home)
    child = sigfmt.calibrate(parent, away[:80:2], bridge=home, scale="log2", platform="away")
    assert codes(child.score(away[1::2])).count("foreign_profile") < 5


def test_two_platforms_are_compared_through_a_chain(subtype):
    assert "score_risk" in sigfmt.comparison_report(sigfmt.compare(cohort(), cohort() + 1), subtype)
