"""Cut-offs for a sensitivity or a specificity, held-out scores, and children with new cut-offs."""

import json
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import scorer
import sigfmt
from scorer.container.findings import Findings
from scorer.lineage import check_lineage
from sigfmt.stats.cutoffs import Aims
from sigfmt.stats.target import Target
from tests.helpers import ROOT, codes, forged, made_up, run, save, table_of, trained
from tests.released.keep import cohort
from tests.sigfmt.test_recipes import SUBTYPE
from tests.sigfmt.test_recipes import cohort as subtyped


def blurred(samples, seed):
    """Classes that overlap, at three sites."""
    frame, labels = made_up(samples=samples, seed=seed)
    frame += np.random.default_rng(seed).normal(0, 2.0, frame.shape)
    state = labels["state"].replace({"ill": "yes", "well": "no"})
    return frame, labels.assign(state=state, ward=np.resize(["A", "B", "C"], samples))


NEW, NEW_LABELS = blurred(3000, 1)


@cache
def developed(**options):
    return sigfmt.train(*blurred(300, 0), target="state", scale="log2", **options)


def figures(signature, **options):
    return sigfmt.evaluate(signature, NEW, NEW_LABELS, target="state", **options).figures


def test_a_cut_off_gives_new_patients_its_figure_on_average():
    random, target = np.random.default_rng(0), Target("", np.arange(60.0) % 2, ("a", "b"))
    cutoffs = [Aims(0.95, None).cutoffs(random.uniform(size=60), target)[0] for _ in range(500)]
    assert 1 - np.mean(cutoffs) == pytest.approx(0.95, abs=0.005)


def test_both_figures_give_three_zones():
    signature = developed(sensitivity=0.95, specificity=0.9)
    (low, high), found = signature.pipeline.decision.cutoffs, figures(signature)
    assert signature.pipeline.decision.calls == ("no", "unclassified", "yes")
    assert found[f"sensitivity at {low:g}"].value == pytest.approx(0.95, abs=0.04)
    assert found[f"specificity at {high:g}"].value == pytest.approx(0.9, abs=0.05)
    held_out = pd.DataFrame(signature.held_out)
    ill = held_out["score"][held_out["label"] == "yes"]
    assert low == pytest.approx(np.quantile(ill, 0.05, method="weibull"), abs=0.01)
    assert np.array_equal(signature.weights, developed().weights)


def test_classes_that_part_well_need_no_grey_zone():
    options = {"sensitivity": 0.9, "specificity": 0.9, "calls": ("out", "grey", "in")}
    assert trained(**options).pipeline.decision.calls == ("out", "in")


def test_a_small_cohort_is_told_so(caplog):
    with pytest.raises(scorer.InputError, match=r"needs 99 patients who are well.*there are 30"):
        trained(sensitivity=0.99)
    trained(sensitivity=0.95)
    assert "30 patients who are well, too few to promise it" in caplog.text


@pytest.mark.parametrize(
    "options",
    [
        {"sensitivity": 95},
        {"specificity": 0.9, "cutoffs": (0,)},
        {"sensitivity": 0.9, "target": "level"},
        {"prevalence": 10},
    ],
)
def test_aims_that_make_no_sense_are_refused(options):
    with pytest.raises(scorer.UsageError):
        trained(**options)


def test_held_out_scores_go_to_the_author_alone(tmp_path):
    frame, labels = blurred(300, 0)
    labels.to_csv(tmp_path / "labels.csv")
    given = (
        save(frame, tmp_path / "a.tsv"),
        "--labels",
        tmp_path / "labels.csv",
        "--target",
        "state",
    )
    run(
        "train",
        *given,
        "--scale",
        "log2",
        "-o",
        tmp_path / "a.h5",
        "--held-out",
        tmp_path / "held.tsv",
    )
    table, signature = table_of((tmp_path / "held.tsv").read_text()), developed()
    scores = table["score"].astype(float)
    assert list(table.columns[:5]) == ["sample", "label", "fold", "call", "score"]
    assert list(scores) == pytest.approx(signature.held_out["score"])
    stored = signature.manifest["metadata"]["figures"]["figures"]["auc"]
    assert roc_auc_score(table["label"], scores) == pytest.approx(stored["value"], abs=1e-4)
    assert stored["value"] < roc_auc_score(labels["state"], signature.score(frame).score)
    for content in ((tmp_path / "a.h5").read_bytes(), pickle.dumps(signature)):
        assert b"s001" not in content
    run("train", *given, "--scale", "log2", "-o", tmp_path / "b.h5", "--held-out", given[2], code=2)


