import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

import scorer
import sigfmt
from scorer.readers import Request, RunSheet, read_samples
from tests.helpers import codes, made_up, run, shared, table_of, trained

DIFFERENCE = sigfmt.import_weights({"A": 1, "B": -1}, scale="ct", cutoffs=[0])
# Sample, task, target, Ct, and whether it is omitted.
WELLS = [
    ("P1", "UNKNOWN", "A", "26.014", False),
    ("P1", "UNKNOWN", "A", "26.214", False),
    ("P1", "UNKNOWN", "A", "26.9", True),
    ("P1", "UNKNOWN", "B", "20", False),
    ("P2", "UNKNOWN", "A", "21.5", False),
    ("P2", "UNKNOWN", "B", None, False),
    ("H", "NTC", "A", None, False),
    ("S", "STANDARD", "A", "18", False),
]
EXPECTED = [
    ("P1", None, 6.114),
    ("P2", "censored", -13.5),
    ("H", "control_passed", None),
    ("S", "control_unjudged", None),
]


def quantstudio(mark="\t"):
    head = ["Well", "Well Position", "Omit", "Sample Name", "Target Name", "Task", "CT", "Ct Mean"]
    rows = [
        [at, f"A{at}", str(omit).lower(), sample, target, task, ct or "Undetermined", "1"]
        for at, (sample, task, target, ct, omit) in enumerate(WELLS, 1)
    ]
    return "".join(mark.join(map(str, row)) + "\n" for row in [head, *rows])


def in_sections():
    raw = "[Raw Data]\nWell\tCycle\tx1-m1\n" + "1\t1\t882,830.500\n" * 200
    return (
        f"* Chemistry = TAQMAN\n\n{raw}\n[Results]\n{quantstudio()}\nAnalysis Type = Singleplex\n"
    )


def cfx():
    content = {"UNKNOWN": "Unkn-01", "NTC": "Neg Ctrl", "STANDARD": "Std-01"}
    rows = (
        f",A0{at},FAM,{target},{content[task]},{sample},,{ct or 'NaN'},0\n"
        for at, (sample, task, target, ct, omit) in enumerate(WELLS, 1)
        if not omit
    )
    return ",Well,Fluor,Target,Content,Sample,Biological Set Name,Cq,Cq Mean\n" + "".join(rows)


def rdml():
    types = {"P1": "unkn", "P2": "unkn", "H": "ntc", "S": "std"}
    samples = "".join(
        f'<sample id="{name}"><type>{one}</type></sample>' for name, one in types.items()
    )
    reactions = "".join(
        f'<react id="{at}"><sample id="{sample}"/><data><tar id="{target}"/><cq>{ct or -1.0}</cq>'
        f"{'<excl/>' * omit}<adp><cyc>1</cyc><fluor>2</fluor></adp></data></react>"
        for at, (sample, _, target, ct, omit) in enumerate(WELLS, 1)
    )
    runs = f'<experiment id="e"><run id="r">{reactions}</run></experiment>'
    return f'<rdml xmlns="http://www.rdml.org" version="1.3">{samples}{runs}</rdml>'


def zipped(name, text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return content.getvalue()


def workbook(*others):
    with pd.ExcelWriter(content := io.BytesIO()) as book:
        for name in ("Sample Setup", *others):
            pd.DataFrame({"Well": [1], "Sample Name": ["P1"]}).to_excel(book, sheet_name=name)
        table = pd.read_csv(io.StringIO(quantstudio()), sep="\t")
        table.to_excel(book, sheet_name="Results", index=False, startrow=40)
    return content.getvalue()


def scored(tmp_path, content, signature=DIFFERENCE, **options):
    (tmp_path / "plate").write_bytes(content if isinstance(content, bytes) else content.encode())
    return signature.score_files(tmp_path / "plate", platform="any", **options)


def outcomes(results):
    return [(row.sample, row.code, row.score and round(row.score, 9)) for row in results]


FORMATS = {
    "text": in_sections,
    "csv": lambda: "Block Type,96,,,,,,\n" + quantstudio(",") + "Reference Sample,P1,,,,,,\n",
    "french": lambda: quantstudio(";").replace(".", ",").replace("true", "VRAI"),
    "workbook": workbook,
    "cfx": cfx,
    "xml": rdml,
    "rdml": lambda: zipped("rdml_data.xml", rdml()),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_export_gives_the_same_results(tmp_path, name):
    assert outcomes(scored(tmp_path, FORMATS[name]())) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "gene,P1,P2\nA,26.014,21.5\nA,26.214,\nB,20,Undetermined\n",
        "gene,P1,P1,P2\nA,26.014,26.214,21.5\nB,20,20,ND\n",
        "sample;A;B\nP1;26,114;20\nP2;21,5;>40\n",
        "sample,gene,value\nP1,A,26.014\nP1,A,26.214\nP1,B,20\nP2,A,21.5\nP2,B,\n",
        "Sample,Target,Ct1,Ct2,Ct3,Ct mean\nP1,A,26.014,26.214,33,28\nP1,B,20,,,20\n"
        "P2,A,21.5,,,21.5\nP2,B,,,,\n",
    ],
)
def test_plain_tables(tmp_path, text):
    assert outcomes(scored(tmp_path, text)) == EXPECTED[:2]


