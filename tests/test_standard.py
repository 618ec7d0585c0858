"""Other writers, strangers' files, and what a file gives away."""

import re
import shutil
import subprocess
import zlib

import h5py
import numpy as np
import pytest

import scorer
import sigfmt
from tests.helpers import EXAMPLE, ROOT, forged, made_up, needs, rscript, run, save, trained


def test_validate_reports_every_finding_with_its_place(tmp_path):
    def spoil(manifest):
        manifest["decision"].update(cutoffs=[1, 0], calls=list("abc"))
        manifest["checks"]["lowest"] = 100

    path = forged(
        trained(), tmp_path / "a.h5", spoil, model_weights=trained().arrays["model_weights"] + 1
    )
    assert [finding[:2] for finding in scorer.validate(path).findings] == [
        ("inconsistent", "/manifest/decision"),
        ("not_zero_sum", "/manifest/model"),
        ("inconsistent", "/manifest/checks"),
    ]
    assert "not_zero_sum at /manifest/model" in run("validate", path, code=3).stdout


def test_a_child_is_held_to_its_parent(tmp_path):
    frame = made_up()[0]
    child = sigfmt.calibrate(
        trained(), frame.rename(columns=str.upper), bridge=frame, scale="log2", platform="p"
    )
    for name, signature in {"parent": trained(), "child": child, "other": trained(seed=1)}.items():
        sigfmt.write(signature, tmp_path / name)
    run(
        "validate",
        tmp_path / "child",
        "--parent",
        tmp_path / "parent",
        "--expect-digest",
        child.digest,
    )
    assert (
        "parent_mismatch"
        in run("validate", tmp_path / "child", "--parent", tmp_path / "other", code=3).stdout
    )
    path = forged(
        child, tmp_path / "forged", model_weights=child.arrays["model_weights"] * (1 + 1e-12)
    )
    assert scorer.validate(path).valid
    assert [one.code for one in scorer.validate(path, parent=tmp_path / "parent").findings] == [
        "parent_changed"
    ]


def test_a_chunk_that_inflates_past_its_size_is_refused(signature_file, tmp_path):
    path = shutil.copy(signature_file, tmp_path / "bomb.h5")
    with h5py.File(path, "a") as file:
        dataset = file.create_dataset("arrays/x", (100,), "u1", chunks=(100,), compression="gzip")
        dataset.id.write_direct_chunk((0,), zlib.compress(bytes(2**24)))
    with pytest.raises(scorer.SignatureError, match="declared size"):
        scorer.load(path)


def test_bit_flips_give_the_same_results_or_a_refusal(tmp_path):
    from benchmarks.damage import outcomes

    counts = outcomes(trained("counts", "quantile"), made_up("counts")[0][:2], tmp_path, 300)
    assert counts.keys() == {"refused", "same results"}


@pytest.mark.parametrize(
    "options", [[], ["-f", "NONE", "-l", "CONTI"], ["-f", "GZIP=9", "-f", "SHUF"]]
)
def test_a_repacked_file_keeps_its_digest(signature, signature_file, tmp_path, options):
    needs("h5repack")
    subprocess.run(["h5repack", *options, signature_file, tmp_path / "a.h5"], check=True)
    assert scorer.load(tmp_path / "a.h5").digest == signature.digest


@pytest.mark.parametrize("protocol", [("ln", "quantile"), ("counts", "total")])
def test_r_reproduces_the_scores(tmp_path, protocol):
    frame = made_up(protocol[0], samples=5, seed=8)[0]
    sigfmt.write(trained(*protocol), tmp_path / "a.h5")
    scores = rscript("examples/r/score.R", tmp_path / "a.h5", save(frame, tmp_path / "a.tsv"))
    assert scores == pytest.approx(trained(*protocol).score(frame).score, abs=1e-10)