@pytest.mark.parametrize(
    "options",
    [
        {"target": "kind"},
        {"target": "level", "threshold": 0.1},
        {"target": "time", "event": "event"},
        {"target": "state", "study": "sex"},
    ],
    ids=str,
)
def test_every_family_stores_whole_figures(options, tmp_path):
    frame, labels = cohort("log2", 90)
    signature = sigfmt.train(frame, labels, scale="log2", by="sex", **options)
    record, chosen = (signature.manifest["metadata"][key] for key in ("figures", "chosen"))
    assert sorted(signature.held_out["sample"]) == list(frame.index)
    assert len(set(signature.held_out["fold"])) == chosen["folds"] == chosen["counts"]["Gene000"]
    for own in (record, *record["groups"].values()):
        assert "no_call_rate" in own["figures"]
        for one in own["figures"].values():
            assert one["low"] is None or one["low"] <= one["value"] <= one["high"]
    assert sum(own["patients"] for own in record["groups"].values()) == record["patients"] == 90
    sigfmt.write(signature, tmp_path / "a.h5")
    assert "sex f: " in run("inspect", tmp_path / "a.h5").stdout


def test_evaluate_by_any_column_as_text_and_json(tmp_path):
    sigfmt.write(developed(), tmp_path / "a.h5")
    frame, labels = NEW[:90].copy(), NEW_LABELS[:90]
    frame.iloc[0] = 5
    labels.to_csv(tmp_path / "labels.csv")
    command = (
        "evaluate",
        tmp_path / "a.h5",
        save(frame, tmp_path / "a.tsv"),
        "--labels",
        tmp_path / "labels.csv",
    )
    command += "--target", "state", "--by", "ward", "--prevalence", "0.1"
    found = json.loads(run(*command, "--format", "json").stdout)
    alone = sigfmt.evaluate(developed(), frame[::3], labels, target="state")
    ward = found["groups"]["A"]["figures"]
    assert ward["auc"]["value"] == alone.figures["auc"].value == alone.metrics["auc"]
    assert (ward["no_call_rate"]["patients"], ward["no_call_rate"]["value"] >= 1 / 30) == (30, True)
    hit, false = ward["sensitivity"]["value"], 1 - ward["specificity"]["value"]
    assert ward["ppv for prevalence 0.1"]["value"] == pytest.approx(hit / (hit + 9 * false))
    assert f"  auc: {ward['auc']['value']:.3f} (95% interval" in run(*command).stdout


def test_metadata_of_any_form_is_harmless(tmp_path):
    for odd in (7, {"figures": {"auc": {"value": "x"}}, "folds": 0, "counts": {"a": 1}}, [1]):
        path = forged(
            trained(),
            tmp_path / "a.h5",
            lambda one, odd=odd: one.update(metadata={"figures": odd, "chosen": odd}),
        )
        assert "auc 1" in run("inspect", path).stdout
        assert "AUC" in sigfmt.report(path)


def lineage(tmp_path, child, parent):
    for name, signature in (("child", child), ("parent", parent)):
        sigfmt.write(signature, tmp_path / name, force=True)
    return scorer.validate(tmp_path / "child", parent=tmp_path / "parent")