def test_a_target_that_was_not_run_is_no_non_detect(tmp_path):
    text = "sample,target,ct\nP1,A,26\nP1,B,20\nP2,A,21\nP3,A,soon\nP3,B,20\n"
    assert codes(scored(tmp_path, text)) == [None, "missing_feature", "not_a_number"]


def test_noise_that_crossed_the_threshold_is_no_ct(tmp_path):
    text = "Sample,Target,Amp Status,Cq\nP1,A,NO_AMP,12\nP1,B,AMP,20\n"
    assert outcomes(scored(tmp_path, text)) == [("P1", "censored", 15)]


def test_wells_of_one_name_stay_apart_by_role_and_by_set(tmp_path):
    rows = ["1,a,A,Unkn,20", "1,a,B,Unkn,21", "1,b,A,Unkn,24", "1,b,B,Unkn,21", "1,b,A,NRT,"]
    text = "Sample,Biological Set Name,Target,Content,Cq\n" + "\n".join(rows)
    assert outcomes(scored(tmp_path, text)) == [
        ("1 a", None, -1),
        ("1 b", None, 3),
        ("1 b (blank)", "control_passed", None),
    ]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (lambda: in_sections().replace("Target Name", "SNP Assay Name"), "not_expression"),
        (lambda: workbook("Genotyping Result"), "not_expression"),
        (lambda: in_sections().partition("[Results]")[0], "no_data"),
        (lambda: re.sub("<cq>.*?</cq>", "", rdml()), "no_data"),
        (lambda: rdml()[:-30], "damaged_file"),
        (lambda: '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><rdml/>', "damaged_file"),
        (lambda: '<?xml version="1.0"?><svg/>', "not_rdml"),
        (lambda: zipped("apldbio/sds/experiment.xml", ""), "not_exported"),
        (lambda: quantstudio()[:-4], "ragged_row"),
        (lambda: quantstudio().replace("true", "tosi"), "not_a_number"),
    ],
)
def test_a_refusal_has_its_true_cause(tmp_path, content, code):
    assert codes(scored(tmp_path, content())) == [code]


def test_the_gene_cp_is_no_crossing_point(tmp_path):
    signature = sigfmt.import_weights({"A": 1, "CP": -1}, scale="log2")
    text = "Sample,Well,Type,A,CP\nP1,A1,x,7,3\nP2,A2,y,8,3\nP3,A3,z,9,3\n"
    assert scored(tmp_path, text, signature).score.tolist() == [4, 5, 6]
    assert codes(scored(tmp_path, quantstudio(), signature)) == ["wrong_input"]


def lightcycler(cycles):
    rows = (f"True\t255\tA{at}\tSample {at}\t{ct}\t\t0\t\n" for at, ct in enumerate(cycles, 1))
    head = "Experiment: x\nInclude\tColor\tPos\tName\tCp\tConcentration\tStandard\tStatus\n"
    return head + "".join(rows)


def test_a_plate_with_its_layout(tmp_path):
    plate = lightcycler([26, 20, 18, ""])
    assert codes(scored(tmp_path, plate)) == ["no_layout"]
    layout = {"well": ["a01", "A2", "A4"], "sample": ["P1", "P1", ""], "target": list("ABA")}
    layout["role"] = ["", "", "ntc"]
    assert codes(scored(tmp_path, plate, samples=layout)) == [None, "control_passed"]
    layout["well"][2] = "A3"
    assert codes(scored(tmp_path, plate, samples=layout)) == ["failed_run", "control_failed"]
    assert codes(scored(tmp_path, plate, samples=layout | {"well": ["B1", "B2", "B3"]})) == [
        "no_layout"
    ]


def test_training_on_a_plate_with_its_layout(tmp_path):
    ct, labels = made_up("ct")
    wells = ct.stack().rename_axis(["sample", "target"]).reset_index(name="ct")
    wells["well"] = [f"A{at + 1}" for at in wells.index]
    wells.drop(columns="ct").to_csv(layout := tmp_path / "layout.csv", index=False)
    (plate := tmp_path / "plate.txt").write_text(lightcycler(wells["ct"]))
    with pytest.raises(scorer.InputError, match="layout with layout="):
        sigfmt.train(plate, labels, target="state")
    assert sigfmt.train(plate, labels, target="state", layout=layout).digest == trained("ct").digest


