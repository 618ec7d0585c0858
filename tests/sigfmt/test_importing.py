import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Lasso, LogisticRegression, PoissonRegressor, RidgeClassifier
from sklearn.svm import SVC

import scorer
import sigfmt
from tests.helpers import codes, made_up, run, shared, trained

FRAME, LABELS = made_up()
SAVED = {
    "table": "Table S2\n\nnote,Coefficient,Gene\nx,0.5,Intercept\n"
    "x,1.25,Gene000\nx,\N{MINUS SIGN}1.25,Gene001\n",
    "no header": "Gene000;1,25\nGene001;-1,25\nintercept;0,5\n",
    "write.csv": '"","s1"\n"(Intercept)",0.5\n"Gene000",1.25\n"Gene001",-1.25\n"Gene002",0\n',
    "glmnet": '4 x 1 sparse Matrix of class "dgCMatrix"\n        s1\n'
    "(Intercept)  0.50\nGene000  1.25\nGene001 -1.25\nc d  .  \n",
    "zeroSum": '3 x 1 sparse Matrix of class "dgCMatrix"\n     \n'
    "intercept  0.50\nGene000  1.25\nGene001 -1.25\n",
}


def imported(tmp_path, text, **options):
    (tmp_path / "weights.txt").write_text(text)
    return sigfmt.import_weights(tmp_path / "weights.txt", **{"scale": "log2"} | options)


@pytest.mark.parametrize("kind", SAVED)
def test_forms_of_weights(tmp_path, kind):
    signature = imported(tmp_path, SAVED[kind])
    signature.self_test.run(signature.pipeline)
    results = signature.score(FRAME, platform="ours")
    assert results.score == pytest.approx(0.5 + 1.25 * (FRAME["Gene000"] - FRAME["Gene001"]))
    assert (set(results.status), set(results.call)) == ({"ok"}, {None})
    assert set(codes(signature.score(FRAME))) == {"unverified"}


@pytest.mark.parametrize(
    ("weights", "adjusted"),
    [
        ([0.333, 0.333, -0.667], True),
        ([0.333, 0.333, -0.668], False),
        ([1, 1, -1], False),
        ([0.5, 0.121, -0.624], False),
    ],
)
def test_only_a_sum_within_rounding_is_made_zero(weights, adjusted):
    signature = sigfmt.import_weights(dict(zip("abc", weights, strict=True)), scale="log2")
    manifest = signature.manifest
    assert manifest["model"]["zero_sum"] == bool(manifest["origin"]["adjustment"]) == adjusted
    assert signature.weights == pytest.approx(weights, abs=0.0005 if adjusted else 0)


@pytest.mark.parametrize(
    "text",
    [
        "gene,s0,s1\na,1,2\n",
        "gene,weight\na,high\nb,1\n",
        "gene,weight\na,1\na,2\n",
        "gene,weight\na,0\n",
        SAVED["zeroSum"].replace("3 x", "9 x"),
    ],
)
def test_unusable_weights(tmp_path, text):
    with pytest.raises(scorer.InputError) as caught:
        imported(tmp_path, text)
    assert caught.value.code == "bad_weights"


def test_exported_weights_and_reference_data_give_the_signature_back(tmp_path):
    sigfmt.write(trained("counts"), tmp_path / "a.h5")
    counts, exported = (
        made_up("counts")[0],
        run("inspect", tmp_path / "a.h5", "--format", "tsv").stdout,
    )
    again = imported(
        tmp_path,
        exported,
        scale="counts",
        classes=["ill", "well"],
        reference=counts,
        normalize="median-ratio",
    )
    before, after = trained("counts").score(counts), again.score(counts)
    assert after.score == pytest.approx(before.score, abs=1e-12)
    assert list(after.call) == list(before.call)
    with pytest.raises(scorer.UsageError, match="reference="):
        imported(tmp_path, exported, normalize="quantile")


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(max_iter=2000),
        RidgeClassifier(),
        Lasso(0.1),
        PLSRegression(),
        LinearDiscriminantAnalysis(),
    ],
    ids=repr,
)
@pytest.mark.parametrize("classes", [2, 3])
def test_scikit_learn_models(model, classes):
    model.fit(FRAME, np.arange(60) % classes)
    results = sigfmt.import_weights(model, scale="log2").score(FRAME, platform="ours")
    assert results.score == pytest.approx(getattr(model, "decision_function", model.predict)(FRAME))
    if hasattr(model, "predict_proba"):
        assert np.transpose([*results.probabilities.values()]) == pytest.approx(
            model.predict_proba(FRAME)
        )


def test_one_against_one_is_refused():
    with pytest.raises(scorer.UsageError, match="no single score"):
        sigfmt.import_weights(SVC(kernel="linear").fit(FRAME, np.arange(60) % 3), scale="log2")


@pytest.mark.parametrize(
    "name", ["lamis", "dlbcl_protein_coo", "lymphoma_mirna_os", "lymphoma_mirna_pfs", "lsc17"]
)
def test_published_signatures(name):
    path = shared(f"cohorts/signatures/{name}.tsv")
    weights = pd.read_csv(path, sep="\t", index_col=0)["weight"]
    offset, weights = weights.get("Intercept", 0), weights.drop("Intercept", errors="ignore")
    frame = FRAME.iloc[:, : len(weights)].set_axis(weights.index, axis=1)
    signature = sigfmt.import_weights(path, scale="log2")
    assert signature.manifest["model"]["zero_sum"] == (name != "lsc17")
    assert signature.score(frame).score == pytest.approx(frame @ weights + offset, abs=1e-10)


class Cautious(LogisticRegression):
    def predict(self, X):
        return self.classes_[1 * (self.predict_proba(X)[:, 1] > 0.6)]


class Mute:
    coef_, intercept_ = np.ones(120), 0

    def fit(self, X, y):
        self.feature_names_in_ = X.columns
        return self


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (PoissonRegressor(max_iter=2000), "other scores"),
        (Cautious(max_iter=2000), "other classes"),
        (Mute(), "fails to predict"),
    ],
)
def test_a_model_that_its_weights_do_not_explain_is_refused(model, cause):
    with pytest.raises(scorer.UsageError, match=cause):
        sigfmt.import_weights(model.fit(FRAME, np.arange(60) % 2), scale="log2")


@pytest.mark.parametrize("scale", ["counts", "linear", "ln"])
def test_a_reference_changes_no_score(scale):
    weights, frame = {"Gene000": 1.0, "Gene001": -0.5, "Intercept": 2}, made_up(scale)[0]
    frame.iloc[::2, 100] = 0
    bare = sigfmt.import_weights(weights, scale=scale)
    checked = sigfmt.import_weights(weights, scale=scale, reference=frame)
    assert np.array_equal(checked.score(frame).score, bare.score(frame).score)
    assert np.mean(checked.score(frame).status == "ok") > 0.95


def test_aliases_and_the_column_need_no_reference(tmp_path):
    options = {"scale": "linear", "aliases": {"a": "old"}, "column": "FPKM"}
    signature = sigfmt.import_weights({"a": 1, "b": -1}, **options)
    (tmp_path / "x.genes.results").write_text(
        "gene_id\teffective_length\texpected_count\tTPM\tFPKM\nold\t9\t5\t2\t32\nb\t9\t6\t2\t4\n"
    )
    assert signature.score_files(tmp_path / "x.genes.results").score.tolist() == [3]
