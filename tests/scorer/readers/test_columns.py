"""What is taken for IDs, samples and values: by evidence, by an option, or not at all."""

import logging
import shlex

import numpy as np
import pandas as pd
import pytest

import scorer
import sigfmt
from scorer.readers import Request, read_samples
from tests.helpers import codes, made_up, run, save, table_of, trained

FRAME, LABELS = made_up("linear")
FRAME = FRAME.round(4)
TABLE = FRAME[:3].T.rename_axis("gene")
NOISE = np.random.default_rng(0).uniform(size=120).round(5)
ENTREZ = np.arange(120) * 7 + 1000


def written(tmp_path, content, name="a.tsv"):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(sep="\t", index=content.index.name is not None)
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def scored(tmp_path, content, **options):
    return trained("linear").score_files(written(tmp_path, content), **options)


def assert_clean(results, names=TABLE.columns):
    expected = trained("linear").score(FRAME[: len(names)])
    assert list(results.sample) == list(names)
    assert list(results.score) == pytest.approx(list(expected.score), abs=1e-12)


def long_form(frame=FRAME[:3], sample="SampleID", feature="Assay", value="NPX"):
    wide = frame.rename_axis(sample).reset_index()
    return wide.melt(sample, var_name=feature, value_name=value)


@pytest.mark.parametrize(
    "title",
    [
        "Coverage",
        "p-value",
        "adj.P.Val",
        "Gene length",
        "Entrez_Gene_Id",
        "log2FC",
        "s000.Detection",
    ],
)
@pytest.mark.parametrize("place", [0, 3])
def test_a_column_of_notes_is_no_patient(tmp_path, caplog, title, place):
    table = TABLE.copy()
    table.insert(place, title, ENTREZ if "Id" in title else NOISE)
    with caplog.at_level(logging.INFO):
        assert_clean(scored(tmp_path, table))
    assert title in caplog.text


@pytest.mark.parametrize("form", ["{} {}", "{}_{}", "{1}.{0}", "{} ({})"])
def test_several_quantities_need_a_choice(tmp_path, form):
    parts = [
        (TABLE * factor + shift).rename(columns=lambda name, kind=kind: form.format(name, kind))
        for kind, factor, shift in (("TPM", 1, 0), ("FPKM", 2, 50))
    ]
    (row,) = scored(tmp_path, pd.concat(parts, axis=1))
    assert (row.code, "tpm, fpkm" in row.reason) == ("ambiguous_column", True)
    assert_clean(scored(tmp_path, pd.concat(parts, axis=1), column="TPM"))


def test_a_second_header_line_names_the_quantities(tmp_path):
    both = pd.concat({"raw_count": TABLE.round(), "scaled_estimate": TABLE}, axis=1)
    text = both.swaplevel(axis=1).rename_axis(None).to_csv(sep="\t")
    text = text.replace("\traw_count", "gene\traw_count", 1)
    assert_clean(scored(tmp_path, "Hybridization REF" + text, column="scaled_estimate"))


def test_a_lone_column_of_values_is_named_after_its_file(tmp_path):
    assert_clean(scored(tmp_path, TABLE[["s000"]].set_axis(["TPM"], axis=1)), ["a"])


