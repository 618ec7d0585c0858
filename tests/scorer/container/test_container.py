"""Each defect of a file has one code."""

import json
import shutil

import h5py
import numpy as np
import pytest
from jsonschema import Draft202012Validator

import scorer
import sigfmt
from scorer import validation
from scorer.container import selftest
from scorer.container.manifest import schema
from scorer.core.steps import STEPS
from tests.helpers import ROOT, forged, trained, write_raw


def code_of(path):
    with pytest.raises(scorer.SignatureError) as caught:
        scorer.load(path)
    assert str(path) in str(caught.value)
    return caught.value.code


def test_schema_spec_and_code_know_the_same_steps():
    Draft202012Validator.check_schema(schema())
    kinds = {kind for kind, _ in STEPS}
    assert set(schema()["$defs"]["step"]["properties"]["kind"]["enum"]) == kinds
    assert {page.stem for page in (ROOT / "spec" / "steps").glob("*.md")} == kinds


def test_the_same_signature_gives_the_same_bytes(signature, signature_file, tmp_path):
    sigfmt.write(signature, tmp_path / "again.sig.h5")
    assert (tmp_path / "again.sig.h5").read_bytes() == signature_file.read_bytes()
    assert signature_file.read_bytes()[8] == 2  # the superblock that R can read


def test_another_writer_with_attributes_keeps_the_digest(signature, tmp_path):
    path = write_raw(tmp_path / "a.h5", signature.manifest_bytes, signature.arrays)
    with h5py.File(path, "a") as file:
        file["manifest"].attrs["note"] = "never read"
    assert path.read_bytes()[8] == 0
    assert scorer.load(path).digest == signature.digest


def virtual(group):
    layout = h5py.VirtualLayout((4,), "f8")
    layout[:] = h5py.VirtualSource("other.h5", "x", (4,))
    group.create_virtual_dataset("x", layout)


def setting(value):
    return lambda group: group.__setitem__("x", value)


def creating(*shape, **options):
    return lambda group: group.create_dataset("x", shape, "f8", **options)


HDF5_DEFECTS = {
    "soft link": (setting(h5py.SoftLink("/manifest")), "forbidden_hdf5"),
    "external link": (setting(h5py.ExternalLink("other.h5", "/x")), "forbidden_hdf5"),
    "cycle": (lambda group: group.__setitem__("x", group), "forbidden_hdf5"),
    "external storage": (creating(4, external=[("other.bin", 0, 32)]), "forbidden_hdf5"),
    "virtual": (virtual, "forbidden_hdf5"),
    "lzf": (creating(4, compression="lzf"), "forbidden_hdf5"),
    "int64": (setting(np.arange(3)), "forbidden_hdf5"),
    "big-endian": (setting(np.ones(3, ">f8")), "forbidden_hdf5"),
    "strings": (setting(["a", "b"]), "forbidden_hdf5"),
    "compound": (setting(np.zeros(2, "f8,f8")), "forbidden_hdf5"),
    "scalar": (setting(1.0), "forbidden_hdf5"),
    "terabytes": (creating(2**40, chunks=(1024,)), "too_large"),
    "huge chunk": (creating(4, chunks=(2**28,), maxshape=(None,)), "too_large"),
    "unlisted array": (setting(np.ones(3)), "array_mismatch"),
    "lost array": (lambda group: group.__delitem__("model_weights"), "array_mismatch"),
    "changed weight": (lambda group: group["model_weights"].__setitem__(0, 1), "array_mismatch"),
    "changed manifest": (lambda group: group["/manifest"].__setitem__(9, 1), "digest_mismatch"),
    "stray group": (lambda group: group.create_group("/more"), "not_a_signature"),
}


@pytest.mark.parametrize("defect", HDF5_DEFECTS)
def test_hdf5_defects(signature_file, tmp_path, defect):
    path = shutil.copy(signature_file, tmp_path / "a.h5")
    spoil, code = HDF5_DEFECTS[defect]
    with h5py.File(path, "a") as file:
        spoil(file["arrays"])
    assert code_of(path) == code


def test_files_that_are_no_signature(signature_file, tmp_path):
    assert code_of(tmp_path / "absent") == "unreadable"
    assert code_of(ROOT / "README.md") == "not_a_signature"
    (tmp_path / "cut").write_bytes(signature_file.read_bytes()[:-500])
    assert code_of(tmp_path / "cut") == "damaged"


@pytest.mark.parametrize(
    "text",
    [
        b"{",
        b'{"a":1,"a":2}',
        b'{"a":NaN}',
        b'{"a":1e999}',
        b"\xff",
        b"[" * 40 + b"]" * 40,
        b"[" * 10**5,
    ],
    ids=lambda text: repr(text[:12]),
)
def test_bad_json(signature, tmp_path, text):
    assert code_of(write_raw(tmp_path / "a.h5", text, signature.arrays)) == "bad_json"


