"""Each family of files, as a fixture of our own making and as the real specimens."""

import gzip
import io
import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import scorer
import sigfmt
from scorer.readers import Request, read_samples
from tests.helpers import codes, made_up, run, save, shared, table_of, trained

COUNTS, LABELS = made_up("counts")
TABLE = COUNTS[:3].T.astype(int)
ONE = TABLE["s000"]


def tsv(frame, **options):
    return frame.to_csv(sep="\t", **options)


def beside(label, **columns):
    return pd.DataFrame(columns, TABLE.index).join(TABLE).rename_axis(label)


def long_form(sample, feature, value):
    return TABLE.rename_axis(feature).reset_index().melt(feature, var_name=sample, value_name=value)


def collector():
    rows = {
        "File Name": [f"{name}.RCC" for name in TABLE],
        "FOV Count": [280] * 3,
        "FOV Counted": [279] * 3,
        "Binding Density": [0.7] * 3,
    }
    head = "".join(f"{title},,,{','.join(map(str, cells))}\n" for title, cells in rows.items())
    body = TABLE.set_index([["Endogenous"] * 120, TABLE.index, ["NM_1"] * 120]).to_csv(header=False)
    return head + body + "Positive,POS_A,E,9,9,9\n"


def skyline():
    whole = long_form("File Name", "Protein Name", "Area").assign(**{"Isotope Label Type": "light"})
    parts = [whole.assign(Area=whole["Area"] / 4), whole.assign(Area=whole["Area"] * 0.75)]
    return pd.concat([*parts, whole.assign(**{"Isotope Label Type": "heavy"})]).to_csv(index=False)


def maxquant():
    lfq = (
        TABLE.add_prefix("LFQ intensity ")
        .join((TABLE * 2).add_prefix("Intensity "))
        .assign(Intensity=1, Reverse="")
    )
    lfq.loc["REV__x"] = [1] * 7 + ["+"]
    return tsv(lfq.assign(**{"Majority protein IDs": "x"}).rename_axis("Protein IDs"))


WHOLE = {
    "GCT 1.2": lambda: "#1.2\n120\t3\n" + tsv(beside("Name", Description="na")),
    "GCT 1.3": lambda: (
        "#1.3\n120\t3\t1\t1\n" + tsv(beside("id", n=5)).replace("\n", "\ndose\t\t1\t2\t3\n", 1)
    ),
    "GEO": lambda: (
        '!Series_title\t"a"\n!series_matrix_table_begin\n'
        + tsv(TABLE, index_label="ID_REF")
        + "!series_matrix_table_end\n"
    ),
    "featureCounts": lambda: (
        "# Program:featureCounts\n"
        + tsv(beside("Geneid", Chr=1, Start=5, End=9, Strand="+", Length=5))
    ),
    "annotations": lambda: tsv(beside("gene", Length=900, Description="a gene", Remarks="ok")),
    "summary rows": lambda: tsv(TABLE) + "__no_feature\t9\t9\t9\nN_unmapped\t9\t9\t9\n",
    "nSolver": lambda: beside(
        "Probe Name", **{"Class Name": "Endogenous", "Avg Count": 7.5}
    ).to_csv(),
    "RCC collector": collector,
    "long form": lambda: long_form("sample", "gene", "value").to_csv(index=False),
    "Skyline": skyline,
    "MaxQuant": maxquant,
    "DIA-NN matrix": lambda: tsv(
        beside("Protein.Group", Genes="g", **{"First.Protein.Description": "d"})
    ),
    "DIA-NN report": lambda: tsv(
        pd.concat(
            [
                long_form("Run", "Protein.Group", "PG.MaxLFQ").assign(**{"Precursor.Id": at})
                for at in "ab"
            ]
        ),
        index=False,
    ),
}
SINGLE = {
    "s000.tsv": lambda one: tsv(one, header=False) + "__no_feature\t99\n",
    "s000_ReadsPerGene.out.tab": lambda one: (
        "N_unmapped\t5\t5\t5\n" + tsv(pd.DataFrame({"a": one + 1, "b": 0, "c": one}), header=False)
    ),
    "s000.genes.results": lambda one: tsv(
        pd.DataFrame({"effective_length": 9, "expected_count": one, "TPM": 1, "FPKM": 2}),
        index_label="gene_id",
    ),
    "s000/quant.sf": lambda one: tsv(
        pd.DataFrame({"EffectiveLength": 9, "TPM": 1, "NumReads": one}), index_label="Name"
    ),
    "s000/abundance.tsv": lambda one: tsv(
        pd.DataFrame({"eff_length": 9, "est_counts": one, "tpm": 1}), index_label="target_id"
    ),
}


