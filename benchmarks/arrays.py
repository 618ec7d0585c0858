"""Arrays.

Clariom S arrays from GSE177477, gzipped; MAS5 needs mismatch probes, so it runs on HG-Focus. R's
lean add-on path reads with affyio, and uses preprocessCore's background correction and stored
quantile target, then the median of each of the signature's probe sets. The SVM has two classes, and
PAM three. Both sides are timed with the layout in memory, except for whole commands.
Fits and runs on 500 arrays are timed once.
"""

import numpy as np
import pandas as pd

import sigfmt
from benchmarks import harness
from benchmarks.harness import SIGFMT, SIGSCORE, Cost, time_call, time_command, time_r_call
from scorer.core.inputs import ChipInput
from scorer.core.steps.base import apply_steps
from scorer.readers import read_samples
from sigfmt.data.dataset import Dataset
from sigfmt.data.layouts import read_layout
from sigfmt.data.matrix import RawSample, SampleMatrix
from sigfmt.data.options import Protocol
from sigfmt.preprocessing.fitters.vsn import fit_reference
from sigfmt.preprocessing.protocols import normalise

LEAN_PACKAGES = ["affyio", "preprocessCore"]
LEAN_PATH = """add_on <- function(file) {
    pm <- read.celfile(file, intensity.means.only=TRUE)$INTENSITY$MEAN[state$cells];
    pm <- rma.background.correct(matrix(pm), copy=FALSE);
    pm <- normalize.quantiles.use.target(pm, state$target, copy=FALSE);
    sum(vapply(state$rows, function(r) median(log2(pm[r])), 0)) };"""


def protocol_for(name, layout, files):
    chip = read_samples(files[0]).chip
    probes = read_layout([layout], chip).on(chip)
    input_ = ChipInput(*chip, probes.cells(paired=name == "mas5"))

    def read(files):
        values = (read_samples(file).values[0, input_.cells] for file in files)
        return SampleMatrix(files, (), list(map(RawSample.packed, values)))

    def fit(raw):
        return normalise(Dataset(input_, raw, raw.names, Protocol(name, probes=probes)))

    return fit, read, probes


def r_environment(probes, scratch):
    """R code that makes `env`, the same layout as affy takes it."""
    mismatches = np.nan if probes.mismatches is None else probes.mismatches + 1
    table = {
        "set": np.repeat(probes.names, probes.sizes),
        "pm": probes.matches + 1,
        "mm": mismatches,
    }
    pd.DataFrame(table).to_csv(scratch / "probes.csv", index=False)
    return f"""p <- read.csv('{scratch}/probes.csv');
        env <- list2env(lapply(split(p[, -1], p$set), as.matrix))"""


def r_files(files):
    return (
        f"list.files('{files[0].parent}', '^{files[0].name[:3]}', full.names=TRUE)[1:{len(files)}]"
    )


def each(cost, count):
    return cost and Cost(cost.seconds / count)


def scoring(scratch, files, probes, signature):
    sigfmt.write(signature, path := scratch / "a.sig.h5", force=True)
    sets = len(signature.features)
    model = f"{signature.manifest['training']['method']}, {sets} probe sets"
    state = f"state <- readRDS('{scratch}/state.rds'); {LEAN_PATH}"
    time_r_call(
        LEAN_PACKAGES,
        f"""{r_environment(probes, scratch)}; rows <- split(seq_along(p$pm), p$set);
        state <- list(cells=p$pm, target=sort(rexp(nrow(p))) + 1, rows=tail(rows, {sets}))""",
        f"saveRDS(state, '{scratch}/state.rds', compress=FALSE)",
    )
    theirs = time_r_call(LEAN_PACKAGES, f"{state} f <- {r_files(files)}", "sapply(f, add_on)", 1)
    ours = time_call(lambda: signature.score_files(files))
    yield f"Score in a batch, an array ({model})", each(ours, len(files)), each(theirs, len(files))
    yield (
        f"Score one from a cold start (a file of {path.stat().st_size / 1e6:.1f} MB)",
        time_command(*SIGSCORE, "score", path, files[0], repeats=9),
        harness.time_r_command(LEAN_PACKAGES, f"{state} add_on('{files[0]}')", repeats=9),
    )
    batch = time_command(*SIGSCORE, "score", path, *(files * 11)[:500], repeats=1)
    yield "`sigscore score`, 500", batch, None


