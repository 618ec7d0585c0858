"""Files as programs and archives deliver them: their text, packing, IDs and labels."""

import gzip
import io
import struct
import tarfile
import zipfile

import numpy as np
import pytest

import scorer
import sigfmt
from scorer.core.samples import Chip
from scorer.readers import archives, read_samples
from scorer.readers.tables import values
from sigfmt.data.layouts import read_layout
from tests import instruments as made
from tests.helpers import codes, made_up, save, trained

FRAME, LABELS = made_up()
COUNTS = made_up("counts")[0]


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def weights(data=FRAME, labels=LABELS, **options):
    signature = sigfmt.train(data, labels, **{"target": "state", "scale": "log2"} | options)
    return signature.weights.tolist()


def test_windows_text_keeps_its_letters(tmp_path):
    frame = FRAME[:2].set_axis(["Müller", "Šárka"])
    path = written(tmp_path / "a.csv", frame.T.to_csv().encode("cp1252"))
    assert trained().score_files(path) == trained().score(frame)
    labels = written(tmp_path / "b.csv", LABELS.assign(note="5 µl").to_csv().encode("cp1252"))
    assert weights(labels=labels) == weights()


SPELLINGS = {
    "GENCODE": ("ENST00000{}", "ENST00000{0}.2|ENSG00000{0}.5|-|-|N{0}-201|N{0}|1657|coding|"),
    "UniProt": ("P04{}", "sp|P04{0}|N{0}_HUMAN"),
    "symbol": ("N{}", "N{0}|7{0}"),
    "Entrez": ("7{}", "N{0}|7{0}"),
    "joined in the signature": ("N{0}|7{0}", "N{}"),
    "R": ("HLA-{}", "HLA.{}"),
    "R, with a digit first": ("1{}_at", "X1{}_at"),
    "R in the signature": ("X1{}_at", "1{}_at"),
}


def respelt(form):
    return FRAME.rename(columns=lambda name: form.format(name[4:]))


@pytest.mark.parametrize("kind", SPELLINGS)
def test_features_as_programs_spell_them(tmp_path, kind):
    ours, theirs = map(respelt, SPELLINGS[kind])
    signature = sigfmt.train(ours, LABELS, target="state", scale="log2")
    assert signature.score_files(save(theirs[:3], tmp_path / "a")) == signature.score(ours[:3])


def test_an_exact_id_wins_and_a_part_of_two_is_refused():
    assert trained().score(FRAME.assign(**{"Gene000|1": 0.0})) == trained().score(FRAME)
    twice = FRAME.rename(columns={"Gene000": "T1|Gene000"}).assign(**{"T2|Gene000": 3.0})
    with pytest.raises(scorer.InputError) as caught:
        trained().score(twice)
    assert caught.value.code == "ambiguous_feature"


@pytest.mark.parametrize(
    "form", ["X1.{}", "/data/bam/1-{}.bam", "1-{}Aligned.sortedByCoord.out.bam"]
)
def test_samples_as_programs_spell_them(tmp_path, form):
    data = save(FRAME.rename(index=form.format), tmp_path / "a.tsv")
    assert weights(data, LABELS.rename(index="1-{}".format)[::-1]) == weights()


def lines(*rows):
    return "".join("\t".join(row) + "\n" for row in rows)


LABEL_FILES = {
    "cBioPortal": lambda: (
        lines(["#Sample Identifier", "State"], ["#Its ID", "State"], ["#STRING"] * 2, ["#1", "1"])
        + lines(["SAMPLE_ID", "STATE"], *LABELS["state"].items())
    ),
    "cls": lambda: "60 2 1\n# ill well\n" + " ".join("01" * 30),
    "cls with names": lambda: "60 2 1\n# well ill\n" + " ".join(LABELS["state"]),
    "series matrix": lambda: lines(
        ["!Series_title", '"A study"'],
        ["!Sample_geo_accession", *map('"{}"'.format, LABELS.index)],
        ["!Sample_characteristics_ch1", *map('"state: {}"'.format, LABELS["state"])],
        ["!series_matrix_table_begin"],
    ),
}


@pytest.mark.parametrize("kind", LABEL_FILES)
def test_labels_as_programs_write_them(tmp_path, kind):
    labels = written(tmp_path / "labels", LABEL_FILES[kind]())
    assert weights(save(FRAME, tmp_path / "a.tsv"), labels) == weights()


@pytest.mark.parametrize("labels", ["01" * 29, "10" * 30])
def test_a_cls_file_that_is_short_or_can_be_read_two_ways(tmp_path, labels):
    path = written(tmp_path / "a.cls", "60 2 1\n# ill well\n" + " ".join(labels))
    with pytest.raises(scorer.InputError) as caught:
        weights(save(FRAME, tmp_path / "a.tsv"), path)
    assert caught.value.code == "bad_labels"


def test_an_error_in_the_labels_names_its_cell(tmp_path):
    labels = LABELS.assign(family="", age=["#DIV/0!", *map(str, range(20, 79))])
    path = written(tmp_path / "a.csv", labels.to_csv())
    with pytest.raises(scorer.SigError, match=r"family.* empty"):
        weights(labels=path, groups="family")
    with pytest.raises(scorer.SigError, match="#DIV/0!") as caught:
        weights(labels=path, covariates=["age"])
    assert "s000" in str(caught.value)


