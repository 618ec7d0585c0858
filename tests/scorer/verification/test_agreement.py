import json

import numpy as np
import pandas as pd
import pytest

import scorer
import sigfmt
from tests.helpers import made_up, run, save, trained

OLD = made_up("log2", 30, seed=1)[0]
NOISE = np.random.default_rng(0).normal(0, 0.05, (3, *OLD.shape))


def by_hand(values):
    return values[list(trained().features)] @ trained().weights


def test_the_figures_are_bland_and_altman_s():
    new = OLD + NOISE[0]
    found, differences = trained().verify_against(new[::-1], OLD), by_hand(new) - by_hand(OLD)
    assert (found.passed, found.pairs, found.changed) == (True, 30, ())
    assert found.bias == pytest.approx([differences.mean()])
    assert found.bias_error == pytest.approx([differences.sem()])
    assert found.limits[0] == pytest.approx(
        differences.mean() + differences.std() * np.array([-1.96, 1.96])
    )


def test_a_biased_lot_fails_though_each_sample_passes():
    new = OLD.copy()
    new[list(trained().features)] += 0.5 * np.sign(trained().weights)
    found = trained().verify_against(new, OLD)
    assert "the bias is too large" in found.failures
    calls = [trained().score(one).call for one in (new, OLD)]
    changed = [name for name, a, b in zip(OLD.index, *calls, strict=True) if a and b and a != b]
    assert list(found.changed) == changed


def test_swapped_and_foreign_samples_fail():
    swapped = trained().verify_against(OLD.set_axis(np.roll(OLD.index, 1)), OLD)
    assert "over 10% of the calls changed" in swapped.failures
    foreign = OLD.copy()
    foreign[OLD.columns.difference(trained().features)] *= 0.4
    assert trained().verify_against(foreign, OLD).failures == ("over 20% of the results were lost",)


def test_replicates_in_the_sheet_give_the_precision():
    new = pd.concat([(OLD + one).add_suffix(f"_{at}", axis=0) for at, one in enumerate(NOISE)])
    sheet = pd.DataFrame({"column": [*new.index, *OLD.index], "sample": [*OLD.index] * 4})
    deviation = by_hand(new).groupby([*OLD.index] * 3).var().mean() ** 0.5
    found = trained().verify_against(new, OLD, samples=sheet)
    assert (found.pairs, found.precision.replicates, found.precision_against) == (30, 90, None)
    assert found.precision.deviations == pytest.approx([deviation])
    assert trained().verify(new, samples=sheet).precision == found.precision


def test_too_few_pairs_are_refused():
    with pytest.raises(scorer.InputError, match="4 IDs are on both sides"):
        trained().verify_against(OLD[:10], OLD[6:])


def test_the_command(tmp_path):
    sigfmt.write(trained(), made := tmp_path / "a.sig.h5")
    old, new = save(OLD, tmp_path / "old.tsv"), save(OLD + NOISE[0], tmp_path / "new.tsv")
    assert run("verify", made, new, "--against", old).stdout.startswith("Passed.")
    save(OLD + 20 * NOISE[0], new)
    printed = run("verify", made, new, "--against", old, "--format", "json", code=5).stdout
    assert json.loads(printed)["passed"] is False