def test_r_hands_over_a_fit(tmp_path):
    scores = rscript("examples/r/fit_and_import.R", EXAMPLE, tmp_path / "a.h5")
    results = scorer.load(tmp_path / "a.h5").score_files(EXAMPLE / "training.tsv")
    assert results.score == pytest.approx(scores, abs=1e-10)


def test_a_file_written_by_rhdf5_validates(signature, signature_file, tmp_path):
    rscript("tests/rewrite.R", signature_file, tmp_path / "a.h5")
    assert scorer.validate(tmp_path / "a.h5").digest == signature.digest


def test_the_recipe_for_signing(signature_file, tmp_path):
    needs("ssh-keygen", "bash")
    sign, verify = re.findall(r"```bash\n(.*?)```", (ROOT / "docs" / "labs.md").read_text(), re.S)
    path = shutil.copy(signature_file, tmp_path / "bcr_abl.sig.h5")

    def shell(script):
        return subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True).returncode

    assert shell("ssh-keygen -t ed25519 -N '' -f author_key\n" + sign + verify) == 0
    sigfmt.write(trained(), path, force=True)
    assert shell(verify) != 0


def assert_reveals_nobody(signature, names, raw, logs, classes):
    """No ID, no exact value, and no stored vector that shows how one patient differs from peers."""
    content = signature.manifest_bytes + b"".join(
        one.tobytes() for one in signature.arrays.values()
    )
    assert not [name for name in names if name.encode() in content]
    vectors = [
        row for one in signature.arrays.values() if one.dtype == float for row in np.atleast_2d(one)
    ]
    # A power of two has a whole logarithm, which a limit or a rounded mean may equal by chance.
    exact = np.append(raw, np.log2(raw)[np.log2(raw) % 1 > 0])
    assert not np.isin(exact, np.concatenate(vectors)).any()

    common = np.column_stack(
        [np.ones(logs.shape[1]), *(logs[classes == one].mean(axis=0) for one in set(classes))]
    )
    remove = np.eye(len(common)) - common @ np.linalg.pinv(common)

    def likeness(vector):
        return np.abs(np.corrcoef(vector @ remove, logs @ remove)[0, 1:]).max()

    # A centroid of two patients would be caught.
    assert likeness(logs[[0, 6]].mean(axis=0)) > 0.6
    assert max(likeness(one) for one in vectors if len(one) == len(common) and np.ptp(one)) < 0.6


@pytest.mark.parametrize("method", ["zero-sum", "lasso", "filtered-ols", "pam", "svm"])
@pytest.mark.parametrize("normalize", ["total", "housekeeping", "quantile", "vsn"])
def test_no_learner_or_step_gives_a_patient_away(tmp_path, method, normalize):
    frame, labels = made_up("linear")
    labels = labels[(labels["state"] == "well") | (labels.index < "s010")]  # five are ill
    frame.loc[labels.index[labels["state"] == "ill"], "Gene005":"Gene009"] *= 8  # and clearly so
    options = {"housekeeping": ["Gene118", "Gene119"]} if normalize == "housekeeping" else {}
    target = "level" if method == "filtered-ols" else "state"
    options |= {
        "penalty": None if method == "svm" else 3 if target == "level" else 0.01,
        "max_missing": 1,
    }
    path = save(frame, tmp_path / "ward7.tsv")
    signature = sigfmt.train(
        path, labels, target=target, scale="linear", method=method, normalize=normalize, **options
    )
    logs, names = (
        np.log2(frame.loc[labels.index].to_numpy()),
        [*frame.index, "ward7", tmp_path.name],
    )
    assert_reveals_nobody(signature, names, frame.to_numpy(), logs, labels["state"].to_numpy())


def test_a_class_too_small_to_hide_in_is_refused():
    frame, labels = made_up()
    with pytest.raises(scorer.InputError, match="needs 5 samples"):
        sigfmt.train(
            frame,
            labels[(labels["state"] == "well") | (labels.index < "s008")],
            target="state",
            scale="log2",
            method="pam",
        )
