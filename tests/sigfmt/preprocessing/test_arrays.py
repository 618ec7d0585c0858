"""From CEL files of our own making to diagnoses, with each step held to a plain formula."""

import gzip
import json
import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import minimize

import scorer
import sigfmt
from scorer.core.steps import vsn_likelihood
from scorer.core.steps.base import apply_steps
from sigfmt.data.loading import load_dataset
from sigfmt.data.matrix import RawSample, SampleMatrix
from sigfmt.data.tables import Purpose
from sigfmt.preprocessing.fitters import probe_summary
from sigfmt.preprocessing.fitters.rma_background import background_parameters, corrected_in_order
from sigfmt.preprocessing.fitters.vsn import fit_reference
from sigfmt.preprocessing.protocols import normalise
from sigfmt.stats.agreement import agreement, paired_gain
from tests import instruments as made
from tests.helpers import codes, run, table_of, trained
from tests.test_standard import assert_reveals_nobody

GROUPS = ["a", "b", "c"]
PROTOCOLS = ["rma", "vsn-rma", "mas5"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """18 training arrays in mixed formats, with their labels among them, and 3 new ones."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "cel").mkdir()
    (folder / "new").mkdir()
    rows = ["file,group,first"]
    for at in range(18):
        content = list(made.CEL_FORMATS.values())[at // 6](made.scan(at, at % 3))
        (folder / "cel" / f"p{at:02}.CEL.gz").write_bytes(gzip.compress(content))
        name = [f"p{at:02}", f"p{at:02}.CEL", f"D:\\scans\\p{at:02}.CEL.gz"][at % 3]
        rows.append(f"{name},{GROUPS[at % 3]},{'no' if at % 3 else 'yes'}")
    (folder / "cel" / "labels.csv").write_text("\n".join(rows))
    (folder / "toy.cdf").write_bytes(made.text_cdf())
    for at, write in enumerate(made.CEL_FORMATS.values()):
        (folder / "new" / f"n{at}.cel").write_bytes(write(made.scan(100 + at, at)))
    return folder


@cache
def array_signature(study, normalize="rma", method="pam", target="group"):
    options = {"layout": study / "toy.cdf", "normalize": normalize, "method": method}
    return sigfmt.train(study / "cel", study / "cel" / "labels.csv", target=target, **options)


@cache
def fitted(study, normalize):
    options = {"layout": study / "toy.cdf", "normalize": normalize}
    return normalise(load_dataset(sorted(study.glob("cel/*.gz")), options, None, Purpose()))


@pytest.mark.parametrize("method", ["pam", "svm"])
@pytest.mark.parametrize("normalize", PROTOCOLS)
def test_new_arrays_are_diagnosed_from_the_file_alone(study, tmp_path, normalize, method):
    sigfmt.write(array_signature(study, normalize, method), tmp_path / "a.sig.h5")
    signature = scorer.load(tmp_path / "a.sig.h5")
    signature.self_test.run(signature.pipeline)
    results = signature.score_files(study / "new")
    assert (list(results.sample), list(results.call)) == (["n0", "n1", "n2"], GROUPS)
    assert results[1] == signature.score_files(study / "new" / "n1.cel")[0]
    assert bool(results.probabilities) == (method == "pam")


@pytest.mark.parametrize("normalize", PROTOCOLS)
def test_training_arrays_get_their_training_values(study, normalize):
    scored, normalised = (
        array_signature(study, normalize).normalize_files(study / "cel"),
        fitted(study, normalize),
    )
    at = [normalised.features.index(name) for name in scored.features]
    assert np.array_equal(scored.values, normalised.values[:, at])


def test_the_commands(study, tmp_path):
    options = ["--labels", study / "cel" / "labels.csv", "--layout", study / "toy.cdf"]
    run(
        "train",
        study / "cel",
        *options,
        "--target",
        "group",
        "--method",
        "pam",
        "-o",
        tmp_path / "a.h5",
    )
    assert scorer.load(tmp_path / "a.h5").digest == array_signature(study).digest
    table = table_of(run("score", tmp_path / "a.h5", study / "new").stdout)
    assert list(table)[3:9] == [f"{what}_{name}" for what in ("score", "prob") for name in GROUPS]
    assert "CEL file of Toy (60 x 52)" in run("inspect", tmp_path / "a.h5").stdout
    assert (
        "--layout"
        in run(
            "train", study / "cel", *options[:2], "--target", "group", "-o", tmp_path / "b", code=2
        ).stderr
    )


def test_bad_files_get_error_rows_and_the_rest_are_scored(study, tmp_path):
    grid = made.scan(0)
    files = {
        "wrong_chip": made.binary_cel(grid, "Other"),
        "truncated_file": made.console_cel(grid)[:-9],
        "not_a_cel": made.console_cel(grid, kind="affymetrix-quantification-analysis"),
        "absurd_size": made.text_cel(grid).replace(b"Rows=52", b"Rows=999999999"),
        "wrong_input": b"id,a\nx,1\n",
        "constant_sample": made.binary_cel(grid * 0 + 50),
        "impossible_value": made.binary_cel(-grid),
        None: made.binary_cel(grid),
    }
    for code, content in files.items():
        (tmp_path / f"{code}.CEL").write_bytes(content)
    results = array_signature(study).score_files([tmp_path / f"{code}.CEL" for code in files])
    assert codes(results) == list(files)
    assert list(results.status) == ["error"] * 5 + ["no_call"] * 2 + ["ok"]
    assert codes(trained().score_files(study / "new" / "n0.cel")) == ["wrong_input"]


def test_training_refuses_a_mixed_cohort(study, tmp_path):
    shutil.copytree(study / "cel", tmp_path / "cel")
    (tmp_path / "cel" / "p07.CEL.gz").write_bytes(made.binary_cel(made.scan(0).T))
    with pytest.raises(scorer.InputError, match=r"p07.*52 x 60"):
        sigfmt.train(
            tmp_path / "cel", study / "cel" / "labels.csv", target="first", layout=study / "toy.cdf"
        )


def test_no_convergence_is_no_call(study, monkeypatch):
    signature = array_signature(study, "vsn-rma")
    monkeypatch.setattr(vsn_likelihood, "MAX_STEPS", 1)
    results = signature.score_files(study / "new")
    assert (codes(results), set(results.status)) == (["not_converged"] * 3, {"no_call"})


def test_probe_sets_are_averaged_into_genes(study):
    genes = {name: f"gene{at // 3}" for at, name in enumerate(made.NAMES[:100])}
    options = {"layout": study / "toy.cdf", "gene_map": genes, "target": "first"}
    signature = sigfmt.train(study / "cel", study / "cel" / "labels.csv", **options)
    means = pd.DataFrame(fitted(study, "rma").values.T, made.NAMES).groupby(genes).mean()
    values = signature.normalize_files(study / "cel").values
    assert values == pytest.approx(means.loc[list(signature.features)].to_numpy().T, abs=1e-12)


def polished(table):
    """Tukey's median polish of probes x arrays, giving the overall plus the column effects."""
    residuals, rows, before = table.copy(), np.zeros(len(table)), 0
    for _ in range(10):
        rows += np.median(residuals, axis=1)
        residuals -= np.median(residuals, axis=1)[:, None]
        residuals -= np.median(residuals, axis=0)
        if abs(1 - before / (before := np.abs(residuals).sum())) < 0.01:
            break
    return (table - residuals - rows[:, None])[0] + np.median(rows)


def test_rma_equals_the_plain_recipe(study, monkeypatch):
    raw = np.array([made.scan(at, at % 3).ravel()[made.CELLS[:, :, 0].ravel()] for at in range(18)])
    target = np.mean([corrected_in_order(row) for row in raw], axis=0)
    ranks = stats.rankdata(raw, axis=1) - 1
    logs = np.log2((target[np.floor(ranks).astype(int)] + target[np.ceil(ranks).astype(int)]) / 2)
    expected = np.array(list(map(polished, logs.T.reshape(made.SETS, made.PAIRS, 18)))).T
    assert fitted(study, "rma").values == pytest.approx(expected, abs=1e-10)
    monkeypatch.setattr(probe_summary, "HELD_VALUES", 5000)
    assert fitted.__wrapped__(study, "rma").values == pytest.approx(expected, abs=1e-10)


def test_the_background_is_the_expected_signal_under_its_model():
    random = np.random.default_rng(0)
    ordered = np.sort(random.normal(100, 10, 50_000) + random.exponential(2, 50_000))
    rate, mean, deviation = background_parameters(ordered)
    assert 90 < mean < 102
    centre = ordered[::5000] - mean - rate * deviation**2
    expected = stats.truncnorm.mean(-centre / deviation, np.inf, centre, deviation)
    assert corrected_in_order(ordered)[::5000] == pytest.approx(expected, rel=1e-8)


def test_mas5_equals_the_plain_recipe(study):
    grid = made.scan(0)
    y, x = np.indices(grid.shape) + 1
    weights, figures = [], []
    for down, across in np.ndindex(4, 4):
        lowest = np.sort(grid[13 * down : 13 * down + 13, 15 * across : 15 * across + 15], None)[:3]
        figures.append([lowest.mean(), lowest.std(ddof=1)])
        weights.append(1 / ((x - 15 * across - 8) ** 2 + (y - 13 * down - 7) ** 2 + 100))
    background, noise = np.tensordot(np.transpose(figures), weights / np.sum(weights, axis=0), 1)
    corrected = np.maximum(grid - background, noise / 2).ravel()

    def biweight(values):
        u = (values - np.median(values)) / (5 * stats.median_abs_deviation(values) + 1e-4)
        return np.average(values, weights=np.where(abs(u) <= 1, (1 - u**2) ** 2, 0))

    signals = []
    for match, mismatch in corrected[made.CELLS].transpose(0, 2, 1):
        contrast = biweight(np.log2(match / mismatch))
        contrast = contrast if contrast > 0.03 else 0.03 / (1 + (0.03 - contrast) / 10)
        ideal = np.where(mismatch < match, mismatch, match / 2**contrast)
        signals.append(2 ** biweight(np.log2(np.maximum(match - ideal, 2**-20))))
    expected = np.log2(500 * np.array(signals) / stats.trim_mean(signals, 0.02))
    assert fitted(study, "mas5").values[0] == pytest.approx(expected, abs=1e-10)


def test_vsn_reaches_the_optimum_of_a_general_optimiser(monkeypatch):
    random = np.random.default_rng(0)
    truth = random.normal(2, 2, 300)
    raw = np.sinh(truth + random.normal(0, 0.1, (4, 300))) * [[9], [20], [50], [30]] + [
        [0],
        [-9],
        [40],
        [5],
    ]
    monkeypatch.setattr(vsn_likelihood, "ROUNDS", 1)
    step, parameters = fit_reference(SampleMatrix("abc", (), list(map(RawSample, raw[:3]))))

    def loss(values, flat, means=None):
        a, b = flat.reshape(2, -1, 1)
        z = np.exp(b) * values + a
        squares = (np.arcsinh(z) - (np.arcsinh(z).mean(axis=0) if means is None else means)) ** 2
        fit = np.log(squares.mean()) if means is None else squares.mean() / step.variance
        return (fit + np.log1p(z**2).mean()) / 2 - b.mean()

    def transformed(values, means=None):
        start = np.repeat([0.0, -3], len(values))
        best = minimize(lambda flat: loss(values, flat, means), start, jac="3-point", tol=1e-10).x
        a, b = best.reshape(2, -1, 1)
        return np.arcsinh(np.exp(b) * values + a)

    assert vsn_likelihood.transform(raw[:3], parameters) == pytest.approx(
        transformed(raw[:3]), abs=1e-4
    )
    expected = transformed(raw[3:], step.means) / np.log(2) - step.offset
    assert apply_steps([step], raw[3:]) == pytest.approx(expected, abs=1e-6)


def test_vsn_trims_a_tenth_of_each_slice_but_the_lowest():
    inliers = vsn_likelihood.well_fitted(
        np.arange(100.0) % 20, vsn_likelihood.upper_slices(np.arange(100.0))
    )
    assert np.flatnonzero(~inliers).tolist() == [38, 39, 58, 59, 78, 79, 98, 99]


@pytest.mark.parametrize("normalize", ["rma", "vsn-rma"])
def test_consistency(study, normalize):
    options = [
        "--labels",
        study / "cel" / "labels.csv",
        "--layout",
        study / "toy.cdf",
        "--target",
        "group",
    ]
    options += ["--normalize", normalize, "--method", "pam", "--size", 12, "--draws", 6]
    result = json.loads(run("consistency", study / "cel", *options, "--format", "json").stdout)
    assert result["by_value"]["share"] == {
        "value": 1,
        "low": pytest.approx(0.025 ** (1 / 6)),
        "high": 1,
    }
    assert (result["by_reference"] is None) == (normalize == "vsn-rma")


def test_consistency_shows_what_by_reference_loses():
    # Each sample has its own contrast, which only a stored quantile target undoes.
    random = np.random.default_rng(0)
    ill = np.arange(40) % 2
    values = np.linspace(2, 12, 60) + random.normal(0, 0.3, (40, 60))
    values[:, 30] += 2 * ill
    values = values + random.normal(0, 4, (40, 1))
    options = {"features": range(60), "scale": "log2", "normalize": "quantile", "method": "pam"}
    result = sigfmt.consistency(values, ill, draws=40, **options)
    assert result.by_value.share.value > 0.9
    assert result.gain.low > 0.1
    assert result == sigfmt.consistency(values, ill, draws=40, **options)


def test_agreement_statistics():
    from sklearn.metrics import cohen_kappa_score

    first, second = np.array(list("aaabbbccab")), np.array(list("aabbbbcaab"))
    result, exact = agreement(first, second), stats.binomtest(8, 10).proportion_ci()
    assert result.kappa == pytest.approx(cohen_kappa_score(first, second))
    assert (result.share.low, result.share.high) == pytest.approx(tuple(exact))
    trials = np.random.default_rng(0).random((400, 2, 100)) < [[0.95], [0.75]]
    covered = [(gain := paired_gain(*trial)).low <= 0.2 <= gain.high for trial in trials]
    assert 0.92 < np.mean(covered) < 0.99


@pytest.mark.parametrize("normalize", PROTOCOLS)
def test_an_array_signature_gives_no_patient_away(study, normalize):
    names = [*(f"p{at:02}" for at in range(18)), str(study)]
    signature = array_signature(study, normalize, "svm")
    raw = np.array([made.scan(at, at % 3) for at in range(18)])
    assert_reveals_nobody(signature, names, raw, fitted(study, normalize).values, np.arange(18) % 3)