def test_a_map_renames_dyes_and_averages_no_bad_well(tmp_path):
    text = "Well,Fluor,Sample,Cq\nA1,FAM,P,26\nA2,FAM,P,26\nA3,FAM,P,33\nA1,VIC,P,20\n"
    assert scored(tmp_path, text, gene_map={"FAM": "A", "VIC": "B"})[0].score == 6


def by_pandas(name):
    """Sample, target and Ct."""
    path = shared(f"qpcr/{name}")
    if name.endswith(".rdml"):
        with zipfile.ZipFile(path) as archive:
            text = re.sub(r">\s+<", "><", archive.read(archive.namelist()[0]).decode())
        pattern = r'<sample id="([^"]*)" ?/><data><tar id="([^"]*)" ?/><cq>([^<]*)'
        return pd.DataFrame(re.findall(pattern, text))
    if name.endswith(".xlsx"):
        table = pd.read_excel(path, "Results", header=None, dtype=str)
        return table[table[5] == "UNKNOWN"][[3, 4, 12]]
    lines = path.read_text().splitlines()
    top = max(at for at, line in enumerate(lines) if re.match(r",?(Well|Sample)[,\t]", line))
    table = pd.read_csv(path, sep="," if name.endswith("csv") else "\t", skiprows=top)
    if "Amp_Status" in table:
        table = table[(table["Amp_Status"] != "No Amp") | (table["Ct"] >= "35")]
    names = ["Sample Name", "Sample", "Target Name", "Fluor" if "Fluor" in table else "Target"]
    return table.filter([*names, "CT", "Ct", "Cq"])


@pytest.mark.filterwarnings("ignore:Workbook contains no default style")
@pytest.mark.parametrize(
    "name",
    [
        "aneurysm_long.txt",
        "biorad.rdml",
        "cfx_maestro.csv",
        "design_and_analysis.xlsx",
        "quantstudio_presence.txt",
        "quantstudio_triplicates.csv",
        "stepone.rdml",
    ],
)
def test_real_exports_agree_with_pandas(name):
    table = by_pandas(name).set_axis(["sample", "target", "ct"], axis=1)
    table = table.assign(ct=pd.to_numeric(table["ct"], errors="coerce").round(9)).dropna()
    samples = read_samples(shared(f"qpcr/{name}"))
    found = [
        (samples.names[row], samples.features[at], round(samples.values[row, at], 9))
        for row, at in np.argwhere(np.isfinite(samples.values))
    ]
    assert len(found) > 20
    assert sorted(found) == sorted(table.itertuples(index=False, name=None))


def test_the_real_lightcycler_and_genotyping_runs():
    path = shared("qpcr/lightcycler480.txt.gz")
    table = pd.read_csv(path, sep="\t", skiprows=1)
    layout = pd.DataFrame({"well": table["Pos"], "sample": table["Pos"], "target": "T"})
    samples = read_samples(path, Request(layouts=RunSheet(layout, (), None).layout))
    assert samples.values[:, 0].tolist() == table["Cp"].fillna(np.inf).tolist()
    genotyping = shared("qpcr/quantstudio_genotyping.txt")
    assert codes(DIFFERENCE.score_files([path, genotyping])) == ["no_layout", "not_expression"]


def test_real_triplicates_give_another_program_s_quantities():
    theirs = pd.read_csv(shared("qpcr/quantstudio_triplicates_expected.csv"), skiprows=2)
    # Where that program dropped a well, by a rule of its own, the two differ.
    theirs = theirs[~theirs["Target Name"].isin(["ACTB", "GAPDH"]) & (theirs.iloc[:, 3] == 3)]
    for target, own in theirs.groupby("Target Name"):
        made = sigfmt.import_weights({target: -1, "ACTB": 0.5, "GAPDH": 0.5}, scale="ct")
        results = made.score_files(shared("qpcr/quantstudio_triplicates.csv"), platform="any")
        ours = pd.Series(2**results.score, results.sample)[own["Sample Name"]]
        assert ours.tolist() == pytest.approx(own.iloc[:, 4].tolist(), rel=0.03)


def test_the_failed_well(tmp_path):
    case = shared("../cases/safety/failed_well")
    made = tmp_path / "a.sig.h5"
    run("import", case / "weights.tsv", "--scale", "ct", "--duplicates", "mean", "-o", made)
    files = case / "wells.csv", case / "one_patient.tsv"
    results = table_of(run("score", made, *files, "--platform", "qs").stdout)
    assert results["status"].tolist() == [*["ok"] * 5, "control", "no_call"]
    scores = [float(text) for text in results["score"] if text]
    assert scores == pytest.approx([-5.5, *[-5.55] * 4, -19.4835])