def lanes():
    return {f"run/{name}.RCC": made.rcc(row).encode() for name, row in COUNTS[:3].iterrows()}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name + ".gz")
            entry.size = len(packed := gzip.compress(content))
            archive.addfile(entry, io.BytesIO(packed))
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [zipped, tarred, lambda members: gzip.compress(tarred(members))])
def test_an_archive_is_read_in_place(tmp_path, pack):
    members = lanes() | {"run/._s000.RCC": b"\0\5", "run/notes.txt": b"notes"}
    results = trained("counts").score_files(written(tmp_path / "run", pack(members)))
    assert list(results.sample) == list(COUNTS.index[:3])
    assert list(results.score) == list(trained("counts").score(COUNTS[:3]).score)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_an_archive_that_is_cut_short_or_past_a_limit(tmp_path, monkeypatch):
    def outcome(name, content):
        return codes(trained("counts").score_files(written(tmp_path / name, content)))

    whole = tarred(lanes())
    with tarfile.open(fileobj=io.BytesIO(whole)) as archive:
        last = archive.getmembers()[-1].offset
    assert outcome("a", whole[:last]) == ["truncated_file"]
    assert outcome("b", zipped(lanes())[:-30]) == ["damaged_file"]
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    assert outcome("c", zipped(lanes())) == ["too_large"]


def test_a_quote_in_a_lane_s_comment(tmp_path):
    text = made.rcc(COUNTS.iloc[0]).replace("FileVersion", 'Comments,"5 inch\nFileVersion')
    assert codes(trained("counts").score_files(written(tmp_path / "a.RCC", text))) == [None]


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (b"PAR1\x15\4", "Parquet"),
        (b"^SAMPLE = GSM1\n!Sample_title = a\n", "SOFT"),
        (b"^HEADER\n!Version\t1.2\n", "ADAT"),
        (b'{"format": "Biological Observation Matrix 1.0.0"}', "BIOM"),
    ],
)
def test_what_is_not_read_is_named(tmp_path, start, name):
    (row,) = trained().score_files(written(tmp_path / "a", start))
    assert (row.code, name in row.reason) == ("unsupported_format", True)


def test_endless_rows_cost_only_their_own_file(tmp_path, monkeypatch):
    good = save(FRAME[:1], tmp_path / "good.tsv")
    packed = written(
        tmp_path / "a.gz", gzip.compress(b"gene\tp\n" + (b"x" * 9999 + b"\t1\n") * 10**4)
    )
    assert codes(trained().score_files([packed, good])) == ["too_large", None]
    monkeypatch.setattr(values, "MAX_ROWS", 1000)
    plain = written(tmp_path / "a.tsv", "gene\tp\n" + "x\t1\n" * 2000)
    assert codes(trained().score_files([plain, good])) == ["too_large", None]


TOY = Chip("Toy", made.COLUMNS, made.ROWS)


def test_a_cdf_of_another_chip_of_the_same_size(tmp_path):
    path = written(tmp_path / "Toy_2.cdf", made.text_cdf().replace(b"Name=Toy", b"Name=Toy_2"))
    with pytest.raises(scorer.InputError, match="Toy_2"):
        read_layout([path], TOY)
    custom = written(tmp_path / "Toy_Hs_ENTREZG.cdf", made.binary_cdf())
    assert read_layout([custom], TOY).on(TOY).names == tuple(made.NAMES)


def test_a_row_major_clf(tmp_path):
    pgf, clf = made.pgf_and_clf(sequential=True)
    paths = [written(tmp_path / "a.pgf", pgf), tmp_path / "a.clf"]
    cells = []
    for order in (b"col_major", b"row_major"):
        written(paths[1], clf.replace(b"col_major", order))
        cells.append(np.sort(read_layout(paths, TOY).on(TOY).matches))
    # The vendor's tools place the probes alike under both words.
    assert np.array_equal(cells, [np.sort(made.CELLS[:, :, 0].ravel())] * 2)


def test_a_pgf_gives_its_names_and_its_chip_s_synonyms(tmp_path):
    pgf, clf = (
        text.replace(b"#%chip_type=Toy\n", b"#%chip_type=Toy\n#%chip_type=Toy-v2\n")
        for text in made.pgf_and_clf(sequential=True)
    )
    pgf = pgf.replace(b"probeset_id\ttype", b"probeset_id\ttype\tprobeset_name")
    for at, name in enumerate(made.NAMES):
        pgf = pgf.replace(f"{name}\tmain".encode(), f"{at}\tmain\t{name}".encode())
    written(tmp_path / "a.clf", clf)
    scans = [written(tmp_path / f"{at}.CEL", made.binary_cel(made.scan(at))) for at in range(6)]
    signature = sigfmt.import_weights(
        {made.NAMES[0]: 1, made.NAMES[1]: -1},
        reference=scans,
        layout=written(tmp_path / "a.pgf", pgf),
    )
    others = [
        written(tmp_path / f"{chip}.CEL", made.binary_cel(made.scan(0), chip))
        for chip in ("Toy-v2", "Toy-v3")
    ]
    results = signature.score_files([scans[0], *others])
    assert (results[1].scores, results[2].code) == (results[0].scores, "wrong_chip")


def test_sixteen_bit_intensities(tmp_path):
    grid = np.arange(12.0).reshape(3, 4) * 5000
    content = made.console_cel(grid).replace(
        struct.pack(">bii", 6, 4, 12), struct.pack(">bii", 3, 2, 12), 1
    )
    narrow = grid.astype(">u2").tobytes().ljust(48, b"\0")
    path = written(tmp_path / "a.CEL", content.replace(grid.astype(">f4").tobytes(), narrow))
    assert read_samples(path).values.tolist() == [grid.ravel().tolist()]


def test_an_archive_in_an_archive_is_not_passed_over(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.CEL", made.binary_cel(made.scan(0)))
        archive.writestr("second day.zip", b"PK")
    (row,) = trained().score_files(tmp_path / "a.zip")
    assert (row.code, "second day.zip" in row.reason) == ("unsupported_format", True)
