"""Tables as people save them: the same result as a clean one, or a message that names the cause."""

import csv
import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scorer
from scorer.readers import Request, read_samples, streams
from scorer.readers.tables.numbers import NumberReader
from tests.helpers import codes, made_up, trained


def table(samples=3, names=None):
    frame = made_up(samples=samples, seed=3)[0].round(4)
    return frame.set_axis(names or ["01005", "007", "1e3"][:samples]).T.rename_axis("feature")


def tsv(frame, **options):
    return frame.to_csv(**{"sep": "\t"} | options)


SAVED = {
    "tsv": tsv,
    "csv": lambda t: t.to_csv(),
    "semicolons": lambda t: t.to_csv(sep=";"),
    "decimal commas": lambda t: t.to_csv(sep=";", decimal=","),
    "tabs and decimal commas": lambda t: tsv(t, decimal=","),
    "quoted decimal commas": lambda t: t.to_csv(decimal=","),
    "all quoted": lambda t: t.to_csv(quoting=csv.QUOTE_ALL),
    "write.csv": lambda t: t.to_csv(quoting=csv.QUOTE_NONNUMERIC, index_label=""),
    "write.table": lambda t: t.to_csv(sep=" ", quoting=csv.QUOTE_NONNUMERIC, index_label=False),
    "short header": lambda t: tsv(t, index_label=False),
    "crlf": lambda t: tsv(t, lineterminator="\r\n"),
    "cr": lambda t: tsv(t, lineterminator="\r"),
    "no last newline": lambda t: tsv(t).rstrip(),
    "byte order mark": lambda t: t.to_csv().encode("utf-8-sig"),
    "utf-16": lambda t: tsv(t).encode("utf-16"),
    "gzip": lambda t: gzip.compress(tsv(t).encode()),
    "title": lambda t: "Expression, second run\n\n" + tsv(t),
    "padded title": lambda t: "Expression" + "," * t.shape[1] + "\n" + t.to_csv(),
    "comments": lambda t: "# made by a script, v2\n#\n" + t.to_csv() + "# end\n",
    "empty rows": lambda t: t.to_csv().replace("\n", "\n,,,\n\n"),
    "trailing separator": lambda t: t.to_csv().replace("\n", ",\n"),
    "empty first column": lambda t: "," + t.to_csv().replace("\n", "\n,"),
    "padded IDs": lambda t: tsv(t.rename(index=" {} ".format)),
    "upper case": lambda t: tsv(t.rename(index=str.upper)),
    "IDs last": lambda t: tsv(t.assign(feature=t.index), index=False),
    "total row": lambda t: tsv(t.assign(Total=t.sum(axis=1)).T),
    "total column": lambda t: tsv(t.assign(Total=t.sum(axis=1))),
    "row numbers": lambda t: t.T.reset_index(names="sample").to_csv(),
    "semicolons in IDs": lambda t: t.rename(
        index=lambda name: (
            name
            if name in trained().features or name < "Gene020" or name > "Gene050"
            else name + ";b" * (int(name[-1]) % 3)
        )
    ).to_csv(),
    "reversed": lambda t: tsv(t[::-1]),
    "features in columns": lambda t: t.T.to_csv(index_label="sample"),
    "features in columns, with notes": lambda t: t.T.assign(note="a, b\nc").to_csv(),
}


def score(tmp_path, content, signature=None):
    path = tmp_path / "data.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return (signature or trained()).score_files(path)


@pytest.mark.parametrize("samples", [1, 3])
@pytest.mark.parametrize("how", SAVED)
def test_saved_another_way(tmp_path, how, samples):
    results = score(tmp_path, SAVED[how](table(samples)))
    assert set(results.status) == {"ok"}
    assert results == trained().score(table(samples).T)


@pytest.mark.parametrize("names", [["Sample"], ["#1", "# 2", "#"]])
@pytest.mark.parametrize("turned", [False, True])
def test_odd_sample_ids_are_kept(tmp_path, names, turned):
    frame = table(len(names), names).rename_axis("ID_REF")
    assert score(tmp_path, tsv(frame.T if turned else frame)) == trained().score(frame.T)


def with_cell(text, frame=None):
    frame = (table() if frame is None else frame).astype(object)
    frame.loc["Gene000", "007"] = text
    return frame


