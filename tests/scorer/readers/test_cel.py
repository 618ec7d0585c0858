import gzip
import struct

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import scorer
from scorer.core.samples import Chip
from scorer.readers import read_samples
from sigfmt.data.layouts import read_layout
from tests import instruments as made
from tests.helpers import shared

FORMATS = st.sampled_from(list(made.CEL_FORMATS.values()))
GRIDS = arrays(
    float, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.floats(0, 65536, width=32)
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("cel") / "Patient 1.cel.GZ"

    def reading(content):
        path.write_bytes(content)
        return read_samples(path)

    return reading


def refusal(read, content):
    with pytest.raises(scorer.InputError) as caught:
        read(content)
    return caught.value


@settings(max_examples=100)
@given(FORMATS, GRIDS, st.booleans())
def test_every_format_reads_back_exactly(read, write, grid, zipped):
    samples = read(gzip.compress(write(grid)) if zipped else write(grid))
    assert samples.names == ["Patient 1"]
    assert samples.chip == ("Toy", grid.shape[1], grid.shape[0])
    assert np.array_equal(samples.values, grid.reshape(1, -1))


@settings(max_examples=200)
@given(FORMATS, GRIDS, st.floats(0, 1), st.booleans())
def test_a_file_cut_anywhere_is_refused_or_has_lost_no_value(read, write, grid, share, zipped):
    content = gzip.compress(write(grid)) if zipped else write(grid)
    cut = content[: int(share * (len(content) - 1))]
    if write is made.text_cel and not zipped and len(cut) > content.index(b"[MASKS]") - 6:
        try:
            assert np.array_equal(read(cut).values, grid.reshape(1, -1))
        except scorer.InputError:
            return
    else:
        assert refusal(read, cut).code in ("truncated_file", "damaged_file", "no_data")


@settings(max_examples=300)
@given(FORMATS, st.integers(0, 500), st.binary(min_size=1, max_size=4))
def test_damage_gives_samples_or_an_input_error(read, write, place, junk):
    content = bytearray(write(np.arange(12.0).reshape(3, 4)))
    place %= len(content)
    content[place : place + len(junk)] = junk
    try:
        samples = read(bytes(content))
    except scorer.InputError:
        return
    assert samples.values.shape == (1, samples.chip.cells)


@pytest.mark.parametrize("write", made.CEL_FORMATS.values())
def test_a_wrong_gzip_checksum_is_noticed(read, write):
    content = bytearray(gzip.compress(write(made.scan(0))))
    content[-6] ^= 1
    assert refusal(read, bytes(content)).code == "damaged_file"


def test_absurd_sizes(read):
    grid, huge = np.ones((3, 5)), 2**31 - 1
    for content in (
        made.text_cel(grid).replace(b"Cols=5", b"Cols=%d" % huge),
        struct.pack("<5i", 64, 4, huge, huge, 15),
        struct.pack("<6i", 64, 4, 3, 5, 15, huge),
        made.console_cel(grid).replace(struct.pack(">i12x", 5), struct.pack(">i12x", huge)),
    ):
        assert refusal(read, content).code == "absurd_size"


def test_a_chp_is_named(read):
    console = made.console_cel(np.ones((2, 2)), kind="affymetrix-expression-probeset-analysis")
    for content in (console, struct.pack("<2i", 65, 1) + bytes(99)):
        assert "CHP" in str(refusal(read, content))


def test_real_files_agree_with_r():
    table = pd.read_csv(shared("affymetrix/reference/cel_summary.tsv.gz"), sep="\t")
    for row in table[:20].itertuples():
        samples = read_samples(shared(f"affymetrix/{row.file}"))
        assert samples.chip == (row.chip_type, row.cols, row.rows)
        grid = samples.values.reshape(row.rows, row.cols)
        figures = [
            grid.sum(),
            (grid * np.arange(row.cols)).sum(),
            grid[20, 7],
            grid[7, 20],
            grid[-1, -1],
        ]
        expected = [row.sum, row.sum_x_weighted, row.x7_y20, row.x20_y7, row.last]
        assert figures == pytest.approx(expected, rel=1e-12)


TOY = Chip("Toy", made.COLUMNS, made.ROWS)


def placed(tmp_path, *contents, chip=TOY):
    paths = [tmp_path / f"toy.{ending}" for ending in ("pgf", "clf")]
    for path, content in zip(paths, contents, strict=False):
        path.write_bytes(content)
    return read_layout(paths[:1], chip).on(chip)


LAYOUTS = {
    "table": lambda: [made.table_layout()],
    "text CDF": lambda: [gzip.compress(made.text_cdf())],
    "binary CDF": lambda: [made.binary_cdf()],
    "sequential CLF": lambda: made.pgf_and_clf(sequential=True),
    "listed CLF": lambda: made.pgf_and_clf(sequential=False),
}


@pytest.mark.parametrize("kind", LAYOUTS)
def test_every_layout_gives_the_same_probe_sets(tmp_path, kind):
    probes = placed(tmp_path, *LAYOUTS[kind]())
    cells = np.take_along_axis(made.CELLS, made.CELLS[:, :, :1].argsort(axis=1), axis=1)
    assert (probes.names, set(probes.sizes)) == (tuple(made.NAMES), {made.PAIRS})
    assert np.array_equal(probes.matches, cells[:, :, 0].ravel())
    assert kind == "table" or np.array_equal(probes.mismatches, cells[:, :, 1].ravel())
    with pytest.raises(scorer.InputError, match="that chip's layout"):
        placed(tmp_path, *LAYOUTS[kind](), chip=Chip("Toy", made.ROWS, made.COLUMNS))


@pytest.mark.parametrize("write", [made.text_cdf, made.binary_cdf])
def test_a_cdf_that_is_cut_short(tmp_path, write):
    with pytest.raises(scorer.InputError, match="cut short"):
        placed(tmp_path, write()[:-300])


@pytest.mark.parametrize(
    "name", ["HG-Focus.text.CDF.gz", "Hu6800.text.CDF.gz", "Test3.text.CDF", "Test3.xda.CDF"]
)
def test_real_cdfs_agree_with_r(name):
    summary = pd.read_csv(shared("affymetrix/reference/cdf_summary.tsv.gz"), sep="\t", index_col=0)
    row = summary.loc[f"layouts/{name}"]
    chip = Chip("", row.cols, row.rows)
    probes = read_layout([shared(f"affymetrix/layouts/{name}")], chip).on(chip)
    figures = [
        len(probes.names),
        len(probes.matches),
        probes.matches.sum(),
        probes.mismatches.sum(),
    ]
    assert figures == [row.n_probesets, row.n_pm, row.sum_pm_index0, row.sum_mm_index0]
    some = pd.read_csv(shared("affymetrix/reference/cdf_probes.tsv.gz"), sep="\t")
    some = some[some["file"] == row.name]
    expected = zip(
        some.probeset,
        some.pm_x + row.cols * some.pm_y,
        some.mm_x + row.cols * some.mm_y,
        strict=True,
    )
    ours = zip(
        np.repeat(probes.names, probes.sizes), probes.matches, probes.mismatches, strict=True
    )
    assert set() < set(expected) <= set(ours)


def test_the_real_pgf_agrees_with_the_vendor():
    folder = shared("affymetrix/formats/huex-mini")
    table = pd.read_csv(shared("affymetrix/reference/huex_mini_probes.tsv.gz"), sep="\t")
    table = table[table["probe_type"] == "pm"]
    samples = read_samples(folder / "huex_heart.CEL")
    probes = read_layout([folder / "HuEx-test.clf", folder / "HuEx-test.pgf"], samples.chip).on(
        samples.chip
    )
    ours = zip(
        np.repeat(probes.names, probes.sizes), samples.values[0, probes.matches], strict=True
    )
    assert sorted(ours) == sorted(
        zip(table["probeset_id"].astype(str), table["huex_heart.CEL"], strict=True)
    )
