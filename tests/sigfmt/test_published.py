"""Published signatures against their authors' answers."""

import numpy as np
import pandas as pd
import pytest

import sigfmt
from benchmarks.published import pam50
from tests.helpers import ROOT, codes, shared

RECIPES = ROOT / "examples" / "published"


def table(name):
    return pd.read_csv(shared(name), sep="," if name.endswith("csv") else "\t", index_col=0)


def rule(name):
    return table(f"published/{name}/expected.tsv"), next(shared(f"published/{name}").glob("input*"))


def imported(tmp_path, formula, **options):
    (tmp_path / "a.toml").write_text(f'scale = "log2"\n{formula}')
    return sigfmt.import_weights(tmp_path / "a.toml", **options)


def scored(signature, path):
    """The results, which must be the same for each sample alone."""
    results = signature.score_files(path, platform="theirs")
    frame = pd.read_csv(
        path, sep="," if path.suffix == ".csv" else "\t", index_col=0, float_precision="round_trip"
    ).T
    for at in range(0, len(frame), 3):
        assert signature.score(frame[at : at + 1], platform="theirs")[0] == results[at]
    return results


def exactly(expected):
    return pytest.approx(np.array(expected), rel=1e-9, abs=1e-9)


def listed(values):
    return "[" + ", ".join(f'"{one}"' for one in values) + "]"


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.toml")), ids=lambda path: path.stem)
def test_each_recipe_imports_and_is_credited(path):
    signature = sigfmt.import_weights(path)
    assert all(signature.manifest["about"][key] for key in ("citation", "licence"))
    assert ("not " in signature.summary()["Model"]) == (path.stem in ("lsc17", "horvath"))


@pytest.mark.parametrize(
    "name", ["lamis", "dlbcl_protein_coo", "lymphoma_mirna_os", "lymphoma_mirna_pfs", "lsc17"]
)
def test_the_weighted_sums_are_as_listed(name):
    weights, signature = (
        table(f"cohorts/signatures/{name}.tsv")["weight"],
        sigfmt.import_weights(RECIPES / f"{name}.toml"),
    )
    assert signature.offset == weights.get("Intercept", 0)
    assert signature.weights == exactly(weights[list(signature.features)])
    assert len(signature.features) == len(weights.drop("Intercept", errors="ignore"))


@pytest.mark.parametrize(
    ("data", "answers", "failures"),
    [("input", "expected", 0), ("low_input", "low_input_expected", 33)],
)
def test_lymph2cx(data, answers, failures):
    results = scored(
        sigfmt.import_weights(RECIPES / "lymph2cx.toml"), shared(f"published/lymph2cx/{data}.csv")
    )
    expected, called = table(f"published/lymph2cx/{answers}.tsv"), results.status == "ok"
    assert list(~called) == list(expected["normval"] < np.log2(60))
    assert codes(results).count("outside_limit") == failures == (~called).sum()
    assert results.score[called] == exactly(expected[["DLBCLval", "DLBCLp"]][called])
    assert list(results.call[called]) == list(
        expected["DLBCLcall"][called].replace("UNCLASS", "unclassified")
    )


def test_weights_printed_to_mixed_places_sum_to_zero():
    weights = {"A": "66.34738", "B": "-55.57065", "C": "-10.7767374", "D": "1.25", "E": "-1.25"}
    assert sigfmt.import_weights(weights, scale="log2").pipeline.model.zero_sum
    assert not sigfmt.import_weights(
        {"A": "0.5", "B": "-0.497"}, scale="log2"
    ).pipeline.model.zero_sum
    real = sigfmt.import_weights(shared("published/lymph2cx/weights.tsv"), scale="counts")
    assert real.pipeline.model.zero_sum


def test_horvath():
    results = scored(
        sigfmt.import_weights(RECIPES / "horvath.toml"), shared("published/clocks/input.tsv")
    )
    printed = [51.8, 39.8, 26.4, 34.0, 10.1, 20.4, 6.00, 34.6, 7.91, 4.72, 29.6, 1.38, 56.0]
    assert [float(f"{age:.3g}") for age in results.score[:13]] == printed


ONCOTYPE = """
formula.her2 = { sum = { GRB7 = 0.9, ERBB2 = 0.1 }, at_least = 8 }
formula.growth = { mean = ["BIRC5", "MKI67", "MYBL2", "CCNB1", "AURKA"], at_least = 6.5 }
formula.er.sum = { ESR1 = 0.2, PGR = 0.3, BCL2 = 0.25, SCUBE2 = 0.25 }
formula.invasion.mean = ["CTSL2", "MMP11"]
formula.others.sum = { CD68 = 0.05, GSTM1 = -0.08, BAG1 = -0.07 }
[formula.score]
sum = { her2 = 0.47, growth = 1.04, er = -0.34, invasion = 0.1, others = 1 }
minus = 6.7
times = 20
at_least = 0
at_most = 100
[output.score]
calls = "0 < 18 <= 0.5 < 31 <= 1"
"""