def frame_of(samples):
    assert not samples.faults
    return pd.DataFrame(samples.values.T, samples.features, samples.names)


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("kind", WHOLE)
def test_tables_of_several_samples(tmp_path, kind):
    path = written(tmp_path / "a", WHOLE[kind]())
    for hints in ({}, {"features": TABLE.index.tolist()}, {"samples": TABLE.columns.tolist()}):
        read = read_samples(path, Request(column="lfq" if kind == "MaxQuant" else None, **hints))
        assert frame_of(read).equals(TABLE.astype(float))


@pytest.mark.parametrize("name", SINGLE)
def test_many_one_sample_files_train_and_score(tmp_path, name):
    for sample, counts in COUNTS.astype(int).iterrows():
        written(tmp_path / name.replace("s000", sample), SINGLE[name](counts))
    column = "reverse" if "Reads" in name else "counts"
    signature = sigfmt.train(tmp_path, LABELS, target="state", column=column)
    assert signature.manifest["input"]["column"] == column
    results = signature.score_files(tmp_path)
    assert list(results.sample) == list(COUNTS.index)
    assert np.array_equal(results.score, trained("counts").score(COUNTS).score)


def test_a_choice_of_column_is_never_guessed(tmp_path):
    star = written(tmp_path / "a.tab", SINGLE["s000_ReadsPerGene.out.tab"](ONE))
    assert "unstranded, forward, reverse" in trained("counts").score_files(star)[0].reason
    (row,) = trained("counts").score_files(star, column="reverse").records()
    assert (row["status"], row["asserted"]) == ("ok", "column=reverse")
    # Which strand is right depends on a lab's library kit, and not on the signature.
    (other,) = trained("counts", column="forward").score_files(star, column="reverse").records()
    assert (other["score"], other["asserted"]) == (row["score"], "column=reverse")


@pytest.mark.parametrize("kind", ["GCT 1.2", "GEO"])
def test_a_wrapped_table_that_lost_its_last_rows(tmp_path, kind):
    text = "".join(WHOLE[kind]().splitlines(keepends=True)[:-2])
    assert codes(trained("counts").score_files(written(tmp_path / "a", text))) in (
        ["damaged_file"],
        ["truncated_file"],
    )


def test_another_column_never_stands_in_for_the_stored_one(tmp_path):
    path = written(tmp_path / "a", maxquant().replace("LFQ intensity", "Peptides"))
    assert codes(trained("linear", column="lfq").score_files(path)) == ["ambiguous_column"]


def test_thousands_are_not_summed_as_decimals(tmp_path):
    path = written(
        tmp_path / "a",
        'Protein Name,File Name,Area\nP,a,"12,345"\nP,a,900\n'.replace("P,", "Gene000,"),
    )
    assert codes(trained("linear").score_files(path)) == ["ambiguous_number"]


def test_a_failed_sample_is_no_annotation(tmp_path):
    path = written(tmp_path / "a", tsv(TABLE.assign(s001="lost", last="failed")))
    assert list(trained("counts").score_files(path).status) == ["ok", "error", "ok", "error"]


def test_ids_with_a_point_are_ids(tmp_path):
    path = written(
        tmp_path / "a", COUNTS[:2].set_axis(["24.1", "24.2"]).to_csv(index_label="Specimen")
    )
    assert list(trained("counts").score_files(path).sample) == ["24.1", "24.2"]