def test_a_child_with_given_cut_offs_keeps_its_scores_and_no_stale_figure(tmp_path):
    child = sigfmt.cutoffs(developed(), cutoffs=[-1, 1], limits="-2 <= score <= 99")
    before, after = developed().score(NEW[:200]), child.score(NEW[:200])
    assert np.array_equal(before.score, after.score)
    assert np.array_equal(np.array(codes(after)) == "outside_limit", after.score < -2)
    assert set(after.call[(np.abs(after.score) < 1) & (after.status == "ok")]) == {"unclassified"}
    assert "auc" in child.summary()["Performance"]
    assert "sensitivity" not in child.summary()["Performance"]
    verdict = lineage(tmp_path, child, developed())
    assert (verdict.valid, verdict.changes) == (True, ("cut-offs", "calls", "limits"))


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("tests/released/*/*.sig.h5")), ids=lambda file: file.stem
)
def test_any_released_file_can_get_a_limit_and_stays_the_same(file):
    parent, findings = scorer.load(file), Findings()
    child = sigfmt.cutoffs(parent, limits="score <= 1e6")
    assert (check_lineage(child, parent, findings), findings.found) == (["limits"], [])


def test_validate_tells_a_new_cut_off_from_a_new_offset(tmp_path):
    frame = made_up()[0]
    moved = sigfmt.calibrate(
        trained(), frame + np.sin(np.arange(120)), bridge=frame, scale="log2", platform="B"
    )
    assert lineage(tmp_path, moved, trained()).changes == ("offset", "platform")
    run("cutoffs", tmp_path / "parent", "--cutoffs", "0.5", "-o", tmp_path / "cut")
    assert (
        "new against its parent: cut-offs\n"
        in run("validate", tmp_path / "cut", "--parent", tmp_path / "parent").stdout
    )
    both = forged(
        sigfmt.cutoffs(moved, cutoffs=[1]),
        tmp_path / "both",
        lambda one: one.update(parent=trained().digest),
    )
    assert "parent_changed" in run("validate", both, "--parent", tmp_path / "parent", code=3).stdout


def test_cut_offs_are_chosen_on_a_new_cohort_and_never_on_the_file_s_own():
    child = sigfmt.cutoffs(developed(), NEW[:1000], NEW_LABELS, target="state", specificity=0.95)
    rest = sigfmt.evaluate(child, NEW[1000:], NEW_LABELS, target="state")
    assert rest.figures["specificity"].value == pytest.approx(0.95, abs=0.025)
    assert "cohort of 1000" in child.summary()["Performance"]
    with pytest.raises(scorer.InputError, match="made from"):
        sigfmt.cutoffs(developed(), *blurred(300, 0), target="state", sensitivity=0.9)


def test_imported_weights_get_a_cut_off_and_are_judged_on_survival():
    weights = sigfmt.import_weights({"Gene000": 1, "Gene001": -1}, scale="log2")
    options = {"target": "state", "platform": "any"}
    with pytest.raises(scorer.InputError, match="positive="):
        sigfmt.cutoffs(weights, NEW, NEW_LABELS, sensitivity=0.9, **options)
    child = sigfmt.cutoffs(weights, NEW, NEW_LABELS, sensitivity=0.9, positive="yes", **options)
    assert figures(child, platform="any")["sensitivity"].value == pytest.approx(0.9, abs=0.005)
    found = sigfmt.evaluate(weights, *cohort("log2"), target="time", event="event", platform="any")
    assert found.figures["hazard_ratio_per_sd"].low > 1


def test_a_chain_s_risk_score_is_judged_and_cut_anew(tmp_path):
    (tmp_path / "a.toml").write_text(SUBTYPE)
    chain, frame = (
        sigfmt.import_weights(tmp_path / "a.toml", reference=subtyped()),
        subtyped(seed=1),
    )
    own = chain.score(frame).to_frame().set_index("sample")
    for column in ("call", "call_risk"):
        assert sigfmt.evaluate(chain, frame, own, target=column).figures["accuracy"].value == 1
    assert sigfmt.evaluate(chain, frame, own, target="score_risk").figures["rmse"].value == 0
    child = sigfmt.cutoffs(chain, cutoffs=[20, 80])
    after = child.score(frame).to_frame()
    assert list(after["call"]) == list(own["call"])
    assert list(after["call_risk"] == "high") == list(own["score_risk"] > 80)
    assert lineage(tmp_path, child, chain).valid


