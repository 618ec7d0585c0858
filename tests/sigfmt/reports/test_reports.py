import re
from html import unescape

import numpy as np
import pytest

import scorer
import sigfmt
from scorer.commands.program import flag
from sigfmt.reports import samples
from sigfmt.reports.charts import Axis
from sigfmt.reports.drivers import Explainer
from sigfmt.reports.rounding import beside
from tests.helpers import EXAMPLE, ROOT, forged, made_up, run, save, trained
from tests.released.keep import cohort

HOSTILE = "\"'></td></style><script>window.ran=1</script><img src=x onerror=window.ran=1>{{7*7}}"
NEW = made_up(samples=8, seed=1)[0]


def words(page):
    text = re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S)
    return " ".join(unescape(text).split())


def drivers(signature, frame, **options):
    (batch,) = signature.stream(frame, **options)
    explainer = Explainer(signature.pipeline)
    return list(map(explainer.drivers, batch.results, batch.trace.outputs))


def opened(browser, html, path, width=1000):
    """The page, which must ask for nothing beyond itself and log no complaint."""
    path.write_text(html, "utf-8")
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    return page


def test_a_signature_s_page_says_what_a_reviewer_needs(signature, signature_file, tmp_path):
    run("report", signature_file, "-o", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text()
    assert page == sigfmt.report(signature) == run("report", signature_file).stdout
    # 89 of 96 are right, for which R's prop.test without correction gives 0.857 to 0.964.
    for part in (signature.digest, "HG-U95Av2", "nested 10-fold", "Accuracy 0.93 0.86 to 0.96"):
        assert part in words(page)
    for feature, weight in zip(signature.features, signature.weights, strict=True):
        assert f"{feature} {weight:+.4g}" in words(page)
    assert page.count('class="curve"') == 1


def test_a_child_and_an_import_do_not_borrow_performance():
    frame = made_up()[0]
    child = sigfmt.calibrate(trained(), frame[:20] + 1, scale="log2", platform="B", bridge=frame)
    text = words(sigfmt.report(child))
    assert (f"Parent {trained().digest}" in text, "leave-one-out" in text) == (True, True)
    assert "AUC" not in text
    imported = sigfmt.import_weights({"a": 1, "b": -1}, scale="log2")
    assert "Not measured" in words(sigfmt.report(imported))


def test_a_signature_that_fails_its_self_tests_gets_no_page(tmp_path):
    path = forged(trained(), tmp_path / "a.h5", lambda m: m["model"].update(offsets=[9]))
    assert "self_test_failed" in run("report", path, "-o", tmp_path / "a.html", code=3).stderr
    assert list(tmp_path.iterdir()) == [path]


def test_no_calls_and_errors_show_their_reason_and_no_diagnosis(tmp_path):
    sigfmt.write(trained(), tmp_path / "a.h5")
    data = save(NEW[:1] * 0.3, tmp_path / "data.tsv")
    page = run("report", tmp_path / "a.h5", data, tmp_path / "absent.tsv", code=4).stdout
    foreign, absent = map(words, re.findall(r"<section.*?</section>", page, re.S))
    assert trained().score_files(data).spelt(flag)[0].detail in foreign
    assert ("No call" in foreign, "Probability" in foreign) == (True, False)
    assert "Error Unreadable" in absent
    run("report", tmp_path / "a.h5", "-o", data, code=2)


def test_drivers_are_weights_times_departures_and_ignore_a_shift():
    signature = trained()
    departures = NEW - made_up()[0].mean()
    departures = departures.sub(departures.median(axis=1), axis=0)[list(signature.features)]
    effects = departures * signature.weights
    for found, (_, own) in zip(drivers(signature, NEW + 3), effects.iterrows(), strict=True):
        largest = own[own.abs().sort_values(ascending=False).index[:6]]
        assert [driver.name for driver in found.largest] == list(largest.index)
        # The file rounds its means to three decimals.
        assert [driver.effect for driver in found.largest] == pytest.approx(largest, abs=5e-3)
        assert found.rest == pytest.approx(own.sum() - largest.sum(), abs=5e-3)


def test_drivers_of_several_classes_explain_the_lead_and_include_covariates():
    frame, labels = cohort("log2")
    signature = sigfmt.train(
        frame, labels, target="kind", scale="log2", covariates=["sex"], max_features=4
    )
    ordered = np.sort(signature.score(frame, covariates=labels).score)
    found = drivers(signature, frame, covariates=labels)
    sums = [one.baseline + sum(driver.effect for driver in one.largest) for one in found]
    assert sums == pytest.approx(ordered[:, -1] - ordered[:, -2])
    assert "sex" in {driver.name for one in found for driver in one.largest}


def test_too_many_samples_are_refused(monkeypatch):
    monkeypatch.setattr(samples, "MAX_SAMPLES", 7)
    with pytest.raises(scorer.InputError, match="at most 7"):
        sigfmt.report(trained(), NEW)


@pytest.mark.parametrize(
    "values", [[], [0], [5, 5], [1e-9, 2e-9], [-1e300, np.nan, 3], [1e9, 1e9 + 1e-5]]
)
def test_any_values_give_an_axis_with_ticks(values):
    assert 2 <= len(Axis.around("", values).ticks) <= 7


def test_in_a_browser_each_score_lies_in_the_zone_of_its_call(browser, tmp_path):
    signature = trained(target="level", cutoffs=(-1, 1), calls=("low", "unsure", "high"))
    page = opened(browser, sigfmt.report(signature, NEW), tmp_path / "a.html")
    zones = []
    for card in page.locator(".card").all():
        mark = card.locator(".track b").bounding_box()
        starts = [zone.bounding_box()["x"] for zone in card.locator(".zone").all()]
        at = np.searchsorted(starts, mark["x"] + mark["width"] / 2) - 1
        zones.append(card.locator(".names span").nth(at).inner_text())
    assert zones == list(signature.score(NEW).call)
    assert set(zones) == {"low", "unsure", "high"}
    assert page.pdf(format="A4").startswith(b"%PDF")


def test_in_a_browser_text_from_files_stays_text_and_fits_a_phone(browser, tmp_path):
    frame, labels = made_up()
    frame = frame.rename(index={"s000": HOSTILE, "s001": "a\u202eb"}, columns={"Gene000": HOSTILE})
    labels = labels.set_axis(frame.index).replace("ill", HOSTILE)
    about = sigfmt.About(HOSTILE, HOSTILE, [HOSTILE], HOSTILE, HOSTILE)
    signature = sigfmt.train(
        frame, labels, target="state", scale="log2", about=about, platform=HOSTILE
    )
    swapped = frame.set_axis([*frame.index[1::-1], *frame.index[2:]])
    pages = [
        sigfmt.report(signature, frame[:3], platform=HOSTILE),
        sigfmt.comparison_report(sigfmt.compare(frame, swapped), signature),
    ]
    for html in pages:
        page = opened(browser, html, tmp_path / "a.html", width=390)
        assert page.locator("script, [onerror]").count() == 0
        assert HOSTILE in page.inner_text("body")
        assert "a\\u202eb" in page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [60] * 5


def test_compare_shows_what_a_new_offset_mends(tmp_path):
    frame, signature = made_up()[0], trained()
    other = (
        frame
        + np.random.default_rng(0).normal(0, 2, frame.shape[1])
        + 6 * (frame.columns == "Gene000")
    )
    before = signature.score(frame).score
    shift = float((other - frame)[list(signature.features)].iloc[0] @ signature.weights)
    changed = int(((before > 0) != (before + shift > 0)).sum())
    sigfmt.write(signature, tmp_path / "a.h5")
    tables = save(frame, tmp_path / "a.tsv"), save(other, tmp_path / "b.tsv")
    run("compare", *tables, "--signature", tmp_path / "a.h5", "--report", tmp_path / "a.html")
    text = words((tmp_path / "a.html").read_text())
    assert changed > 0
    assert f"Of 60 calls, {changed} change on B as it is, and 0 with a new offset" in text
    assert f"offset moved by {-shift:+.3g}" in text
    run("compare", *tables, "--report", tables[0], code=2)


def test_consistency_draws_each_changed_call(browser, tmp_path):
    frame, labels = made_up("linear")
    options = {"scale": "linear", "normalize": "quantile", "method": "pam", "draws": 30}
    result = sigfmt.consistency(frame.iloc[:, :12], labels, target="state", **options)
    page = opened(browser, sigfmt.consistency_report(result), tmp_path / "a.html")
    drawn = [path.get_attribute("d").count("M") for path in page.locator(".odd").all()]
    shares = [way.share.value for way in (result.by_value, result.by_reference)]
    assert drawn == [round(30 * (1 - share)) for share in shares] != [0, 0]
    assert str(result.by_reference.share) in page.inner_text("body")


def test_consistency_writes_its_page(tmp_path):
    data = [
        EXAMPLE / "training.tsv",
        "--labels",
        EXAMPLE / "training_labels.tsv",
        "--scale",
        "log2",
    ]
    run("consistency", *data, "--target", "bcr_abl", "--draws", 3, "--report", tmp_path / "a.html")
    assert "In each of 3 draws" in words((tmp_path / "a.html").read_text())


def test_a_page_does_not_blur_a_cut_off(tmp_path):
    score = trained().score(NEW)[0].score
    assert beside(0.003, [0]) == "0.003"
    signature = trained(cutoffs=(round(score, 2),))
    text = words(sigfmt.report(signature, NEW[:1]))
    assert f"Score {score:.2f} " not in text
    assert "the calls do not" not in text
    older = scorer.load(ROOT / "tests" / "released" / "format1" / "zero_sum.sig.h5")

    def recut(manifest):
        manifest["decision"]["cutoffs"] = [1e-6]

    assert "the calls do not" in words(sigfmt.report(forged(older, tmp_path / "a.h5", recut)))