def test_a_sample_called_patient_does_not_make_a_table_long(tmp_path):
    counts = (TABLE // 1500).set_axis(["Patient", "Control", "Value"], axis=1).astype(int)
    read = read_samples(written(tmp_path, counts.iloc[:, :2]), Request(features=list(FRAME)))
    assert read.names == ["Patient", "Control"]


def test_row_numbers_are_no_entrez_ids(tmp_path):
    numbered = FRAME.set_axis([str(at) for at in range(120, 0, -1)], axis=1)
    signature = sigfmt.train(numbered, LABELS, target="state", scale="linear")
    rows = numbered[:3].T.reset_index(names="entrez").set_axis(range(1, 121))
    assert signature.score_files(written(tmp_path, rows.to_csv())) == signature.score(numbered[:3])
    bare = written(tmp_path, rows.drop(columns="entrez").to_csv())
    assert codes(signature.score_files(bare)) == ["no_feature_ids"]


def test_a_first_gene_is_no_header(tmp_path):
    text = TABLE.round().astype(int).to_csv(header=False)
    assert codes(scored(tmp_path, text)) == ["no_header"]


def test_ids_are_taken_from_the_column_that_has_them(tmp_path):
    table = TABLE.reset_index().set_axis([f"ENSG{at:011}" for at in range(120)])
    assert_clean(scored(tmp_path, table.rename_axis("id")))


def test_ids_that_two_columns_have_need_a_choice(tmp_path):
    table = TABLE.reset_index().assign(other=TABLE.index[::-1]).set_axis(ENTREZ).rename_axis("id")
    (row,) = scored(tmp_path, table)
    assert (row.code, "gene or other" in row.reason) == ("ambiguous_column", True)
    assert_clean(scored(tmp_path, table, feature_column="Gene"))


def test_compare_does_not_turn_a_table_for_its_corner(tmp_path):
    path = written(tmp_path, np.log2(FRAME).T.rename_axis("sample"))
    assert read_samples(path).names == list(FRAME.index)


def test_a_refusal_shows_the_options_that_read_the_file(tmp_path):
    sigfmt.write(trained("linear"), tmp_path / "a.h5")
    path = written(tmp_path, long_form(value="Quantity").assign(**{"Peak Area": 1.5}))
    refusal = run("score", tmp_path / "a.h5", path, code=4).stderr
    options = shlex.split(refusal.split("as with ")[1].split("[")[0])
    table = table_of(run("score", tmp_path / "a.h5", path, *options).stdout)
    assert list(map(float, table["score"])) == list(trained("linear").score(FRAME[:3]).score)
    assert "sample_column=SampleID" in table["asserted"][0]


@pytest.mark.parametrize(
    "command", ["train", "evaluate", "verify", "normalize", "report", "import"]
)
def test_any_long_table_in_any_command(tmp_path, command):
    sigfmt.write(trained("linear"), signature := tmp_path / "a.h5")
    labels = "--labels", written(tmp_path, LABELS, "labels.tsv"), "--target", "state"
    weights = written(tmp_path, "feature,weight\nGene000,1\nGene001,-1\n", "weights.csv")
    odd = written(tmp_path, long_form(FRAME, "tube", "what", "level").assign(lot=1.5))
    named = "--feature-column", "what", "--sample-column", "tube", "--column", "level"
    made = "--scale", "linear", "-o", tmp_path / "b.h5", "--force"

    def outcome(data, *options):
        arguments = {
            "train": [data, *labels, *made],
            "evaluate": [signature, data, *labels],
            "import": [weights, "--reference", data, *made],
            "report": [signature, data, "-o", tmp_path / "a.html", "--force"],
        }.get(command, [signature, data])
        printed = run(command, *arguments, *options).stdout
        if command == "report":
            return (tmp_path / "a.html").read_text().count("s059")
        if command in ("train", "import"):
            return list(scorer.load(tmp_path / "b.h5").score(FRAME).score)
        return [line for line in printed.splitlines() if "column" not in line]

    assert outcome(odd, *named) == outcome(save(FRAME, tmp_path / "plain.tsv")) not in (0, [])


def test_a_long_table_with_semicolons_in_its_cells(tmp_path):
    table = long_form(sample="R.FileName", feature="PG.Genes", value="PG.Quantity")
    assert_clean(scored(tmp_path, table.assign(note="a;b;c").to_csv(index=False)))


def test_values_that_repeat_in_some_samples_only_are_refused(tmp_path):
    table = long_form()
    table = pd.concat([table, table[:1].assign(NPX=5.0)])
    assert codes(scored(tmp_path, table)) == ["duplicate_feature"]


def test_the_gdc_table_is_one_patient(tmp_path):
    one = TABLE["s000"]
    table = pd.DataFrame({"gene_name": "x", "gene_type": "protein_coding"}, one.index).assign(
        unstranded=7, stranded_first=3, stranded_second=4, tpm_unstranded=one, fpkm_unstranded=2.5
    )
    lines = table.rename_axis("gene_id").to_csv(sep="\t").splitlines(keepends=True)
    text = "".join(["# gene-model: v36\n", lines[0], "N_unmapped\t\t\t9\t9\t9\n", *lines[1:]])
    assert codes(scored(tmp_path, text)) == ["ambiguous_column"]
    assert_clean(scored(tmp_path, text, column="tpm"), ["a"])


def maxquant(values, **more):
    ids = {"Protein IDs": values.index, "Majority protein IDs": values.index}
    return pd.DataFrame(ids, values.index).join(values).assign(**more).reset_index(drop=True)


def test_reporter_channels_are_the_samples_and_their_sum_is_not(tmp_path):
    channels = TABLE.set_axis([f"Reporter intensity corrected {at} A" for at in "123"], axis=1)
    table = maxquant(
        channels, **{"Intensity": 9, "Intensity A": 9, "Reporter intensity count 1": 2}
    )
    assert_clean(scored(tmp_path, table), ["1 A", "2 A", "3 A"])


def test_maxquant_with_one_run(tmp_path):
    path = written(tmp_path, maxquant(TABLE[[]], Intensity=TABLE["s000"]), "proteinGroups.txt")
    assert_clean(trained("linear").score_files(path), ["proteinGroups"])


@pytest.mark.parametrize("flag", ["Reverse", "Decoy", "Contaminant", "Potential contaminant"])
def test_flagged_rows_do_not_count_and_rows_may_end_early(tmp_path, flag):
    table = maxquant(TABLE.add_prefix("LFQ intensity "), **{flag: ["+"] + [""] * 119})
    text = table.to_csv(sep="\t", index=False).replace("\t\n", "\n")
    assert read_samples(written(tmp_path, text)).features == list(TABLE.index[1:])


def test_skyline_counts_a_total_once_and_keeps_runs_apart(tmp_path):
    rows = long_form(sample="File Name", feature="Protein", value="Total Area")
    rows = rows.assign(Peptide="AAK", Replicate="1")
    transitions = pd.concat([rows.assign(Ion=ion) for ion in ("y3", "y4")] + [rows[:3]])
    assert_clean(scored(tmp_path, transitions.to_csv(index=False)))


def workbook(tmp_path, hidden=(), **sheets):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name)
            book.sheets[name].sheet_state = "hidden" if name in hidden else "visible"
    return tmp_path / "a.xlsx"