@pytest.mark.parametrize("aim", [0.8, 0.9])
def test_equal_scores_fall_on_the_safe_side(aim):
    ill = np.arange(400) % 2
    points = 1.0 * np.random.default_rng(0).binomial(4, 0.3 + 0.4 * ill)
    low, high = Aims(aim, 0.95).cutoffs(points, Target("", 1.0 * ill, ("a", "b")))
    assert np.mean(points[ill == 1] > low) >= aim
    assert np.mean(points[ill == 0] < high) >= 0.95


def test_survival_is_also_judged_within_studies():
    frame, labels = cohort("log2", 200)
    late = np.arange(200) % 4 < 2
    frame.loc[late, "Gene050"] += 5
    labels = labels.assign(study=np.where(late, "A", "B"), time=labels["time"] / (1 + 20 * late))
    weights = sigfmt.import_weights({"Gene050": 1, "Gene051": -1}, scale="log2")
    found = sigfmt.evaluate(weights, frame, labels, target="time", event="event", platform="any")
    within = found.figures["concordance within studies"]
    assert within.high < found.figures["concordance"].low


def test_the_cohort_that_chose_a_cut_off_is_no_validation():
    child = sigfmt.cutoffs(
        developed(), NEW[:200], NEW_LABELS, target="state", sensitivity=0.9, calls=["out", "yes"]
    )
    assert not sigfmt.evaluate(child, NEW[:200], NEW_LABELS, target="state").held_out
    other = sigfmt.evaluate(child, NEW[200:400], NEW_LABELS, target="state")
    assert other.held_out
    assert other.figures["accuracy"].value > other.figures["specificity"].value
    assert "0.9" not in sigfmt.cutoffs(child, cutoffs=[1]).manifest["performance"]["method"]


def test_cut_offs_that_cannot_serve_are_refused():
    with pytest.raises(scorer.UsageError, match="far from"):
        sigfmt.cutoffs(developed(), cutoffs=[1900])
    weights = sigfmt.import_weights(
        {"Gene000": 1, "Gene001": -1}, scale="log2", reference=NEW[:200]
    )
    given = {"data": NEW[:200], "labels": NEW_LABELS, "target": "state", "sensitivity": 0.9}
    with pytest.raises(scorer.InputError, match="AUC is 0"):
        sigfmt.cutoffs(weights, positive="no", **given)
    child = sigfmt.cutoffs(sigfmt.cutoffs(weights, positive="yes", **given), cutoffs=[-1, 1])
    assert child.pipeline.decision.calls == ("no", "unclassified", "yes")


def test_no_subtraction_gives_a_rare_group_s_figures():
    frame, labels = made_up()
    labels["ward"] = ["rare", *["A"] * 20, *["B"] * 39]
    signature = sigfmt.train(frame, labels, target="state", scale="log2", by="ward")
    assert list(signature.manifest["metadata"]["figures"]["groups"]) == ["B"]


def test_a_survival_child_s_figures_are_of_its_own_scores():
    frame, labels = cohort("log2", 120)
    told = {"target": "time", "event": "event", "scale": "log2"}
    parent = sigfmt.train(frame, labels, **told)
    biased = frame + 2 * pd.Series(parent.weights, parent.features).reindex(frame.columns).fillna(0)
    child = sigfmt.calibrate(parent, biased, labels=labels, platform="b", confidence=0.5, **told)
    stored = child.manifest["metadata"]["figures"]["figures"]
    time = child.pipeline.model.times[1]
    survival = np.nanmean(child.score(biased).probabilities[f"{time:g}"])
    assert stored[f"predicted_survival to {time:g}"]["value"] == pytest.approx(survival, abs=0.02)
