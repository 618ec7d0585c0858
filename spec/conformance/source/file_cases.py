"""Cases for a validator: files that break one rule each, and odd files that break none."""

import math
import zlib

import h5py
import numpy as np
from building import (
    CHECKS,
    FOLDER,
    LOG,
    MODEL,
    ZONES,
    cases,
    digest_of,
    fingerprint,
    invalid,
    signature,
    step,
    valid,
    write,
)

SAMPLE = {"a": [9, 2, 5, 4]}


def swapping(old, new):
    return lambda text: text.replace(old, new, 1)


def adding(value):
    return lambda file: file["arrays"].__setitem__("extra", value)


def creating(*arguments, **options):
    return lambda file: file.create_dataset("arrays/extra", *arguments, **options)


def container_cases():
    def bomb(file):
        chunked = creating((100,), "u1", chunks=(100,), compression="gzip")(file)
        chunked.id.write_direct_chunk((0,), zlib.compress(bytes(2**16)))

    def crowd(file):
        for at in range(257):
            file[f"arrays/a{at}"] = file["digest"]

    def virtual(file):
        layout = h5py.VirtualLayout((3,), "f8")
        layout[:] = h5py.VirtualSource("other.h5", "x", (3,))
        file.create_virtual_dataset("arrays/extra", layout)

    for code, edits in {
        "forbidden_hdf5": {
            "external_link": adding(h5py.ExternalLink("other.h5", "/x")),
            "soft_link": adding(h5py.SoftLink("/digest")),
            "inner_group": lambda file: file.create_group("arrays/extra"),
            "virtual_storage": virtual,
            "external_storage": creating((3,), "f8", external=[("other.bin", 0, 24)]),
            "int64": adding(np.arange(3, dtype="i8")),
            "big_endian": adding(np.arange(3, dtype=">f8")),
            "three_axes": adding(np.ones((2, 2, 2))),
            "empty_array": adding(np.ones(0)),
        },
        "damaged": {"absent_chunk": creating((8,), "f8", chunks=(4,)), "oversized_chunk": bomb},
        "too_large": {
            "huge_shape": creating((2**40,), "f8", chunks=(64,)),
            "many_chunks": creating((2**14 + 1,), "u1", chunks=(1,)),
            "many_arrays": crowd,
        },
        "not_a_signature": {"stray_group": lambda file: file.create_group("extra")},
        "digest_mismatch": {"changed_manifest": lambda file: file["manifest"].__setitem__(0, 32)},
        "array_mismatch": {
            "unlisted_array": adding(np.ones(3)),
            # This renames g0 to h0, which only the array's digest shows.
            "changed_array": lambda file: file["arrays/features_0"].__setitem__(0, ord("h")),
        },
    }.items():
        for name, edit in edits.items():
            invalid(name, code, edit_file=edit)
    invalid("superblock_3", "forbidden_hdf5", libver="latest")
    invalid("lzf_filter", "forbidden_hdf5", compression="lzf")
    invalid("checksum_filter", "forbidden_hdf5", fletcher32=True)
    invalid(
        "long_manifest", "too_large", edit_text=lambda text: text + " " * 2**20, compression="gzip"
    )
    for name, code, kept in (
        ("cut_short", "damaged", slice(1000)),
        ("not_hdf5", "not_a_signature", slice(1, 99)),
    ):
        invalid(name, code)
        path = FOLDER / cases[-1]["file"]
        path.write_bytes(path.read_bytes()[kept])
    cases.append({"name": "absent_file", "file": "files/absent.sig.h5", "code": "unreadable"})

    valid("packed", signature(4), SAMPLE, compression="gzip", shuffle=True, libver=("v108", "v108"))
    with h5py.File(FOLDER / cases[-1]["file"], "a") as file:
        file["manifest"].attrs["format_version"] = 2


def manifest_cases():
    nested = "[" * 31 + "]" * 31
    for name, code, old, new in [
        ("repeated_key", "bad_json", "{", '{"parent": null, '),
        ("nan_in_json", "bad_json", '"slope": 1', '"slope": NaN'),
        ("deep_json", "bad_json", '"metadata": {}', f'"metadata": {{"a": {nested}}}'),
        ("another_format", "not_a_signature", '"sigfmt"', '"other"'),
        ("no_axes", "inconsistent", ', "axes": ["row", "feature"]', ""),
        ("unused_array", "inconsistent", '"features": "features_1"', '"features": "features_0"'),
        ("changed_offset", "self_test_failed", '"offsets": [0.5]', '"offsets": [0.500001]'),
        ("changed_call", "self_test_failed", '"call": "low"', '"call": "high"'),
    ]:
        invalid(name, code, edit_text=swapping(old, new))
    plain = signature(4)
    invalid("later_version", "unknown_version", plain | {"format_version": 2})
    invalid("unknown_field", "schema", plain | {"extra": 1})
    invalid("unknown_step", "unknown_step", plain | {"steps": [step("combat")]})
    invalid(
        "later_step", "unknown_step", plain | {"steps": [step("rebase", factor=1) | {"version": 2}]}
    )
    invalid("nan_weight", "not_finite", plain | {"model": MODEL | {"weights": [[1, -1, math.nan]]}})
    invalid("false_zero_sum", "not_zero_sum", signature(4, model={"weights": [[1, -1, 1e-9]]}))
    about = {"organism": "Homo sapiens", "specimen": "blood", "time_unit": "years"}
    about |= {"accessions": ["X1"], "doi": "10.1000/182"}
    platform = {"annotation": "made up", "value_unit": "TPM"}
    described = {"about": plain["about"] | about, "platform": plain["platform"] | platform}
    valid("described", plain | described | {"metadata": {"any": [1]}}, SAMPLE)
    invalid("bad_doi", "schema", plain | {"about": plain["about"] | {"doi": "doi.org/10.1000/182"}})