def training(scratch, files, layout, labels):
    for count in (47, 500):
        folder = scratch / str(count)
        folder.mkdir()
        for at in range(count):
            (folder / f"{at}.CEL.gz").symlink_to(files[at % 47])
        column = pd.Series([labels.iloc[at % 47] for at in range(count)], name="state")
        column.to_csv(scratch / "labels.csv", index_label="sample")
        options = ["--labels", scratch / "labels.csv", "--target", "state", "--layout", layout]
        cost = time_command(*SIGFMT, "train", folder, *options, "-o", folder / "a.h5", repeats=1)
        yield f"`sigfmt train`, {count}", cost, None


def fitting(scratch, files, layout):
    rma, read, probes = protocol_for("rma", layout, files)
    batch = f"ReadAffy(filenames={r_files(files)}, cdfname='env')"
    env = r_environment(probes, scratch)
    theirs = time_r_call(["affy"], env, f"rma({batch}, verbose=FALSE)", 1)
    yield (
        "Read and fit RMA, 47 (`ReadAffy`, `rma`)",
        time_call(lambda: rma(read(files)), 1),
        theirs,
    )

    core, new = read(files[:12]), read(files[12:15]).values()
    matrix = f"{env}; x <- pm({batch})"
    theirs = time_r_call(
        ["affy", "vsn"],
        matrix,
        f"saveRDS(vsn2(x[, 1:12], verbose=FALSE), '{scratch}/f', compress=FALSE)",
        1,
    )
    yield "Fit vsn, 12 (`vsn2`)", time_call(lambda: fit_reference(core), 1), theirs
    step = fit_reference(core)[0]
    theirs = time_r_call(
        ["affy", "vsn"],
        f"{matrix}; f <- readRDS('{scratch}/f')",
        "vsn2(x[, 13:15], reference=f, verbose=FALSE)",
        1,
    )
    yield (
        "Add-on vsn, an array (`vsn2`)",
        each(time_call(lambda: apply_steps([step], new)), 3),
        each(theirs, 3),
    )

    files = sorted(harness.shared("affymetrix/formats").glob("HG-Focus*"))
    mas5, read, probes = protocol_for("mas5", layout.with_name("HG-Focus.text.CDF.gz"), files)
    batch = f"ReadAffy(filenames={r_files(files)}, cdfname='env')"
    theirs = time_r_call(["affy"], r_environment(probes, scratch), f"mas5({batch})", 1)
    yield "Read and run MAS5, 2 (`mas5`)", time_call(lambda: mas5(read(files))), theirs


def cohort():
    folder = harness.shared("affymetrix/GSE177477")
    groups = pd.read_csv(folder / "samples.tsv", sep="\t", index_col="file")["group"]
    layout = harness.shared("affymetrix/layouts/Clariom_S_Human.layout.tsv.gz")
    return (
        [folder / file for file in groups.index],
        layout,
        groups.where(groups == "healthy", "infected"),
    )


def measure(scratch):
    files, layout, labels = cohort()
    probes = protocol_for("rma", layout, files)[2]
    genes = {name: name for name in probes.names[-20_000::400]}
    groups = pd.read_csv(files[0].parents[1] / "samples.tsv", sep="\t", index_col="file")["group"]
    svm = sigfmt.train(files, labels, layout=layout, gene_map=genes, method="svm")
    pam = sigfmt.train(files, groups, layout=layout, method="pam")
    rows = [
        *scoring(scratch, files, probes, svm),
        *scoring(scratch, files, probes, pam),
        *fitting(scratch, files, layout),
        *training(scratch, files, layout, labels),
    ]
    return harness.comparison("R", rows)