def test_a_hidden_sheet_and_one_of_notes_are_not_read(tmp_path):
    notes = pd.DataFrame({"note": ["Gene000 was repeated", "by hand"]}, ["first", "second"])
    path = workbook(tmp_path, ["Old"], Notes=notes, Old=TABLE * 3 + 9, New=TABLE)
    assert_clean(trained("linear").score_files(path))


def test_two_sheets_of_patients_need_a_choice(tmp_path):
    path = workbook(tmp_path, Monday=FRAME[3:6].T, Friday=TABLE)
    (row,) = trained("linear").score_files(path)
    assert (row.code, "Monday, Friday" in row.reason) == ("ambiguous_sheet", True)
    assert_clean(trained("linear").score_files(path, sheet="friday"))
    assert codes(trained("linear").score_files(path, sheet="Sunday")) == ["unknown_sheet"]


@pytest.mark.parametrize("turned", [False, True])
def test_a_workbook_s_numeric_ids_stay_as_shown(tmp_path, turned):
    table = TABLE.set_axis([24.1, 24.2, 7], axis=1)
    path = workbook(tmp_path, Data=table.T.rename_axis("Sample") if turned else table)
    assert_clean(trained("linear").score_files(path), ["24.1", "24.2", "7"])


def test_three_decimals_beside_whole_numbers(tmp_path):
    def values(text, **request):
        path = written(tmp_path, f"gene\tp\nA\t19.014\nB\t{text}\n")
        return read_samples(path, Request(["A", "B"], **request)).values[0].tolist()

    assert values(40, scale=trained().pipeline.input.scale) == [19.014, 40]
    assert values(40_000) == [19.014, 40_000]
    with pytest.raises(scorer.InputError, match="decimal="):
        values(40)
    assert values(40, decimal="point") == [19.014, 40]
    assert values(40, decimal="comma") == [19_014, 40]


def test_grouped_thousands_get_no_call_as_logarithms(tmp_path):
    text = TABLE.map("{:,.0f}".format).to_csv(sep="\t")
    assert "ok" not in trained().score_files(written(tmp_path, text)).status


@pytest.mark.parametrize(
    "notes",
    [
        {"t": NOISE, "B": NOISE, "P.Value": NOISE},
        {"stat": NOISE, "padj": NOISE},
        {"GC": NOISE, "length": ENTREZ},
        {"Median": NOISE, "SD": NOISE, "Max": NOISE, "Grand Total": NOISE},
        {"X": range(120)},
        {"No.": ENTREZ},
        {"...1": range(1, 121)},
        {"NumberPSM": ENTREZ, "MaxPepProb": NOISE, "ReferenceIntensity": NOISE},
        {"Counts": TABLE.sum(axis=1)},
    ],
    ids=lambda notes: next(iter(notes)),
)
def test_statistics_counters_and_totals_are_no_patients(tmp_path, notes):
    assert_clean(scored(tmp_path, TABLE.assign(**notes)))