MANIFEST_DEFECTS = {
    "later version": (lambda m: m.update(format_version=2), "unknown_version"),
    "unknown field": (lambda m: m["model"].update(clip=3), "schema"),
    "unknown step field": (lambda m: m["steps"][1].update(base=10), "schema"),
    "unknown step": (lambda m: m["steps"][1].update(kind="combat"), "unknown_step"),
    "later step": (lambda m: m["steps"][1].update(version=2), "unknown_step"),
    "no self-tests": (lambda m: m["self_test"].update(cases=[]), "schema"),
    "too few calls": (lambda m: m["decision"]["calls"].pop(), "inconsistent"),
    "falling cut-offs": (
        lambda m: m["decision"].update(cutoffs=[1, 0], calls=list("abc")),
        "inconsistent",
    ),
    "array of the wrong kind": (lambda m: m["steps"][0].update(target="features"), "inconsistent"),
    "unused array": (lambda m: m["steps"].pop(0), "inconsistent"),
}


@pytest.mark.parametrize("defect", MANIFEST_DEFECTS)
def test_manifest_defects(tmp_path, defect):
    edit, code = MANIFEST_DEFECTS[defect]
    assert code_of(forged(trained("counts", "quantile"), tmp_path / "a.h5", edit)) == code


@pytest.mark.parametrize(
    ("name", "change", "code"),
    [
        ("model_weights", lambda weights: weights + 1e-9, "not_zero_sum"),
        ("model_weights", lambda weights: weights * np.nan, "not_finite"),
        ("model_weights", lambda weights: weights[:, 1:], "inconsistent"),
        ("model_positions", lambda positions: positions - 1, "inconsistent"),
        ("input_features", lambda ids: np.where(ids == 49, 48, ids).astype("u1"), "inconsistent"),
    ],
)
def test_array_defects(tmp_path, name, change, code):
    replaced = {name: change(trained().arrays[name])}
    assert code_of(forged(trained(), tmp_path / "a.h5", **replaced)) == code


def test_free_metadata_is_ignored_but_changes_the_digest(signature, tmp_path):
    path = forged(signature, tmp_path / "a.h5", lambda m: m["metadata"].update(lab={"room": [1]}))
    assert scorer.load(path).digest != signature.digest


def test_the_self_tests_cover_calls_and_refusals(signature):
    expected = [case["expected"] for case in signature.manifest["self_test"]["cases"]]
    assert {"ok", "no_call"} == {case["status"] for case in expected}
    assert {"missing_feature", "constant_sample"} <= {case["reason"] for case in expected}


@pytest.mark.parametrize(
    "edit",
    [
        lambda m: m["model"].update(offsets=[m["model"]["offsets"][0] + 1e-5]),
        lambda m: m["steps"][1].update(pseudocount=0.5),
        lambda m: m["decision"]["calls"].reverse(),
    ],
    ids=["offset", "pseudocount", "calls"],
)
def test_validate_runs_the_self_tests(tmp_path, edit):
    verdict = scorer.validate(forged(trained("counts"), tmp_path / "a.h5", edit))
    assert {finding.code for finding in verdict.findings} == {"self_test_failed"}


def test_the_noise_follows_the_spec_in_plain_doubles():
    def drawn(number, seed):
        state = (48271.0 * number + seed) % 67108859
        for _ in range(3):
            state = (state * state + seed) % 67108859
        return 2 * state / 67108859 - 1

    assert selftest.noise(3000, 7).tolist() == [drawn(number, 7) for number in range(1, 3001)]


def test_validate_outlives_a_child_that_hangs(signature_file, monkeypatch):
    monkeypatch.setattr(validation, "MAX_SECONDS", 0.001)
    assert [one.code for one in scorer.validate(signature_file).findings] == ["damaged"]


def test_the_manifest_is_plain_json(signature_file):
    with h5py.File(signature_file) as file:
        Draft202012Validator(schema()).validate(json.loads(file["manifest"][()].tobytes()))


def test_a_new_file_has_only_the_fields_that_a_released_one_has():
    released = scorer.load(ROOT / "tests" / "released" / "format1" / "lasso.sig.h5").manifest
    for part, fields in trained().manifest.items():
        if isinstance(fields, dict) and part not in ("arrays", "metadata"):
            assert fields.keys() == released[part].keys(), part


def test_an_optional_field_is_omitted_at_its_default_and_read_either_way(tmp_path):
    assert not {"kind", "version"} & trained().manifest["model"].keys()
    assert "declared" not in trained().manifest["checks"]
    assert "declared" in trained("ct").manifest["checks"]
    stated = forged(trained(), tmp_path / "a.h5", lambda m: m["model"].update(kind="linear"))
    assert np.array_equal(scorer.load(stated).weights, trained().weights)
    unknown = forged(trained(), tmp_path / "b.h5", lambda m: m["model"].update(kind="forest"))
    assert code_of(unknown) == "unknown_step"