def test_a_zero_from_maxquant_is_missing(tmp_path):
    text = maxquant().replace(f"Gene000\t{ONE.iloc[0]}", "Gene000\t0")
    results = trained("linear").score_files(written(tmp_path / "a", text), column="lfq")
    assert codes(results) == ["missing_feature", None, None]


def test_a_collected_lane_is_checked(tmp_path):
    path = written(tmp_path / "a.csv", collector().replace("279,279,279", "279,100,279"))
    assert codes(trained("counts").score_files(path)) == [None, "lane_imaging", None]


def test_excel_data_and_labels(tmp_path):
    frame = made_up()[0].round(3)
    frame.T.to_excel(tmp_path / "data.xlsx", startrow=2, startcol=1)
    LABELS.to_excel(tmp_path / "labels.xlsx")
    signature = sigfmt.train(
        tmp_path / "data.xlsx", tmp_path / "labels.xlsx", target="state", scale="log2"
    )
    assert signature.digest == sigfmt.train(frame, LABELS, target="state", scale="log2").digest
    frame[:3].to_excel(tmp_path / "bare.xlsx", index=False)
    assert signature.score_files(tmp_path / "bare.xlsx") == signature.score(
        frame[:3], samples="123"
    )


@pytest.mark.filterwarnings("ignore")
def test_anndata(tmp_path, monkeypatch):
    data = anndata.AnnData(
        np.log1p(COUNTS), layers={"counts": sparse.csr_matrix(COUNTS.to_numpy())}
    )
    data.write_h5ad(tmp_path / "a.h5ad")
    assert codes(trained("counts").score_files(tmp_path / "a.h5ad")) == ["ambiguous_column"]
    results = trained("counts", column="counts").score_files(tmp_path / "a.h5ad")
    assert np.array_equal(results.score, trained("counts").score(COUNTS).score)
    monkeypatch.setitem(sys.modules, "anndata", None)
    assert ".[formats]" in trained("counts").score_files(tmp_path / "a.h5ad")[0].reason


def test_standard_input(tmp_path):
    sigfmt.write(trained("counts"), tmp_path / "a.h5")
    command = [sys.executable, "-m", "scorer", "score", tmp_path / "a.h5", "-"]
    output = subprocess.check_output(command, input=gzip.compress(tsv(TABLE).encode()), text=False)
    assert list(table_of(output.decode())["call"]) == ["ill", "well", "ill"]