@pytest.mark.parametrize(
    "name", ["CoV", "COV-01", "GC", "Index", "Reference", "B", "X", "low_counts"]
)
def test_a_patient_may_have_a_name_that_notes_have_too(tmp_path, name):
    assert_clean(scored(tmp_path, TABLE.rename(columns={"s002": name})), ["s000", "s001", name])


def test_a_quantity_beside_other_numbers_needs_a_choice(tmp_path):
    table = TABLE.add_prefix("Abundance: ").assign(**{"Score Sequest HT": NOISE})
    (row,) = scored(tmp_path, table)
    assert (row.code, "abundance, plain, all" in row.reason) == ("ambiguous_column", True)
    assert_clean(scored(tmp_path, table, column="abundance"))
    names = ["Area 1", "Length", "Control"]
    assert_clean(scored(tmp_path, TABLE.set_axis(names, axis=1), column="all"), names)


@pytest.mark.parametrize(
    ("others", "column"),
    [(["FPKM_conf_lo", "FPKM_conf_hi"], None), (["FPKM low", "FPKM high"], "fpkm")],
)
def test_one_sample_s_bounds_are_no_samples(tmp_path, others, column):
    table = TABLE.set_axis(["FPKM", *others], axis=1)
    assert_clean(scored(tmp_path, table, column=column), ["a"])
    assert column is None or codes(scored(tmp_path, table)) == ["ambiguous_column"]


def test_counts_beside_reads_per_million(tmp_path):
    table = TABLE[["s001", "s000"]].set_axis(["read_count", "reads_per_million_mapped"], axis=1)
    assert_clean(scored(tmp_path, table), ["a"])


@pytest.mark.parametrize("word", ["Filtered", "<LOD", "absent"])
def test_a_last_patient_that_starts_with_words_is_not_lost(tmp_path, word):
    table = TABLE.astype(object)
    table.iloc[:25, 2] = word
    assert codes(scored(tmp_path, table)) == [None, None, "not_a_number"]


@pytest.mark.parametrize("first", [{"Date": ["1/2", "1/3", "1/4"]}, {"Group": list("aab")}])
@pytest.mark.parametrize("title", ["Sample ID", "subject"])
def test_rows_are_named_by_the_column_that_is_headed_so(tmp_path, first, title):
    rows = pd.DataFrame(first).join(FRAME[:3].reset_index(names=title))
    assert_clean(scored(tmp_path, rows))


def test_clinical_columns_beside_the_features_are_no_features(tmp_path):
    path = written(
        tmp_path, FRAME.assign(age=50 + NOISE[:60], state=LABELS["state"]).rename_axis("id")
    )
    signature = sigfmt.train(path, path, target="state", scale="linear")
    assert set(signature.pipeline.input.features) == set(FRAME)


@pytest.mark.parametrize(
    "titles", [("subject", "variable"), ("Var2", "Var1"), ("variable", "gene")]
)
def test_melted_tables(tmp_path, titles):
    assert_clean(scored(tmp_path, long_form(FRAME[:3], *titles, "value")))
    path = written(tmp_path, long_form(FRAME, *titles, "value"))
    assert sigfmt.train(path, LABELS, target="state", scale="linear").features


def test_a_long_table_s_counts_are_not_taken_for_another_scale(tmp_path):
    assert_clean(scored(tmp_path, long_form(value="level").assign(Count=7)))


def test_olink_s_wide_layout(tmp_path):
    ids = {"Panel": "Onc", "Assay": FRAME.columns, "Uniprot ID": "P1", "OlinkID": "OID1"}
    above = pd.DataFrame(ids, FRAME.columns).T.assign(plate=["Onc", "Plate ID", "", ""])
    below = pd.DataFrame(0.5, ["LOD", "Missing Data freq."], FRAME.columns)
    text = pd.concat([above, FRAME[:3].assign(plate=1), below]).to_csv(header=False)
    assert_clean(scored(tmp_path, f"My study,Olink NPX Manager\nNPX data,\n{text}"))


def test_featurecounts_with_statistics_added(tmp_path):
    places = {"Chr": "1", "Start": 5, "End": 9, "Strand": "+", "Length": 4}
    table = pd.DataFrame(places, TABLE.index).join(TABLE.round()).assign(padj=NOISE, stat=NOISE)
    assert read_samples(written(tmp_path, table.rename_axis("Geneid"))).names == list(TABLE)


