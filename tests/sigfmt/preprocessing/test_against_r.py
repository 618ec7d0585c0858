"""Array preprocessing and the classifiers, against the tables of R's answers."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from scorer.core.inputs import ChipInput
from scorer.core.steps.base import apply_steps
from scorer.core.steps.vsn_likelihood import transform
from scorer.readers import read_samples
from sigfmt.data.dataset import Dataset
from sigfmt.data.layouts import read_layout
from sigfmt.data.matrix import RawSample, SampleMatrix
from sigfmt.data.options import Protocol
from sigfmt.data.targets import interpret
from sigfmt.learning.folds import fit_weights
from sigfmt.learning.learners import LEARNERS
from sigfmt.preprocessing.fitters.vsn import fit_reference
from sigfmt.preprocessing.protocols import normalise
from tests.helpers import read_sheet, shared


def reference(name, **options):
    return pd.read_csv(shared(f"affymetrix/reference/{name}.tsv.gz"), sep="\t", **options)


def matrix_of(values):
    return SampleMatrix(
        list(map(str, range(len(values)))), (), list(map(RawSample, np.array(values, float)))
    )


def arrays(name, layout, files):
    scans = [read_samples(shared(f"affymetrix/{file}")) for file in files]
    probes = read_layout([shared(f"affymetrix/layouts/{layout}")], scans[0].chip).on(scans[0].chip)
    chip = ChipInput(*scans[0].chip, probes.cells(paired=name == "mas5"))
    raw = np.vstack([scan.values[:, chip.cells] for scan in scans])
    return Dataset(chip, matrix_of(raw), list(files), Protocol(name, probes=probes)), raw


def gap(values, names, table):
    return np.abs(values - table.loc[list(names)].to_numpy().T).max()


def test_rma_and_its_add_on():
    sheet = read_sheet(shared("affymetrix/GSE177477/samples.tsv"))
    core, new = (reference(f"rma_{name}_expression", index_col=0) for name in ("core", "addon"))
    files = "GSE177477/" + sheet.loc[[*core, *new], "file"]
    dataset, raw = arrays("rma", "Clariom_S_Human.layout.tsv.gz", files)
    fitted = normalise(dataset.subset(range(12)))
    assert gap(fitted.values, fitted.features, core) < 1e-8
    assert gap(apply_steps(fitted.steps, raw[12:]), fitted.features, new) < 1e-8


CHIPS = {
    "Test3": ("Test3.xda.CDF", ["Test3-1.calvin.CEL", "Test3-2.calvin.CEL", "Test3-3.v4.CEL"]),
    "HG-Focus": ("HG-Focus.text.CDF.gz", ["HG-Focus-1.calvin.CEL.gz", "HG-Focus-2.calvin.CEL.gz"]),
    "Hu6800": ("Hu6800.text.CDF.gz", ["Hu6800-T1_r1.calvin.CEL.gz"]),
}


@pytest.mark.parametrize(
    "table", ["rma_Test3", "rma_HG-Focus", "mas5_Test3", "mas5_HG-Focus", "mas5_Hu6800"]
)
def test_other_chips(table):
    name, chip = table.split("_")
    layout, files = CHIPS[chip]
    dataset, _ = arrays(name, layout, [f"formats/{file}" for file in files])
    fitted = normalise(dataset)
    expected = reference(table, index_col=0).iloc[:, : len(files)]
    assert (
        gap(fitted.values, fitted.features, np.log2(expected) if name == "mas5" else expected)
        < 1e-8
    )


def test_vsn_and_its_add_on():
    raw, expected = (
        reference("vsn_lymphoma_input", index_col=0).T.to_numpy(float),
        reference("vsn_lymphoma_output"),
    )
    step, parameters = fit_reference(matrix_of(raw[:12]))
    assert np.array_equal(step.stable, np.flatnonzero(expected["tight_mu"].notna()))
    assert step.means == pytest.approx(expected["tight_mu"].dropna().to_numpy(), abs=1e-4)
    first = transform(raw[:12], parameters)[0] / np.log(2) - step.offset
    ours = np.vstack([first, apply_steps([step], raw[12:])])
    assert np.abs(ours - expected.filter(like="tight_h").to_numpy().T[:4]).max() < 1e-4


def test_vsn_is_at_least_as_likely_as_r_on_an_ill_conditioned_cohort():
    raw = reference("vsn_clariom_input", index_col=0).T.to_numpy(float)[:12]
    step, (shift, log_scale) = fit_reference(matrix_of(raw))
    z = np.exp(log_scale)[:, None] * (raw[:, step.stable] + shift[:, None])
    squares = (np.arcsinh(z) - step.means) ** 2
    each = np.log(2 * np.pi * step.variance) + squares / step.variance + np.log1p(z**2)
    theirs = reference("vsn_clariom_coefficients").query("fit == 'default' and role == 'core'")
    assert len(step.stable) == theirs["n_rows_kept"].iloc[0]
    assert (each / 2 - log_scale[:, None]).sum() <= theirs["negloglik"].sum()


def learnt(table, method, setting=None):
    """A learner's fit to the training rows, with its scores for all rows."""
    values = reference("classifier_input", index_col=0).T.loc[table["sample"]].to_numpy()
    target = interpret(list(table["truth"]), None, None)
    shares = fit_weights((table["split"] == "train").to_numpy()[None, :], target)
    return next(LEARNERS[method].candidates(values, target, shares, setting))


@pytest.mark.parametrize("threshold", [0, 1, 2, 3])
@pytest.mark.parametrize("task", ["two", "three"])
def test_pam(task, threshold):
    table = reference(f"pam_{task}_posteriors").query("threshold == @threshold")
    fit = learnt(table, "pam", threshold)
    assert len(fit.features) == table["n_genes"].iloc[0]
    probabilities = softmax(fit.scores[0] if task == "three" else fit.scores[0] * [0, 1], axis=1)
    assert probabilities == pytest.approx(table.filter(regex="^p_").to_numpy(), abs=1e-8)


@pytest.mark.usefixtures("exact_svm")
def test_svm():
    table = reference("svm_two_decisions")
    assert learnt(table, "svm").scores[0, :, 0] == pytest.approx(
        table["tight_infected/healthy"].to_numpy(), abs=1e-5
    )