def consistency_cases():
    def with_model(**fields):
        return {"model": MODEL | fields}

    def with_print(**fields):
        return signature(12) | {"fingerprint": fingerprint(**fields)}

    counts, hazard = signature(4, "counts", [LOG]), {"link": "log_hazard"}
    sex = {"name": "sex", "levels": ["F", "M"], "centre": 0, "reach": None, "effects": [[0], [2]]}
    error = {
        "basis": "a test",
        "errors": [1, 1],
        "interval_reach": 2,
        "level": 0.8,
        "call_reach": 1,
    }
    every = {"keep": [0, 1, 2, 3]}
    depth = step(
        "median_ratio", **every, reference=[0], typical=[1, 1, 1, -1], min_depth=0, min_genes=0
    )
    for name, parts in {
        "repeated_id": {"features": ["a", "b", "c", "a"]},
        "empty_id": {"features": ["a", "", "c", "d"]},
        "position_outside": with_model(positions=[0, 1, 4]),
        "falling_positions": with_model(positions=[1, 0, 2]),
        "too_few_weights": with_model(weights=[[1, -1]]),
        "link_without_classes": with_model(link="logistic"),
        "falling_times": with_model(**hazard, times=[5, 1], baseline=[0.9, 0.4]),
        "rising_baseline": with_model(**hazard, times=[1, 5], baseline=[0.4, 0.9]),
        "times_without_hazard": with_model(times=[1], baseline=[0.9]),
        "levels_alike": signature(4, model={"covariates": [sex | {"levels": ["f", "F"]}]}),
        "covariates_alike": signature(4, model={"covariates": [sex, sex]}),
        "falling_cutoffs": {"decision": ZONES | {"cutoffs": [1, -1]}},
        "too_few_calls": {"decision": ZONES | {"calls": ["low", "high"]}},
        "falling_values": {"checks": CHECKS | {"lowest": 5, "highest": 5}},
        "negative_typical": counts
        | {"gaps": {"max_missing": 1, "typical": [1, 2, -3, 4], "anchors": [0]}},
        "negative_reference": counts | {"steps": [depth, LOG]},
        "log_of_logs": {"steps": [LOG]},
        "logged_twice": counts | {"steps": [LOG, LOG]},
        "too_few_outputs": {"steps": [step("quantile", keep=[0, 1, 2], target=[1, 2, 3, 4])]},
        "falling_target": {"steps": [step("quantile", **every, target=[1, 3, 2, 4])]},
        "sizes_unlike_members": {
            "steps": [step("aggregate", members=[0, 1, 2, 3], sizes=[1, 1, 1, 2], rule="mean")]
        },
        "reversed_misfit": with_print(misfit=[2, 0]),
        "reversed_contrast": with_print(contrast=[1.5, 0.5]),
        "no_spread": with_print(spreads=[0] * 12),
        "too_many_errors": {"uncertainty": error},
    }.items():
        invalid(name, "inconsistent", signature(4) | parts)
    gaps = {"max_missing": 1, "typical": [1, 2, -3, 4], "anchors": [0]}
    valid("negative_typical_logs", signature(4, gaps=gaps), SAMPLE)


def lineage_cases():
    parent = write("parent", signature(4))
    digest = digest_of(parent)
    moved, higher = {"offsets": [2]}, ZONES | {"cutoffs": [0, 3]}
    for name, code, child in [
        ("new_offset", None, signature(4, model=moved, parent=digest)),
        ("new_cutoffs", None, signature(4, decision=higher, parent=digest)),
        ("new_both", "parent_changed", signature(4, model=moved, decision=higher, parent=digest)),
        (
            "new_weights",
            "parent_changed",
            signature(4, model={"weights": [[1, -0.5, -0.5]]}, parent=digest),
        ),
        ("another_parent", "parent_mismatch", signature(4, parent="0" * 64)),
    ]:
        invalid(name, code, child)
        cases[-1]["arguments"] = ["--parent", parent]
    for name, code, pinned in (
        ("pinned", None, digest),
        ("another_digest", "unexpected_digest", "0" * 64),
    ):
        cases.append(
            {"name": name, "file": parent, "arguments": ["--expect-digest", pinned], "code": code}
        )


def writer_cases():
    """Files that no writer may make. A validator cannot know better, so they are valid."""
    valid("states_a_default", signature(4, uncertainty=None), SAMPLE)
    valid("holds_a_clock_time", signature(4, metadata={"made": "2000-01-01T00:00:00"}), SAMPLE)
    performance = {"method": "the parent's, on another platform", "metrics": {"auc": 0.9}}
    valid("keeps_parents_figures", signature(4, parent="0" * 64, performance=performance), SAMPLE)
    valid("self_test_near_a_cutoff", signature(4, model={"offsets": [4.01501]}), SAMPLE)