def test_maxquant_samples_may_be_named_like_channels(tmp_path):
    for names in (["101", "101 rep", "102"], ["H 1", "L 1", "C 1"]):
        table = maxquant(TABLE.set_axis(names, axis=1).add_prefix("LFQ intensity "))
        assert_clean(scored(tmp_path, table), names)


def test_skyline_s_heavy_precursors_do_not_count(tmp_path):
    rows = long_form(sample="Replicate", feature="Protein", value="Area").assign(Precursor="5++")
    heavy = rows.assign(Precursor="9++ (heavy)", Area=1e4)
    assert_clean(scored(tmp_path, pd.concat([rows, heavy]).to_csv(index=False)))


@pytest.mark.parametrize("options", [{}, {"sample_column": "1"}])
def test_compare_reads_two_tables_that_lie_different_ways(tmp_path, options):
    rows = written(tmp_path, np.log2(FRAME).to_csv(), "rows.csv")
    found = sigfmt.compare(rows, save(np.log2(FRAME), tmp_path / "b.tsv"), **options)
    assert found.samples == tuple(FRAME.index)


def test_a_sheet_of_patients_with_many_footnotes_is_not_lost(tmp_path):
    notes = pd.DataFrame({"s003": "see above"}, [f"note {at}" for at in range(20)])
    path = workbook(tmp_path, Monday=TABLE, Friday=pd.concat([FRAME[3:4].T[:6], notes]))
    assert codes(trained("linear").score_files(path)) == ["ambiguous_sheet"]


def test_any_workbook_s_sheet_can_follow_its_path(tmp_path):
    path = workbook(tmp_path, Values=FRAME.T, Old=LABELS[::-1].set_axis(LABELS.index), New=LABELS)
    labels = "--labels", path / "New", "--target", "state"
    run("train", path / "Values", *labels, "--scale", "linear", "-o", tmp_path / "a.h5")
    assert scorer.load(tmp_path / "a.h5").weights == pytest.approx(
        trained("linear").weights, abs=1e-3
    )
    run("normalize", tmp_path / "a.h5", path / "Values", "-o", path, "--force", code=2)


def test_a_workbook_s_error_cell_is_named(tmp_path):
    table = TABLE.astype(object)
    table.iloc[0, 1] = "#DIV/0!"
    results = trained("linear").score_files(workbook(tmp_path, Data=table))
    assert (codes(results), "#DIV/0!" in results[1].reason) == ([None, "not_a_number", None], True)


@pytest.mark.parametrize(
    "form",
    ["{}.genes.results", "{}_count", "star/{}/Aligned.out.bam", "X.data.{}.sorted.bam", " {}"],
)
def test_samples_named_by_their_files_meet_their_labels(tmp_path, form):
    path = save(FRAME.rename(index=form.format), tmp_path / "a.tsv")
    labels = LABELS.rename(columns={"state": "Disease State"})
    signature = sigfmt.train(path, labels, target="disease_state", scale="linear")
    assert signature.manifest["training"]["samples"] == 60


def test_a_bridge_may_be_laid_out_as_the_data_is(tmp_path):
    data, bridge = (
        written(tmp_path, long_form(FRAME * factor, "tube", "what", "level"), f"{factor}.tsv")
        for factor in (2, 1)
    )
    named = {"feature_column": "what", "sample_column": "tube", "column": "level"}
    child = sigfmt.calibrate(
        trained("linear"), data, bridge=bridge, scale="linear", platform="b", **named
    )
    assert child.offset == pytest.approx(trained("linear").offset, abs=1e-3)


def test_a_row_of_totals_is_no_weight(tmp_path):
    path = written(tmp_path, "gene,weight\nA,2\nB,-1\nTotal,1\n")
    assert sigfmt.import_weights(path, scale="log2").features == ("A", "B")


def test_a_long_table_whose_id_columns_differ_only_far_down(tmp_path, monkeypatch):
    monkeypatch.setattr("scorer.readers.tables.long_form.JUDGED_ROWS", 30)
    table = FRAME[:3].rename_axis("sample").reset_index().melt("sample", var_name="gene")
    table["assay"] = table["gene"].where(table.index < 60, "other " + table["gene"])
    assert_clean(scored(tmp_path, table))


def test_a_tab_in_a_long_table_s_id_moves_no_value_to_another_sample(tmp_path):
    text = "gene,sample,value\nA\t5,s1,1\nA\t5,s2,2\nB,s1,3\nB,s2,4\n"
    samples = read_samples(written(tmp_path, text))
    assert (samples.features, samples.values.tolist()) == (["A 5", "B"], [[1, 3], [2, 4]])