def test_oncotype(tmp_path):
    expected, data = rule("oncotype")
    results = scored(imported(tmp_path, ONCOTYPE), data)
    assert results.score == exactly(expected["score"])
    assert list(map(float, results.call)) == list(expected["risk"])


def test_endopredict(tmp_path):
    (expected, data), genes = (
        rule("endopredict"),
        table("cohorts/signatures/endopredict.csv").dropna(),
    )
    for column in ("weight", "a", "b"):
        genes[column].rename("weight").to_csv(tmp_path / f"{column}.csv")
    formula = f"""
    formula.level = {{ mean = {listed(genes.index)}, minus = {np.log2(500)} }}
    formula.relative = {{ of = "weight.csv", minus = "level" }}
    formula.scaled = {{ of = "relative", minus = "b.csv", divided_by = "a.csv" }}
    formula.terms = {{ of = "scaled", times = "weight.csv" }}
    formula.unbounded = {{ sum = "terms", minus = 2.63, times = 1.5, plus = 18.95 }}
    formula.score = {{ of = "unbounded", at_least = 0, at_most = 15 }}
    output.score = {{}}
    """
    signature = imported(tmp_path, formula)
    assert scored(signature, data).score == exactly(expected["score"])
    assert "not" not in signature.summary()["Model"]


def test_gene_pairs(tmp_path):
    expected, data = rule("ktsp")
    pairs = ", ".join(map(listed, table("published/ktsp/pairs.tsv").to_numpy()))
    formula = f"""
    formula.votes = {{ pairs = [{pairs}], times = 0.5 }}
    formula.stat.sum = "votes"
    output.stat.calls = "Bad <= 0 < Good"
    """
    results = scored(imported(tmp_path, formula), data)
    assert (list(results.score), list(results.call)) == (
        list(expected["stat"]),
        list(expected["call"]),
    )


def test_geometric_means(tmp_path):
    (expected, data), genes = (
        rule("geometric_mean"),
        table("published/geometric_mean/input.tsv").index,
    )
    formula = f"""
    formula.up.geometric_mean = {listed(genes[genes.str.startswith("up_")])}
    formula.down.geometric_mean = {listed(genes[genes.str.startswith("down_")])}
    formula.z = {{ sum = {{ up = 1, down = -1 }}, minus = "cohort mean", divided_by = "cohort sd" }}
    output.z = {{}}
    """
    assert scored(imported(tmp_path, formula, reference=data), data).score == exactly(
        expected["score"]
    )


def test_templates(tmp_path):
    (expected, data), markers = rule("ntp"), table("published/ntp/templates.tsv")
    classes = ", ".join(f"{name} = {list(own)}" for name, own in markers.groupby("class")["probe"])
    probes = markers["probe"].unique().tolist()
    formula = f"""
    formula.z = {{ of = {probes}, minus = "cohort mean", divided_by = "cohort sd" }}
    formula.half = {{ cosine = "z", with = {{ {classes} }}, times = -0.5, plus = 0.5 }}
    formula.distance.sqrt = "half"
    output.distance.calls = "smallest"
    """
    signature = imported(tmp_path, formula, reference=data)
    results = signature.score_files(data)
    assert results.score == exactly(expected.filter(like="d.CMS"))
    assert list(results.call) == list(expected["prediction"])
    frame = table("published/ntp/input.tsv.gz").rename(index=str).T
    assert signature.score(frame[5:6])[0] == signature.score(frame)[5]


def test_a_rule_takes_its_authors_own_cohort(tmp_path):
    data = rule("oncotype")[1]
    assert "wrong_scale" not in codes(
        imported(tmp_path, ONCOTYPE, reference=data).score_files(data)
    )
    betas = shared("published/clocks/input.tsv")
    clock = sigfmt.import_weights(RECIPES / "horvath.toml", reference=betas)
    assert (clock.score_files(betas).status == "ok").mean() > 0.9


def test_pam50(tmp_path):
    signature, values, theirs = pam50(shared("cohorts/signatures"), tmp_path, max_missing=50)
    results, complete = signature.score(values), values.notna().all(axis=1).to_numpy()
    assert (complete.sum(), list(results.call[complete])) == (101, list(theirs["Call"][complete]))
    assert np.abs(results.score[:, -1] - theirs["ROR-S (Subtype Only)"])[complete].max() < 0.05
    called = (results.status == "ok") & ~complete
    assert list(results.call[called]) == list(theirs["Call"][called])
    assert called.sum() > 50
    assert [signature.score(values[at : at + 1])[0] for at in range(200)] == list(results)