@pytest.mark.parametrize("gap", ["", "NA", "NaN", "n/a", "#N/A", " ", "null"])
def test_spellings_of_missing(tmp_path, gap):
    assert codes(score(tmp_path, tsv(with_cell(gap)))) == [None, "missing_feature", None]


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("junk", ["high", "1.2.3", "1_0", "<5", "0x10", "7 8"])
def test_a_non_number_is_an_error_of_its_sample_alone(tmp_path, junk, turned):
    results = score(tmp_path, tsv(with_cell(junk).T if turned else with_cell(junk)))
    assert list(results.status) == ["ok", "error", "ok"]
    assert all(part in results[1].reason for part in ("not_a_number", "data.txt", junk, "line"))
    assert results[2] == trained().score(table().T)[2]


def grouped(mark, separator):
    return (2 ** table()).map(lambda x: f"{x:,.0f}".replace(",", mark)).to_csv(sep=separator)


REFUSED = {
    "empty": ("", "no_data"),
    "header only": ("feature\ta\tb\n", "no_data"),
    "one column": ("feature\nGene000\nGene001\n", "no_data"),
    "no header": (tsv(table(), header=False), "no_header"),
    "unnamed column": (tsv(table(names=["a", "", "c"])), "no_header"),
    "cut short": (tsv(table())[:-12], "ragged_row"),
    "extra cell": (tsv(table()).replace("Gene100\t", "Gene100\t1\t"), "ragged_row"),
    "cut gzip": (gzip.compress(tsv(table()).encode())[:-20], "damaged_file"),
    "open quote": (tsv(table()).replace("Gene100", '"Gene100'), "damaged_file"),
    "zero bytes": (tsv(table()) + "\0" * 50, "damaged_file"),
    "foreign IDs": (tsv(table().rename(index="x{}".format)), "no_matching_features"),
    "thousands commas": (grouped(",", "\t"), "ambiguous_number"),
    "thousands points": (grouped(".", ";"), "ambiguous_number"),
    "thousands points, tabs": (grouped(".", "\t"), "ambiguous_number"),
    "short header, empty column": (
        tsv(table().assign(d=""), index_label=False),
        "ambiguous_header",
    ),
    "no samples": ("feature\t\nGene000\t\nGene001\t\n", "no_data"),
    "both marks": (tsv(with_cell("7,5")), "ambiguous_number"),
    "square": ("id,Gene000,Gene001\nGene000,1,2\nGene001,3,4\n", "ambiguous_orientation"),
}


@pytest.mark.parametrize("how", REFUSED)
def test_refused_with_the_cause(tmp_path, how):
    content, code = REFUSED[how]
    (result,) = score(tmp_path, content, trained("linear" if "thousands" in how else "log2"))
    assert (result.status, result.code) == ("error", code)
    assert "data.txt" in result.reason


@given(
    st.lists(
        st.integers(0, 10**9).map(str) | st.from_regex(r"0?[0-9]{1,7}", fullmatch=True),
        min_size=2,
        max_size=8,
    )
)
def test_whole_numbers_are_read_exactly(cells):
    values, strays = NumberReader("\t").read([(1, "\t".join(cells)), (2, "\t".join(cells[::-1]))])
    assert (values.tolist(), strays) == ([list(map(int, cells)), list(map(int, cells[::-1]))], [])


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_LINE", 100)
    assert codes(score(tmp_path, "x" * 1000)) == ["too_large"]


def test_numbered_samples_are_not_taken_for_numbered_features(tmp_path):
    ids = [str(number) for number in range(1, 121)]
    frame = table(names=["1", "2", "3"]).set_axis(ids)
    for text in (tsv(frame), tsv(frame.T)):
        (tmp_path / "a.tsv").write_text(text)
        read = read_samples(tmp_path / "a.tsv", Request(features=ids))
        assert (read.names, read.features) == (["1", "2", "3"], ids)
        assert np.array_equal(read.values, frame.T)


@settings(max_examples=200)
@given(st.text('ab1.,;\t\n"# -', max_size=60) | st.binary(max_size=60))
def test_any_bytes_give_samples_or_an_input_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "fuzz.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    try:
        read = read_samples(path, Request(features=["a", "b"]))
    except scorer.InputError:
        return
    assert read.values.shape == (len(read.names), len(read.features))