SPELLINGS = {
    "version": ("ENSG0000{}.7", "ensg0000{}.12"),
    "number": ("7{}", "7{}.0"),
    "group": ("P{0};Q{0}", "R{0};Q{0}"),
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_ids_spelt_another_way(tmp_path, kind):
    frame = made_up()[0]
    ours, theirs = (
        frame.rename(columns=lambda name, form=form: form.format(name[4:]))
        for form in SPELLINGS[kind]
    )
    signature = sigfmt.train(ours, LABELS, target="state", scale="log2")
    theirs[:3].to_csv(tmp_path / "turned.csv")
    for path in (save(theirs[:3], tmp_path / "a.tsv"), tmp_path / "turned.csv"):
        assert signature.score_files(path) == signature.score(ours[:3])


def test_a_protein_group_that_was_split_is_refused():
    frame = made_up()[0]
    signature = sigfmt.train(
        frame.rename(columns={"Gene000": "P1;P2"}), LABELS, target="state", scale="log2"
    )
    with pytest.raises(scorer.InputError, match="P1, P2 can be read"):
        signature.score(frame.rename(columns={"Gene000": "P1"}).assign(P2=3.0))


def test_aliases_are_frozen_exact_ids_win_and_the_log_tells(tmp_path):
    frame = made_up()[0]
    aliases = written(
        tmp_path / "aliases.csv", "symbol,aliases\nGene000,NUF2|Gene050\nGene001,TWO\nGene002,TWO\n"
    )
    signature = sigfmt.train(frame, LABELS, target="state", scale="log2", aliases=aliases)
    assert signature.pipeline.input.alias_features == ("NUF2",)
    assert signature.score(frame.assign(NUF2=0.0)) == signature.score(frame)
    sigfmt.write(signature, tmp_path / "a.h5")
    data = save(
        frame[:3].rename(columns={"Gene000": "nuf2", "Gene001": "GENE001"}), tmp_path / "a.tsv"
    )
    table = table_of(
        run("score", tmp_path / "a.h5", data, "--match-log", tmp_path / "log.tsv").stdout
    )
    assert list(map(float, table["score"])) == list(signature.score(frame[:3]).score)
    log = table_of((tmp_path / "log.tsv").read_text())
    assert log[["found", "match"]][:3].to_numpy().tolist() == [
        ["nuf2", "alias"],
        ["GENE001", "case"],
        ["Gene002", "exact"],
    ]


def test_a_gene_that_became_a_date_is_named_only_if_needed(tmp_path):
    frame = made_up()[0]
    signature = sigfmt.train(
        frame.rename(columns={"Gene000": "SEPT2"}), LABELS, target="state", scale="log2"
    )
    (row,) = signature.score_files(
        save(frame[:1].rename(columns={"Gene000": "2-Sep"}), tmp_path / "a.tsv")
    )
    assert (row.code, "2-Sep" in row.reason) == ("spreadsheet_date", True)
    assert codes(
        trained().score_files(save(frame[:1].assign(**{"1-Mar": 5}), tmp_path / "b.tsv"))
    ) == [None]


def plain(**options):
    return lambda path: pd.read_csv(path, **{"sep": "\t", "index_col": 0} | options)


def one(name, column, **options):
    return lambda path: (
        plain(**options)(path)[[column]].set_axis([name], axis=1).filter(regex="^(?!N_|__)", axis=0)
    )


def rna(frame, column):
    return frame[frame[column].isin(["Endogenous", "Housekeeping"])]


def pivoted(path, sep, feature, sample, value, how):
    return (
        pd.read_csv(path, sep=sep)
        .pivot_table(value, feature, sample, how)
        .replace(0, np.nan)
        .dropna(how="all")
    )


def real_maxquant(path, prefix="LFQ.intensity.", **options):
    frame = plain(low_memory=False, **options)(path)
    flags = frame.filter(regex="^(Reverse|Potential.contaminant|Only.identified.by.site)$")
    values = frame[flags.ne("+").all(axis=1)].filter(regex=f"^{prefix}")
    return values.rename(columns=lambda name: name[len(prefix) :]).replace(0, np.nan)


def real_collector(frame):
    names = frame[frame[0].str.lower() == "file name"].iloc[0, 3:].str.removesuffix(".RCC")
    return rna(frame, 0).set_index(1).iloc[:, 2:].set_axis(names, axis=1)


def series_matrix(path):
    lines = gzip.decompress(path.read_bytes()).decode().splitlines(keepends=True)
    return plain()(io.StringIO("".join(line for line in lines if line[0] != "!")))


SPECIMENS = {
    "nsolver/RCC_collector_tool_export.csv": (
        None,
        lambda path: real_collector(pd.read_csv(path, header=None)),
    ),
    "nsolver/RCCCollector1_rat_tcdd.xls": (
        None,
        lambda path: real_collector(pd.read_excel(path, header=None, engine="calamine")),
    ),
    "nsolver/GSE117751_expression_matrix.csv": (
        None,
        lambda path: rna(pd.read_csv(path, index_col=1), "CodeClass").iloc[:, 2:],
    ),
    "nsolver/nsolver_normalized_export.txt": (
        None,
        lambda path: rna(plain()(path), "Class Name").iloc[:, 11:],
    ),
    "geo/GSE117751_series_matrix.txt.gz": (None, series_matrix),
    "gct/all_aml_train.gct.gz": (None, lambda path: plain(skiprows=2)(path).iloc[:, 1:]),
    "gct/test_p100.gct.gz": (None, lambda path: plain(skiprows=2)(path).iloc[19:, 11:]),
    "rnaseq/featureCountsExample.txt": (None, lambda path: plain(skiprows=1)(path).iloc[:, 5:]),
    "rnaseq/htseq_counts.tsv.gz": (None, one("htseq_counts", "count")),
    "rnaseq/ERR458837_subsamp_1ReadsPerGene.out.tab.gz": (
        "forward",
        one("ERR458837_subsamp_1", 2, header=None),
    ),
    "rnaseq/ERR188021.genes.results.gz": ("tpm", one("ERR188021", "TPM")),
    "rnaseq/salmon_ERR188021/quant.sf.gz": ("counts", one("salmon_ERR188021", "NumReads")),
    "rnaseq/kallisto_ERR188021/abundance.tsv.gz": ("tpm", one("kallisto_ERR188021", "tpm")),
    "r_tables/feat_crc_zeller_msb_mocat_specI.tsv.gz": (
        None,
        lambda path: plain()(path).drop("UNMAPPED"),
    ),
    "r_tables/mRNA_TCDD_matrix.txt": (None, plain()),
    "r_tables/counts_tximport_no.csv.gz": (None, plain(sep=",")),
    "proteomics/maxquant_proteinGroups.txt.gz": ("lfq", real_maxquant),
    "proteomics/skyline_input.csv.gz": (
        None,
        lambda path: pivoted(path, ",", "Protein.Name", "File.Name", "Area", "sum"),
    ),
    "proteomics/diann_report.tsv.gz": (
        "quantity",
        lambda path: pivoted(path, "\t", "Protein.Group", "File.Name", "PG.Quantity", "first"),
    ),
    "proteomics/report_final.pg_matrix.tsv": (None, lambda path: plain()(path).iloc[:, 4:]),
    "xlsx/Alzheimer.xlsx": (
        None,
        lambda path: (
            pd.read_excel(path, engine="calamine")
            .iloc[:, :1542]
            .rename(index=lambda at: str(at + 1))
            .T
        ),
    ),
    "rnaseq/gdc_star.tsv.gz": ("tpm", one("gdc_star", "tpm_unstranded", comment="#")),
    "proteomics/maxquant_short_rows.txt.gz": ("lfq", real_maxquant),
    "proteomics/maxquant_tmt.csv.gz": (
        None,
        lambda path: real_maxquant(
            path, "Reporter.intensity.corrected.", sep=",", index_col="Protein.IDs"
        ).filter(like="M"),
    ),
    "proteomics/spectronaut_long.csv.gz": (
        "PG.Quantity",
        lambda path: pivoted(path, ",", "PG.ProteinGroups", "R.FileName", "PG.Quantity", "first"),
    ),
    "proteomics/olink_npx_long.csv.gz": (
        "NPX",
        lambda path: pivoted(path, ",", "Assay", "SampleID", "NPX", "mean"),
    ),
    "h5ad/10x_pbmc68k_reduced.h5ad": ("X", lambda path: anndata.read_h5ad(path).to_df().T),
}


LONG_COLUMNS = {
    "proteomics/spectronaut_long.csv.gz": {
        "sample_column": "R.FileName",
        "feature_column": "PG.ProteinGroups",
    },
    "proteomics/olink_npx_long.csv.gz": {"feature_column": "Assay"},
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SPECIMENS)
def test_real_specimens_agree_with_pandas(name):
    column, oracle = SPECIMENS[name]
    path = shared(f"formats/{name}")
    named = LONG_COLUMNS.get(name, {})
    ours = frame_of(read_samples(path, Request(column=column, **named)))
    ours = ours.groupby(level=0).mean() if named else ours  # some assays are on two panels
    expected = oracle(path).astype(float).rename(index=str.strip)
    ours, expected = (
        frame.dropna(how="all").sort_index(kind="stable").sort_index(axis=1)
        for frame in (ours, expected)
    )
    assert (list(ours.index), list(ours.columns)) == (list(expected.index), list(expected.columns))
    np.testing.assert_allclose(ours, expected, rtol=1e-12)


def test_a_series_matrix_with_no_rows_says_so():
    with pytest.raises(scorer.InputError, match="no data rows"):
        read_samples(shared("formats/geo/GSE99709_series_matrix.txt.gz"))
